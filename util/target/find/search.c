/*
 * Finds the files of one build: a separate debug file where distributions and objcopy put it, and
 * dwz's supplement. Each that is passed over is remembered, for the error that says what to
 * install.
 */
#include "util/target/find/search.h"
#include "util/target/go/debug_file.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <libdeflate.h>
#include <unistd.h>

#include "util/base/cursor.h"
#include "util/base/error.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/target/debug.h"
#include "util/target/file/build_id.h"
#include "util/target/find/root.h"
#include "util/target/procfs/running.h"

#define DEBUGINFOD "libdebuginfod.so.1"

struct client;

/* As in <elfutils/debuginfod.h>. A build ID of size 0 is in hex. */
struct client_calls {
	struct client *(*begin)(void);
	int (*find_debuginfo)(struct client *, const char *id, int id_size, char **path);
	int (*find_source)(struct client *, const char *id, int id_size, const char *source,
			   char **path);
	void (*end)(struct client *);
};

/* The client library and its dependencies take 3 ms to load, so it is loaded only when used. */
static bool load_debuginfod(struct client_calls *calls)
{
	void *library = dlopen(DEBUGINFOD, RTLD_LAZY);

	if (!library)
		return false;
	calls->begin = dlsym(library, "debuginfod_begin");
	calls->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	calls->find_source = dlsym(library, "debuginfod_find_source");
	calls->end = dlsym(library, "debuginfod_end");
	return calls->begin && calls->find_debuginfo && calls->find_source && calls->end;
}

