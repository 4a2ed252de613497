/*
 * A cgroup's ID is the inode of its folder, so a walk finds those that exist. A program at the
 * cgroup_mkdir tracepoint notes the name and the parent of each later one, before a task can enter
 * it. Version 2 has no renaming.
 */
#include "util/bpf/cgroup_paths.h"

#include <bpf/bpf.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "util/bpf/load.h"
#include "util/target/kernel_btf.h"

enum {
	NEW_CGROUP_LIMIT = 8192,
	ROOT_ID = 1,
};

enum {
	CGROUP_ROOT,
	CGROUP_NODE,
	CSS_PARENT,
	ROOT_HIERARCHY,
	NODE_ID,
	NODE_NAME,
	MEMBER_COUNT
};

struct new_cgroup {
	uint64_t parent;
	char name[NAME_MAX + 1];
};

struct cgroup_paths {
	GHashTable *by_id; /* NULL for one that is not to be found */
	int new_cgroups, hook;
};

/* Stores the ID of the cgroup in R0. */
static void emit_id(struct code *code, const int *offsets, struct slot to)
{
	code__follow(code, offsets[CGROUP_NODE], 8, to);
	code__follow(code, offsets[NODE_ID], 8, to);
}

/* A cgroup starts with its own cgroup_subsys_state. The default hierarchy has the number 0. */
static void emit_mkdir(struct code *code, const int *offsets, int map)
{
	const struct slot id = code__reserve(code, 8),
			  entry = code__reserve(code, sizeof(struct new_cgroup));
	const struct label done = code__label(code);

	code__load(code, R6, slot__at(R1, 0), 8);
	code__move(code, R0, R6);
	code__follow(code, offsets[CGROUP_ROOT], 8, id);
	code__follow(code, offsets[ROOT_HIERARCHY], 4, id);
	code__if(code, R0, BPF_JNE, 0, done);
	code__zero(code, entry, sizeof(struct new_cgroup));
	code__move(code, R0, R6);
	code__follow(code, offsets[CGROUP_NODE], 8, id);
	code__follow(code, offsets[NODE_NAME], 8, id);
	code__move(code, R3, R0);
	code__address(code, R1, slot__plus(entry, offsetof(struct new_cgroup, name)));
	code__set(code, R2, NAME_MAX + 1);
	code__call(code, BPF_FUNC_probe_read_kernel_str);
	code__move(code, R0, R6);
	code__follow(code, offsets[CSS_PARENT], 8, entry);
	emit_id(code, offsets, entry);
	code__move(code, R0, R6);
	emit_id(code, offsets, id);
	code__update(code, map, id, entry, BPF_ANY);
	code__place(code, done);
	code__return(code, 0);
}

static struct error *cgroup_paths__hook(struct cgroup_paths *paths)
{
	static const char *const names[MEMBER_COUNT][2] = {
		[CGROUP_ROOT] = { "cgroup", "root" },
		[CGROUP_NODE] = { "cgroup", "kn" },
		[CSS_PARENT] = { "cgroup_subsys_state", "parent" },
		[ROOT_HIERARCHY] = { "cgroup_root", "hierarchy_id" },
		[NODE_ID] = { "kernfs_node", "id" },
		[NODE_NAME] = { "kernfs_node", "name" },
	};
	autofree(code) code = code__new();
	autoclose int program = -1;
	int offsets[MEMBER_COUNT];

	if (!kernel_btf__find_offsets(names, MEMBER_COUNT, offsets))
		return error__new(ERROR_UNSUPPORTED,
				  "The kernel has no BTF that describes cgroups.");
	TRY(kernel_map__create(BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t), sizeof(struct new_cgroup),
			       NEW_CGROUP_LIMIT, &paths->new_cgroups));
	emit_mkdir(code, offsets, paths->new_cgroups);
	TRY(code__load_program(code, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &program));
	paths->hook = bpf_raw_tracepoint_open("cgroup_mkdir", program);
	return paths->hook < 0 ? error__system(errno, "Cannot watch for new cgroups") : NULL;
}

static void cgroup_paths__walk(struct cgroup_paths *paths, const char *folder, const char *path)
{
	DIR *entries = opendir(folder);
	struct stat status;

	if (!entries)
		return;
	if (!fstat(dirfd(entries), &status))
		g_hash_table_insert(paths->by_id, GSIZE_TO_POINTER(status.st_ino), g_strdup(path));
	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0) {
			g_autofree char *inner = g_build_filename(folder, entry->d_name, NULL);
			g_autofree char *longer = g_build_filename(path, entry->d_name, NULL);

			cgroup_paths__walk(paths, inner, longer);
		}
	}
	closedir(entries);
}

/* A mount's fourth field is the path of its top cgroup, and the fifth is where that lies. */
static void cgroup_paths__walk_mounts(struct cgroup_paths *paths)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;

	if (!g_file_get_contents("/proc/self/mountinfo", &text, NULL, NULL))
		return;
	lines = g_strsplit(text, "\n", 0);
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, " ", 6);

		if (g_strv_length(fields) == 6 && strstr(fields[5], " - cgroup2 ")) {
			g_autofree char *path = g_strcompress(fields[3]);
			g_autofree char *folder = g_strcompress(fields[4]);

			cgroup_paths__walk(paths, folder, path);
		}
	}
}

struct error *cgroup_paths__new(struct cgroup_paths **ret)
{
	autofree(cgroup_paths) paths = g_new(struct cgroup_paths, 1);

	*paths = (struct cgroup_paths){ g_hash_table_new_full(NULL, NULL, NULL, g_free), -1, -1 };
	TRY(cgroup_paths__hook(paths));
	cgroup_paths__walk_mounts(paths);
	if (!g_hash_table_size(paths->by_id))
		g_hash_table_insert(paths->by_id, GSIZE_TO_POINTER(ROOT_ID), g_strdup("/"));
	*ret = g_steal_pointer(&paths);
	return NULL;
}

void cgroup_paths__free(struct cgroup_paths *paths)
{
	if (!paths)
		return;
	fd__close(&paths->hook);
	fd__close(&paths->new_cgroups);
	g_hash_table_unref(paths->by_id);
	g_free(paths);
}

const char *cgroup_paths__find(struct cgroup_paths *paths, uint64_t id)
{
	struct new_cgroup entry;
	const char *parent;
	void *path = NULL;

	if (g_hash_table_lookup_extended(paths->by_id, GSIZE_TO_POINTER(id), NULL, &path))
		return path;
	parent = bpf_map_lookup_elem(paths->new_cgroups, &id, &entry)
			 ? NULL
			 : cgroup_paths__find(paths, entry.parent);
	if (parent)
		path = g_build_filename(parent, entry.name, NULL);
	g_hash_table_insert(paths->by_id, GSIZE_TO_POINTER(id), path);
	return path;
}
