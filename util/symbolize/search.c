#include "util/symbolize/search.h"

#include <string.h>
#include <sys/stat.h>

#include "util/base/array.h"
#include "util/base/file.h"
#include "util/hit/records.h"
#include "util/target/kernel.h"
#include "util/target/procfs/running.h"

#define DELETED " (deleted)"

/* Returns @pid if it sees other files than we do, and else 0. */
static pid_t foreign_pid(pid_t pid)
{
	return process__has_other_mounts(pid) ? pid : 0;
}

/* Returns the link in /proc to a file that @pid maps but that was deleted, or NULL. */
static char *find_deleted(pid_t pid, const char *name)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/map_files", pid);
	g_autofree char *wanted =
		g_strconcat(name, g_str_has_suffix(name, DELETED) ? "" : DELETED, NULL);
	g_autoptr(GDir) links = g_dir_open(folder, 0, NULL);

	for (const char *entry; links && (entry = g_dir_read_name(links));) {
		g_autofree char *link = g_build_filename(folder, entry, NULL);
		g_autofree char *path = g_file_read_link(link, NULL);

		if (g_strcmp0(path, wanted) == 0)
			return g_steal_pointer(&link);
	}
	return NULL;
}

/* On a layered file system, even the right file may show another inode than its mapping did. */
static bool was_replaced(const struct object_id *id, const struct object_search *search,
			 const char *path)
{
	struct stat status;

	return id->inode && !stat(path, &status) && status.st_ino != id->inode &&
	       status.st_ctime >= search->start;
}

static struct error *open_live_file(const struct object_id *id, const struct object_search *search,
				    pid_t pid, struct target **ret)
{
	const struct target_spec spec = { TARGET_BINARY, id->name, foreign_pid(pid) };
	struct error *err = targets__get(search->targets, &spec, ret);
	g_autofree char *link = NULL;

	if (!err && !was_replaced(id, search, target__identity(*ret)->path))
		return NULL;
	link = find_deleted(pid, id->name);
	if (!link)
		return err ?: error__new(ERROR_NOT_FOUND, "it has been replaced.");
	error__free(err);
	return targets__get(search->targets, &(struct target_spec){ TARGET_BINARY, link, 0 }, ret);
}

/* Returns where the module @name is loaded now, or 0. */
static uint64_t module_start(const char *name)
{
	g_autoptr(GArray) modules = running__modules();

	array_for_each (const struct loaded_module, module, modules)
		if (!strcmp(module->name, name))
			return module->address;
	return 0;
}

static struct error *open_module(const struct object_id *id, struct targets *targets,
				 struct target **ret, uint64_t *slide)
{
	g_autofree char *name = g_strndup(id->name + 1, strcspn(id->name + 1, "]"));
	const uint64_t start = module_start(name);

	if (!start)
		return error__new(ERROR_NOT_FOUND, "the module is not loaded.");
	*slide = start - id->start;
	return targets__get(targets, &(struct target_spec){ TARGET_MODULE, name, 0 }, ret);
}

static struct error *open_kernel(const struct object_id *id, struct targets *targets,
				 struct target **ret, uint64_t *slide)
{
	const char *anchor = id->name + strlen(KERNEL_MAPPING_PREFIX);

	TRY(targets__get(targets, &(struct target_spec){ .kind = TARGET_KERNEL }, ret));
	if (!id->start || !target__address_of_anchor(*ret, anchor, -id->start, slide))
		return error__new(ERROR_NOT_FOUND, "its addresses are hidden.");
	return NULL;
}

/* Recorded IDs may be padded with zeros, or cut to 20 bytes. */
static bool is_same_build(const char *wanted, const char *found)
{
	return found && strncmp(found, wanted, MIN(strlen(found), strlen(wanted))) == 0;
}

struct error *object_id__open(const struct object_id *id, const struct object_search *search,
			      pid_t pid, struct target **ret, uint64_t *slide)
{
	if (id->kind == OBJECT_KERNEL)
		TRY(open_kernel(id, search->targets, ret, slide));
	else if (id->kind == OBJECT_MODULE)
		TRY(open_module(id, search->targets, ret, slide));
	else if (search->is_live)
		TRY(open_live_file(id, search, pid, ret));
	else
		TRY(targets__get(search->targets,
				 &(struct target_spec){ TARGET_BINARY, id->name, 0 }, ret));
	if (id->build_id && !is_same_build(id->build_id, target__build_id(*ret)))
		return error__new(ERROR_NOT_FOUND, "the one here is not the build that ran, %s.",
				  id->build_id);
	return NULL;
}
