#include "util/target/find/traced_files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/proc.h"
#include "util/target/find/binary.h"
#include "util/target/image.h"
#include "util/target/internal.h"

enum {
	COMM_LENGTH = 15
};

struct traced_files {
	struct targets *targets;
	struct arena *arena;
	bool awaits_others, has_command;
	bool lacks_libraries; /* a command's, which few runs ask for */
	GArray *all;
	GHashTable *seen; /* the device and inode of each, as text */
	/* The latest answer of traced_files__match(), since many definitions share a target. */
	struct target_spec asked;
	GArray *matches;
	size_t running;
};

struct traced_files *traced_files__new(struct targets *targets, bool awaits_others)
{
	struct arena *arena = arena__new();

	return arena__struct(arena, traced_files, targets, arena, awaits_others,
			     .all = arena__array(arena, struct traced_file),
			     .seen = arena__text_table(arena),
			     .matches = arena__array(arena, struct target_spec));
}

void traced_files__free(struct traced_files *files)
{
	if (files)
		arena__free(files->arena);
}

/* @line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void add_mapping(struct traced_files *files, pid_t pid, char *line)
{
	char *rest, *inode = NULL;
	const uint64_t start = strtoull(line, &rest, 16);
	const uint64_t end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
	g_autofree char *exe = NULL, *program = NULL;
	struct traced_file file = { { TARGET_BINARY }, .pid = pid };
	char *name;

	if (strlen(rest) > strlen(" r-xp ") && rest[3] == 'x' && strchr(rest, '/'))
		inode = strchr(rest + strlen(" r-xp "), ' ');
	if (!inode || g_hash_table_contains(files->seen, inode))
		return;
	g_hash_table_add(files->seen, arena__strdup(files->arena, inode));
	file.spec.name = arena__printf(files->arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
				       start, end);
	name = arena__adopt(files->arena,
			    g_file_read_link(file.spec.name, NULL) ?: g_strdup(strchr(rest, '/')));
	exe = g_strdup_printf("/proc/%d/exe", pid);
	program = g_file_read_link(exe, NULL);
	file.is_program = !g_strcmp0(program, name);
	file.is_deleted = path__strip_deleted(name);
	file.name = name;
	file.namespace_pid = process__has_other_mounts(pid) ? pid : 0;
	/* The links of map_files take CAP_CHECKPOINT_RESTORE. */
	if (file.is_program && access(file.spec.name, F_OK))
		file.spec.name = arena__strdup(files->arena, exe);
	else if (!file.is_deleted && access(file.spec.name, F_OK))
		file.spec = (struct target_spec){ TARGET_BINARY, name, file.namespace_pid };
	g_array_append_val(files->all, file);
}

static bool add_mappings(struct traced_files *files, pid_t tid)
{
	g_autofree char *maps = proc__read(tid, "maps");
	const bool has_any = *maps;

	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
		add_mapping(files, tid, line);
	return has_any;
}

void traced_files__add_process(struct traced_files *files, pid_t pid)
{
	g_autoptr(GArray) threads = NULL;

	if (add_mappings(files, pid))
		return;
	/* A first thread that has ended shows no memory. */
	threads = proc__list("/proc/%d/task", pid);
	array_for_each (const pid_t, tid, threads)
		if (add_mappings(files, *tid))
			return;
}

static void add_named(struct traced_files *files, const char *name, bool is_program)
{
	name = arena__adopt(files->arena, binary__real_path(name, 0, true) ?: g_strdup(name));
	array__push(files->all, traced_file, { TARGET_BINARY, name }, name, is_program);
}

/* The program that the kernel runs for the file at @path. */
static char *interpreter_of(const char *path)
{
	FILE *file = fopen(path, "re");
	char interpreter[256];
	const bool is_script = file && fscanf(file, "#! %255s", interpreter) == 1;

	if (file)
		fclose(file);
	return g_strdup(is_script ? interpreter : path);
}

void traced_files__add_command(struct traced_files *files, const char *name)
{
	g_autofree char *path = g_find_program_in_path(name);
	g_autofree char *program = path ? interpreter_of(path) : g_strdup(name);
	g_auto(GStrv) preloaded = g_strsplit_set(g_getenv("LD_PRELOAD") ?: "", ": ", 0);

	add_named(files, program, true);
	for (char **library = preloaded; *library; library++)
		if (**library)
			add_named(files, *library, false);
	files->has_command = files->lacks_libraries = true;
}

struct target *traced_files__open(const struct traced_files *files, const struct traced_file *file)
{
	struct target *target = NULL;

	error__free(targets__get(files->targets, &file->spec, &target));
	return target;
}

