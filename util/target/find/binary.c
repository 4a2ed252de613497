/* Finds the file that -x names: a path, a command, or a library's short name. */
#include "util/target/find/binary.h"

#include <errno.h>

#include "util/base/cursor.h"
#include "util/base/file.h"
#include "util/base/glob.h"
#include "util/target/find/root.h"
#include "util/target/internal.h"

#define STANDARD_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_SIZE 48

bool path__strip_deleted(char *path)
{
	const bool is_deleted = g_str_has_suffix(path, DELETED_SUFFIX);

	if (is_deleted)
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	return is_deleted;
}

static bool passes(const char *root, const char *path, GFileTest test)
{
	g_autofree char *located = root__locate(root, path);

	return located && g_file_test(located, test);
}

static char *find_command(const char *root, const char *name)
{
	g_autofree char *list = g_strconcat(g_getenv("PATH") ?: "", ":" STANDARD_PATH, NULL);
	g_auto(GStrv) folders = g_strsplit(list, ":", 0);

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(*folder, name, NULL);

		if (**folder && passes(root, path, G_FILE_TEST_IS_REGULAR) &&
		    passes(root, path, G_FILE_TEST_IS_EXECUTABLE))
			return g_steal_pointer(&path);
	}
	return NULL;
}

bool library__is_named(const char *file_name, const char *name)
{
	const char *rest = g_str_has_prefix(file_name, name) ? file_name + strlen(name) : NULL;

	if (!rest)
		return false;
	if (strstr(name, ".so"))
		return !*rest || *rest == '.';
	return !strcmp(rest, ".so") || g_str_has_prefix(rest, ".so.");
}

/* The cache lists the newest version of a library first. */
static char *search_loader_cache(const char *cache, size_t size, const struct arch *arch,
				 const char *name)
{
	struct cursor in = cursor__over((const uint8_t *)cache, size);
	uint32_t count;

	cursor__skip(&in, strlen(CACHE_MAGIC));
	count = cursor__number(&in, 4);
	cursor__skip(&in, CACHE_HEADER_SIZE - strlen(CACHE_MAGIC) - 4);
	while (count-- && !in.overran) {
		uint32_t flags = cursor__number(&in, 4);
		uint32_t key = cursor__number(&in, 4);
		uint32_t path = cursor__number(&in, 4);

		cursor__skip(&in, 12);
		if (arch && flags == arch->ld_cache_flags && key < size && path < size &&
		    library__is_named(cache + key, name))
			return g_strdup(cache + path);
	}
	return NULL;
}

static char *find_cached_library(const char *root, const struct arch *arch, const char *name)
{
	g_autofree char *path = root__locate(root, "/etc/ld.so.cache");
	g_autofree char *contents = NULL;
	const char *cache;
	size_t size;

	if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &contents, &size, NULL))
		return NULL;
	/* Before glibc 2.32, a table in an older format comes first. */
	cache = memmem(contents, size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	return cache ? search_loader_cache(cache, contents + size - cache, arch, name) : NULL;
}

/* The highest version wins, which also passes over a linker script such as libc.so. */
static char *find_library_in(const char *root, const char *folder, const char *name)
{
	g_autofree char *located = root__locate(root, folder);
	g_autoptr(GDir) entries = located ? g_dir_open(located, 0, NULL) : NULL;
	g_autofree char *best = NULL;

	for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
		if (library__is_named(entry, name) && (!best || strverscmp(entry, best) > 0)) {
			g_free(best);
			best = g_strdup(entry);
		}
	}
	return best ? g_build_filename(folder, best, NULL) : NULL;
}

char *library__find(const char *root, const struct arch *arch, const char *name)
{
	g_autofree char *own = g_strconcat("/usr/lib/", arch ? arch->triplet : "", NULL);
	g_autofree char *sized = g_strdup_printf("/usr/lib%d", arch ? arch->word_size * 8 : 64);
	const char *folders[] = {
		own,	own + strlen("/usr"), sized, sized + strlen("/usr"), "/usr/lib",
		"/lib", "/usr/local/lib"
	};
	char *path = find_cached_library(root, arch, name);

	for (size_t i = 0; !path && i < G_N_ELEMENTS(folders); i++)
		path = find_library_in(root, folders[i], name);
	return path;
}

/* The root folder of the process @pid, or "" if it sees the same files as probe. Free it. */
static char *root_of(pid_t pid)
{
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	g_autofree char *mounts = g_strdup_printf("/proc/%d/ns/mnt", pid);

	if (!pid ||
	    (path__is_same_file(root, "/") && path__is_same_file(mounts, "/proc/self/ns/mnt")))
		return g_strdup("");
	return g_steal_pointer(&root);
}

static struct error *enter_namespace(struct target *target, pid_t pid)
{
	const char *root = arena__adopt(target->arena, root_of(pid));

	if (*root && access(root, X_OK))
		return errno == ENOENT
			       ? error__new(ERROR_USAGE, "--target-ns: there is no process %d.",
					    pid)
			       : error__system(errno, "Failed to look into process %d", pid);
	target->root = root;
	target->namespace_pid = pid;
	return NULL;
}

/* In another namespace, a relative path starts at that process's current folder. */
static char *as_path(const char *root, const char *name, pid_t pid)
{
	g_autofree char *link = NULL, *folder = NULL;

	if (!*root || *name == '/')
		return g_strdup(name);
	link = g_strdup_printf("/proc/%d/cwd", pid);
	folder = g_file_read_link(link, NULL);
	return g_build_filename(folder ?: "/", name, NULL);
}

