#include "util/hit/traced_tasks.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "util/base/array.h"
#include "util/base/file.h"
#include "util/base/glob.h"
#include "util/base/proc.h"
#include "util/hit/task_table.h"

static void add_cgroup_members(GArray *pids, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, "cgroup.procs", NULL), *text = NULL;
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	if (!entries)
		return;
	g_file_get_contents(path, &text, NULL, NULL);
	for (char *at = text; at && g_ascii_isdigit(*at); at += !!*at) {
		const pid_t pid = strtol(at, &at, 10);

		if (pid) /* or else it is outside the PID namespace */
			g_array_append_val(pids, pid);
	}
	for (const char *name; (name = g_dir_read_name(entries));) {
		g_autofree char *below = g_build_filename(folder, name, NULL);

		add_cgroup_members(pids, below);
	}
}

static bool has_name(pid_t pid, const char *glob)
{
	g_autofree char *comm = task__comm(pid);

	return comm && glob__match(glob, comm);
}

GArray *traced_tasks__processes(const struct traced_tasks *traced)
{
	g_autoptr(GArray) all = NULL;
	GArray *pids;

	if (traced->kind != TRACED_MACHINE)
		return task_table__scan(traced->table);
	all = traced->cgroup ? array__new(pid_t) : proc__list("/proc");
	if (traced->cgroup)
		add_cgroup_members(all, traced->cgroup);
	pids = array__new(pid_t);
	array_for_each (const pid_t, pid, all)
		if (task_table__find(traced->table, *pid) == TASK_TRACED &&
		    (!traced->comm || has_name(*pid, traced->comm)))
			g_array_append_vals(pids, pid, 1);
	return pids;
}

GArray *traced_tasks__threads(const struct traced_tasks *traced)
{
	g_autoptr(GArray) pids = traced_tasks__processes(traced);
	GArray *tids = array__new(pid_t);

	array_for_each (const pid_t, pid, pids) {
		g_autoptr(GArray) own = proc__list("/proc/%d/task", *pid);

		g_array_append_vals(tids, own->data, own->len);
	}
	return tids;
}

GArray *traced_tasks__new_threads(const struct traced_tasks *traced, GHashTable *seen)
{
	g_autoptr(GArray) all = traced_tasks__threads(traced);
	GArray *tids = array__new(pid_t);

	array_for_each (const pid_t, tid, all)
		if (g_hash_table_add(seen, GINT_TO_POINTER(*tid)))
			g_array_append_vals(tids, tid, 1);
	return tids;
}

bool program__is_privileged(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return false;
	return ((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
	       ((file.st_mode & S_ISGID) && file.st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

static bool runs_file(pid_t pid, const struct stat *file)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/exe", pid);
	struct stat own;

	return !stat(path, &own) && own.st_ino == file->st_ino && own.st_dev == file->st_dev;
}

/*
 * An overlay or btrfs shows another device here, and each container has its own overlay. So a file
 * goes by its inode's number, and by its size and time where the kernel gives those.
 */
static bool is_code_of(pid_t pid, const char *mapping, const struct stat *file)
{
	g_autofree char *path = NULL;
	uintmax_t start, end, inode;
	struct stat mapped;

	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers */
	if (sscanf(mapping, "%jx-%jx %*2cx%*c %*s %*s %ju", &start, &end, &inode) != 3 ||
	    inode != file->st_ino)
		return false;
	path = g_strdup_printf("/proc/%d/map_files/%jx-%jx", pid, start, end);
	return stat(path, &mapped) ||
	       (mapped.st_size == file->st_size &&
		!memcmp(&mapped.st_mtim, &file->st_mtim, sizeof(mapped.st_mtim)));
}

static bool maps_file(pid_t pid, const struct stat *file)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid), *maps = NULL;
	g_autofree char *inode = g_strdup_printf(" %ju ", (uintmax_t)file->st_ino);

	if (!g_file_get_contents(path, &maps, NULL, NULL) || !strstr(maps, inode))
		return false;
	for (char *rest = maps; rest;)
		if (is_code_of(pid, strsep(&rest, "\n"), file))
			return true;
	return false;
}

/* Reading all mappings is slow, so it is done only where the name says that it is a library. */
bool traced_tasks__share_file(const struct traced_tasks *traced, const char *path)
{
	g_autofree char *link = g_file_read_link(path, NULL);
	const bool is_library = strstr(path, ".so") || (link && strstr(link, ".so"));
	g_autoptr(GArray) pids = NULL;
	struct stat file;

	if (traced->kind == TRACED_MACHINE || traced->is_privileged || program__is_privileged(path))
		return false;
	if (stat(path, &file) || path__is_loaded(path))
		return true;
	pids = proc__list("/proc");
	g_array_unref(traced_tasks__processes(traced));
	array_for_each (const pid_t, pid, pids)
		if (task_table__find(traced->table, *pid) == TASK_STRANGER &&
		    (is_library ? maps_file(*pid, &file) : runs_file(*pid, &file)))
			return true;
	return false;
}