static bool debuginfod__is_set_up(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

/*
 * Gives the local path of a build's debug file or, with @source, of that source file; the caller
 * frees it. Fails with ERROR_ABSENT if no server is set.
 */
static struct error *debuginfod__fetch(const char *build_id, const char *source,
				       const struct log *log, char **ret)
{
	struct client_calls calls;
	struct client *client;
	int fd;

	if (!debuginfod__is_set_up())
		return error__new(ERROR_ABSENT, "DEBUGINFOD_URLS is not set.");
	client = load_debuginfod(&calls) ? calls.begin() : NULL;
	if (!client)
		return error__new(ERROR_UNSUPPORTED, "DEBUGINFOD_URLS is set, but " DEBUGINFOD
						     " is missing. Install libdebuginfod1.");
	log__verbose(log, "Asking debuginfod for %s", source ?: build_id);
	fd = source ? calls.find_source(client, build_id, 0, source, ret)
		    : calls.find_debuginfo(client, build_id, 0, ret);
	calls.end(client);
	if (fd == -ENOENT)
		return error__new(ERROR_NOT_FOUND, "No server in DEBUGINFOD_URLS has it.");
	if (fd < 0)
		return error__system(-fd, "Failed to ask the servers in DEBUGINFOD_URLS");
	close(fd);
	return NULL;
}

static bool is_of_build(const struct file_search *search, const struct elf_file *file)
{
	if (search->build_id && file->build_id)
		return !strcmp(search->build_id, file->build_id);
	return search->crc && *search->crc == libdeflate_crc32(0, file->bytes, file->size);
}

static struct error *check(const struct file_search *search, const struct elf_file *file)
{
	const struct elf_file *own = search->target->file;

	if (!is_of_build(search, file) || (own && own->arch != file->arch))
		return error__new(ERROR_NOT_FOUND, "%s is from another build.", file->path);
	return NULL;
}

static void pass_over(struct target *target, struct error *reason)
{
	if (!strstr(target->passed_over->str, reason->text)) {
		g_string_append_printf(target->passed_over, "\n%s", reason->text);
		log__write(target->options->log,
			   reason->kind == ERROR_DAMAGED ? LOG_LEVEL_NOTE : LOG_LEVEL_VERBOSE,
			   "%s It is not used.", reason->text);
	}
	error__free(reason);
}

static void try_in(struct file_search *search, const char *root, const char *path)
{
	g_autofree char *located = search->found ? NULL : root__locate(root, path);
	autofree(elf_file) file = NULL;
	struct error *err;

	if (!located || g_file_test(located, G_FILE_TEST_IS_DIR))
		return;
	err = elf_file__open(located, &file) ?: check(search, file);
	if (err) {
		pass_over(search->target, err);
	} else if (!search->needs_dwarf || elf_file__debug_section(file, "info")) {
		log__verbose(search->target->options->log, "Using %s", located);
		search->found = g_steal_pointer(&file);
	}
}

void file_search__try(struct file_search *search, const char *format, ...)
{
	const struct target *target = search->target;
	g_autofree char *path = text__from_varargs(format);

	if (target->options->symfs)
		try_in(search, target->options->symfs, path);
	if (*target->root)
		try_in(search, target->root, path);
	try_in(search, "", path);
}

void file_search__try_build_id(struct file_search *search)
{
	const char *id = search->build_id;
	const char *home = g_getenv("HOME");

	if (!id)
		return;
	file_search__try(search, "/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
	if (!home)
		return;
	/* Where `perf buildid-cache` keeps files. */
	file_search__try(search, "%s/.debug/.build-id/%.2s/%s/debug", home, id, id + 2);
	file_search__try(search, "%s/.debug/.build-id/%.2s/%s/elf", home, id, id + 2);
}

void file_search__try_debuginfod(struct file_search *search)
{
	g_autofree char *path = NULL;
	struct error *err;

	if (search->found || !search->build_id)
		return;
	err = debuginfod__fetch(search->build_id, NULL, search->target->options->log, &path);
	if (!err)
		try_in(search, "", path);
	else if (!error__dismiss(&err, ERROR_ABSENT))
		pass_over(search->target, err);
}

#define DEBUG_ROOT "/usr/lib/debug"

/* A package may record either name of a folder that was merged into /usr. */
static char *other_side_of_usr(const char *path)
{
	if (g_str_has_prefix(path, "/usr/"))
		return g_strdup(path + strlen("/usr"));
	return g_strconcat("/usr", path, NULL);
}

static void try_debug_link(struct file_search *search, const char *path)
{
	uint32_t crc;
	const char *link = dwelf_elf_gnu_debuglink(search->target->file->elf, &crc);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *other_folder = other_side_of_usr(folder);

	if (!link)
		return;
	search->crc = &crc;
	file_search__try(search, "%s/%s", folder, link);
	file_search__try(search, "%s/.debug/%s", folder, link);
	file_search__try(search, DEBUG_ROOT "%s/%s", folder, link);
	file_search__try(search, DEBUG_ROOT "%s/%s", other_folder, link);
	search->crc = NULL;
}

static void try_by_path(struct file_search *search, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *other_path = other_side_of_usr(path);

	if (!search->build_id)
		return;
	file_search__try(search, DEBUG_ROOT "%s.debug", path);
	file_search__try(search, DEBUG_ROOT "%s", path);
	file_search__try(search, DEBUG_ROOT "%s.debug", other_path);
	file_search__try(search, DEBUG_ROOT "%s", other_path);
	file_search__try(search, "%s/.debug/%s", folder, name);
	file_search__try(search, "%s.debug", path);
	if (search->target->options->symfs)
		file_search__try(search, "%s", path);
}

/* The name that the file's debug file goes by: a module's lacks the suffix of its compression. */
static char *plain_path(const struct target *target)
{
	char *path, *suffix;

	if (target->identity.kind == TARGET_BINARY)
		return g_strdup(target->identity.name);
	path = g_canonicalize_filename(target->file->path, NULL);
	suffix = g_strrstr(path, ".ko.");
	if (suffix && !strchr(suffix, '/'))
		suffix[strlen(".ko")] = '\0';
	return path;
}

static struct elf_file *find_separate_file(struct target *target)
{
	struct file_search search = { .target = target,
				      .build_id = target->build_id,
				      .needs_dwarf = true };
	g_autofree char *path = plain_path(target);

	file_search__try_build_id(&search);
	try_debug_link(&search, path);
	try_by_path(&search, path);
	file_search__try_debuginfod(&search);
	if (search.found && target->file->header.e_type == ET_REL)
		elf_file__adopt_layout(search.found, target->file);
	return search.found;
}

struct elf_file *target__debug_file(struct target *target)
{
	if (!target->file || elf_file__debug_section(target->file, "info"))
		return target->file;
	if (!target->sought_debug_file)
		target->separate_debug_file =
			arena__own(target->arena, elf_file__free,
				   find_separate_file(target) ?: go_debug_file__make(target->file));
	target->sought_debug_file = true;
	return target->separate_debug_file;
}

static bool supplement_is_dwarf5(const struct elf_file *file)
{
	const struct section *section = elf_file__debug_section(file, "sup");

	return section && section->size > 2 && !section->data[2];
}

struct error *target__open_supplement(struct target *target, const struct elf_file *file,
				      struct elf_file **ret)
{
	const struct section *link = elf_file__section(file, ".gnu_debugaltlink");
	struct cursor in = link ? cursor__over(link->data, link->size) : (struct cursor){ 0 };
	const char *name = cursor__string(&in);
	g_autofree char *id = build_id__to_hex(in.at, cursor__left(&in));
	g_autofree char *real = realpath(file->path, NULL);
	g_autofree char *folder = g_path_get_dirname(*target->root || !real ? file->path : real);
	struct file_search search = { .target = target, .build_id = id };

	*ret = NULL;
	if (supplement_is_dwarf5(file))
		return error__new(ERROR_NO_DEBUG,
				  "The debug data of %s was made by `dwz --dwarf-5`, which is not "
				  "supported. Run dwz without that option.",
				  file->path);
	if (!link)
		return NULL;
	if (strlen(id) < 4)
		return elf_file__damaged(file, "its .gnu_debugaltlink is cut off");
	file_search__try(&search, "%s/%s", *name == '/' ? "" : folder, name + (*name == '/'));
	file_search__try_build_id(&search);
	file_search__try_debuginfod(&search);
	*ret = search.found;
	if (search.found)
		return NULL;
	return error__new(ERROR_NO_DEBUG,
			  "The %s file has no debug information that can be read: part of it is in "
			  "%s (build ID %s), which is missing.%s",
			  target->identity.name, name, id, target->passed_over->str);
}

char *target__fetch_source(struct target *target, const char *path)
{
	char *local = NULL;

	if (target->build_id)
		error__free(
			debuginfod__fetch(target->build_id, path, target->options->log, &local));
	return local;
}

struct distro {
	const char *id; /* in os-release */
	const char *kernel_prefix, *kernel_suffix; /* around the release, in the package's name */
	const char *suffix; /* of another package's debug package */
	const char *server;
};

static const struct distro distributions[] = {
	{ "debian", "linux-image-", "-dbg", "-dbgsym or -dbg", "https://debuginfod.debian.net" },
	{ "ubuntu", "linux-image-", "-dbgsym", "-dbgsym", "https://debuginfod.ubuntu.com" },
	{ "fedora", "kernel-debuginfo-", "", "-debuginfo", "https://debuginfod.fedoraproject.org" },
	{ NULL, "kernel-debuginfo-", "", "-debuginfo", "https://debuginfod.elfutils.org" },
};

static const struct distro *this_distribution(void)
{
	g_autofree char *id = g_get_os_info(G_OS_INFO_KEY_ID);
	const struct distro *distribution = distributions;

	while (distribution->id && g_strcmp0(distribution->id, id))
		distribution++;
	return distribution;
}

static struct error *state_lack(const struct target *target)
{
	const struct target_identity *identity = &target->identity;

	if (target->file)
		return error__new(ERROR_NO_DEBUG, "The %s file has no debug information.",
				  identity->kind == TARGET_BINARY ? identity->name
								  : target->file->path);
	if (identity->kind == TARGET_MODULE)
		return error__new(
			ERROR_NO_DEBUG,
			"Failed to find the path for %s: no file matches the loaded module.",
			identity->name);
	return error__new(ERROR_NO_DEBUG, "Failed to find the path for the kernel: "
					  "no vmlinux matches the running kernel.");
}

static struct error *name_package(struct error *err, const struct target *target,
				  const struct distro *distribution)
{
	g_autofree char *release = running__release();

	if (target->identity.kind == TARGET_BINARY)
		return error__hint(err, "Rebuild it with -g, or install its package's %s package.",
				   distribution->suffix);
	if (!target->identity.is_running)
		return error__hint(err, "Rebuild it with CONFIG_DEBUG_INFO, or install the debug "
					"package of its kernel.");
	return error__hint(err, "Install %s%s%s, or name a file with debug data with %s.",
			   distribution->kernel_prefix, release, distribution->kernel_suffix,
			   target->identity.kind == TARGET_KERNEL ? "-k" : "-m");
}

struct error *target__no_debug_file(struct target *target)
{
	const struct distro *distribution = this_distribution();
	struct error *err = state_lack(target);

	if (target->build_id)
		err = error__hint(err, "Its build ID is %s.", target->build_id);
	if (target->passed_over->len)
		err = error__hint(err, "%s", target->passed_over->str + 1);
	err = name_package(err, target, distribution);
	if (target->build_id && !debuginfod__is_set_up())
		err = error__hint(err, "To download it instead, set DEBUGINFOD_URLS=%s",
				  distribution->server);
	return err;
}