const GArray *traced_files__list(struct traced_files *files)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	guint named;

	if (!files->lacks_libraries)
		return files->all;
	files->lacks_libraries = false;
	array_for_each (const struct traced_file, file, files->all) {
		struct target *target = traced_files__open(files, file);

		if (target)
			g_ptr_array_add(targets, target);
	}
	named = targets->len;
	for (guint i = 0; i < targets->len; i++) {
		if (i >= named)
			add_named(files, target__identity(targets->pdata[i])->name, false);
		target__list_needed(targets->pdata[i], targets);
	}
	return files->all;
}

/* Whether @file is a program that was started as @name, and is now python3.11 or app.old. */
static bool was_started_as(const struct traced_file *file, const char *base, const char *name)
{
	g_autofree char *comm = NULL;

	if (!file->pid || !file->is_program || !g_str_has_prefix(base, name))
		return false;
	comm = g_strchomp(proc__read(file->pid, "comm"));
	return !strncmp(comm, name, COMM_LENGTH);
}

/* @name has no folder. A library's file may be libz.so.1.2.13 or libc-2.31.so. */
static bool goes_by(const struct traced_files *files, const struct traced_file *file,
		    const char *name)
{
	g_autofree char *base = g_path_get_basename(file->name);
	struct target *target;

	if (!strcmp(base, name) || library__is_named(base, name) ||
	    was_started_as(file, base, name))
		return true;
	if (strncmp(base, name, strcspn(name, ".-")) != 0)
		return false;
	target = traced_files__open(files, file);
	return target && library__is_named(target__soname(target) ?: "", name);
}

/* An upgrade may have renamed the file, or pointed its link to another one beside it. */
static bool was_at(const struct traced_files *files, const struct traced_file *file,
		   const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path ?: "");
	g_autofree char *own_folder = g_path_get_dirname(file->name);

	if (!path || strcmp(folder, own_folder) != 0)
		return false;
	return goes_by(files, file, strrchr(path, '/') + 1);
}

static bool is_meant(const struct traced_files *files, const struct traced_file *file,
		     const char *name, pid_t viewer)
{
	g_autofree char *link = NULL, *real = NULL;

	if (!strchr(name, '/') && goes_by(files, file, name))
		return true;
	link = binary__real_path(name, viewer, false);
	real = binary__real_path(name, viewer, true);
	return was_at(files, file, link) || was_at(files, file, real);
}

/* Appends @spec unless its file is in @targets. Returns whether it can be opened. */
static bool add_match(const struct traced_files *files, const struct target_spec *spec,
		      GPtrArray *targets, GArray *matches)
{
	struct target *target = NULL;

	error__free(targets__get(files->targets, spec, &target));
	if (target && !g_ptr_array_find(targets, target, NULL)) {
		g_ptr_array_add(targets, target);
		g_array_append_val(matches, *spec);
	}
	return target;
}

static bool is_exact(const struct traced_files *files, const struct target_spec *spec)
{
	return !files || spec->kind != TARGET_BINARY || binary__mapper(spec->name) ||
	       (files->has_command && strchr(spec->name, '/'));
}

static size_t find_matches(struct traced_files *files, const struct target_spec *spec,
			   GArray *matches)
{
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	g_autoptr(GArray) successors = array__new(struct target_spec);
	struct target_spec named = *spec;
	size_t running;

	array_for_each (const struct traced_file, file, traced_files__list(files)) {
		const pid_t viewer = spec->namespace_pid ?: file->namespace_pid;

		if (!is_meant(files, file, spec->name, viewer))
			continue;
		/* A file that is run but cannot be opened has to fail by its own error. */
		if (!add_match(files, &file->spec, targets, matches) && file->is_deleted &&
		    access(file->spec.name, F_OK) && errno != ENOENT)
			g_array_append_val(matches, file->spec);
		if (file->is_deleted || !file->pid || files->awaits_others)
			array__push(successors, target_spec, TARGET_BINARY, spec->name, viewer);
	}
	running = matches->len;
	array_for_each (const struct target_spec, successor, successors)
		add_match(files, successor, targets, matches);
	/* What is not mapped yet is the first process's own, if it is in a container that has it.
	 */
	if (!named.namespace_pid && files->all->len)
		named.namespace_pid =
			g_array_index(files->all, struct traced_file, 0).namespace_pid;
	if (!running && !add_match(files, &named, targets, matches) && !targets->len)
		g_array_append_val(matches, *spec);
	else if (files->awaits_others)
		add_match(files, spec, targets, matches);
	return MAX(running, 1);
}

size_t traced_files__match(struct traced_files *files, const struct target_spec *spec,
			   GArray *matches)
{
	if (is_exact(files, spec)) {
		g_array_append_val(matches, *spec);
		return 1;
	}
	if (g_strcmp0(files->asked.name, spec->name) ||
	    files->asked.namespace_pid != spec->namespace_pid) {
		files->asked = *spec;
		files->asked.name = arena__strdup(files->arena, spec->name);
		files->running =
			find_matches(files, &files->asked, g_array_set_size(files->matches, 0));
	}
	g_array_append_vals(matches, files->matches->data, files->matches->len);
	return files->running;
}