static char *find_file(const char *root, const char *name, pid_t pid)
{
	g_autofree char *path = as_path(root, name, pid);

	if (strchr(name, '/') || !*name || passes(root, path, G_FILE_TEST_IS_REGULAR))
		return g_steal_pointer(&path);
	return find_command(root, name) ?: library__find(root, arch__of_running_kernel(), name) ?: g_steal_pointer(&path);
}

/* realpath() would take /proc/PID/root for probe's own root, which is what that link reads. */
static struct target_spec unwrap_root(const char *name, pid_t pid)
{
	char *rest = NULL;
	const pid_t owner =
		g_str_has_prefix(name, "/proc/") ? strtol(name + strlen("/proc/"), &rest, 10) : 0;

	if (owner > 0 && g_str_has_prefix(rest, "/root/"))
		return (struct target_spec){ TARGET_BINARY, rest + strlen("/root"), owner };
	return (struct target_spec){ TARGET_BINARY, name, pid };
}

char *binary__real_path(const char *name, pid_t pid, bool follows_link)
{
	const struct target_spec spec = unwrap_root(name, pid);
	g_autofree char *root = root_of(spec.namespace_pid);
	g_autofree char *path = find_file(root, spec.name, spec.namespace_pid);
	g_autofree char *folder = g_path_get_dirname(path), *base = g_path_get_basename(path);
	g_autofree char *real = root__real_path(root, follows_link ? path : folder);

	return follows_link || !real ? g_steal_pointer(&real) : g_build_filename(real, base, NULL);
}

static struct error *missing(const char *name, int errnum)
{
	struct error *err = error__new(ERROR_USAGE, "Failed to get the absolute path of %s: %s",
				       name, g_strerror(errnum));

	if (strchr(name, '/'))
		return err;
	return error__hint(err, "No command in PATH and no library has that name either.");
}

static struct error *check_kind(const struct elf_file *file)
{
	const struct section *text = elf_file__section(file, ".text");

	if (file->header.e_type == ET_REL)
		return error__new(ERROR_SPEC,
				  "%s is an object file, not a program or a library. "
				  "For a kernel module, use -m.",
				  file->path);
	if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
		return error__new(ERROR_SPEC, "%s is not a program or a library.", file->path);
	if (file->fd < 0)
		return error__new(ERROR_SPEC, "%s is compressed. Unpack it first.", file->path);
	if (text && text->header.sh_type == SHT_NOBITS)
		return error__new(
			ERROR_SPEC,
			"%s holds only debug data. Give -x the program that it describes.",
			file->path);
	return NULL;
}

pid_t binary__mapper(const char *path)
{
	if (!glob__match("/proc/[0-9]*/exe", path) &&
	    !glob__match("/proc/[0-9]*/map_files/*", path))
		return 0;
	return glob__match("/proc/*/root/*", path) ? 0 : strtol(path + strlen("/proc/"), NULL, 10);
}

/* The file goes by the path that it has or had, which also leads to its debug file. */
static struct error *open_mapped(struct target *target, const char *link, pid_t pid)
{
	struct target_identity *identity = &target->identity;
	char *name = g_file_read_link(link, NULL);
	struct elf_file *file;

	if (!name)
		return missing(link, errno);
	identity->name = arena__adopt(target->arena, name);
	path__strip_deleted(name);
	if (access(link, F_OK) && errno == EPERM)
		return error__hint(
			error__system(EPERM, "Failed to open the %s that process %d maps", name,
				      pid),
			"A library that was replaced takes CAP_CHECKPOINT_RESTORE or CAP_SYS_ADMIN.");
	/* The kernel gives the path under chroot as probe sees it. */
	if (process__has_other_mounts(pid))
		TRY(enter_namespace(target, pid));
	TRY(elf_file__open(link, &file));
	target__set_file(target, file);
	g_free(file->path);
	file->path = g_strconcat(target->root, name, NULL);
	/* A live run may outlast the process, and a name may get another file at any time. */
	if (!*target->root && path__is_same_file(name, link))
		identity->path = name;
	else if (target->options->is_live)
		identity->path = arena__printf(target->arena, "/proc/self/fd/%d", file->fd);
	else
		identity->path = arena__strdup(target->arena, link);
	return check_kind(file);
}

struct error *target__open_binary(struct target *target, const struct target_spec *spec)
{
	const struct target_spec inner = unwrap_root(spec->name, spec->namespace_pid);
	const pid_t mapper = binary__mapper(spec->name);
	g_autofree char *path = NULL;
	struct elf_file *file;
	char *real;

	if (mapper)
		return open_mapped(target, spec->name, mapper);
	if (inner.namespace_pid)
		TRY(enter_namespace(target, inner.namespace_pid));
	path = find_file(target->root, inner.name, inner.namespace_pid);
	real = root__real_path(target->root, path);
	if (!real)
		return missing(spec->name, errno);
	target->identity.name = arena__adopt(target->arena, real);
	target->identity.path = arena__printf(target->arena, "%s%s", target->root, real);
	TRY(elf_file__open(target->identity.path, &file));
	target__set_file(target, file);
	return check_kind(file);
}

struct target *target__open_beside(struct target *near, const char *name)
{
	const struct arch *arch = near->identity.arch;
	/* A bare name means a library for the kernel's own CPU. */
	g_autofree char *path = arch->uname_machine || strchr(name, '/')
					? NULL
					: library__find(near->root, arch, name);
	const struct target_spec spec = { TARGET_BINARY, path ?: name, near->namespace_pid };
	struct target *target = NULL;

	error__free(targets__get(near->targets, &spec, &target));
	return target && target->identity.arch == arch ? target : NULL;
}
