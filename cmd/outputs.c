#include "cmd/outputs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "util/base/array.h"
#include "util/base/file.h"
#include "util/target/file/elf_file.h"

enum {
	MOST_LINKS = 40 /* as many as the kernel follows */
};

/*
 * No report is an ELF file, so this covers all targets, debug files and libraries without a list of
 * those that the run may come to read.
 */
static bool is_elf(const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	autofree(elf_file) unpacked = NULL;
	char magic[SELFMAG];

	if (read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
		return true;
	error__free(elf_file__open(path, &unpacked));
	return unpacked;
}

static bool is_mapped_by(const char *path, pid_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/map_files", pid);
	g_autoptr(GDir) mappings = g_dir_open(folder, 0, NULL);

	for (const char *name; mappings && (name = g_dir_read_name(mappings));) {
		g_autofree char *mapping = g_build_filename(folder, name, NULL);

		if (path__is_same_file(path, mapping))
			return true;
	}
	return false;
}

static bool is_named_by(const char *path, const char *name)
{
	return name && path__is_same_file(path, name);
}

/* A script is as much the program as its interpreter is. */
static bool is_in_command(const char *path, char *const *command)
{
	g_autofree char *program = g_find_program_in_path(*command);

	while (*++command)
		if (is_named_by(path, *command))
			return true;
	return is_named_by(path, program);
}

static bool holds_definition(const char *path, const struct spec *spec)
{
	const char *line = spec->origin ? strrchr(spec->origin, ':') : NULL;
	g_autofree char *file = line ? g_strndup(spec->origin, line - spec->origin) : NULL;

	return is_named_by(path, file);
}

/* Says what would be lost with the contents of @path, or returns NULL. */
static const char *use_of(const struct options *options, const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size)
		return NULL;
	if (is_named_by(path, options->replay))
		return "the recording";
	if (is_named_by(path, options->target_options.vmlinux) || is_elf(path))
		return "a program, a library or another ELF file";
	if (options->command && is_in_command(path, options->command))
		return "a file that the command names";
	array_for_each (const struct spec, spec, options->specs)
		if (holds_definition(path, spec))
			return "the definitions of --from";
	array_for_each (const pid_t, pid, options->pids)
		if (!options->replay && is_mapped_by(path, *pid))
			return "a file that a process of -p has mapped";
	return NULL;
}

/* Unlike realpath(), it also follows a link to a file that is yet to be made. */
static char *follow_links(const char *path)
{
	char *name = g_strdup(path), *link;

	for (int i = 0; i < MOST_LINKS && (link = g_file_read_link(name, NULL)); i++) {
		g_autofree char *old = name, *text = link, *folder = g_path_get_dirname(old);

		name = g_build_filename(g_path_is_absolute(text) ? "/" : folder, text, NULL);
	}
	return name;
}

static bool will_be_same_file(const char *a, const char *b)
{
	g_autofree char *left = follow_links(a), *right = follow_links(b);
	g_autofree char *left_folder = g_path_get_dirname(left);
	g_autofree char *right_folder = g_path_get_dirname(right);
	g_autofree char *left_name = g_path_get_basename(left);
	g_autofree char *right_name = g_path_get_basename(right);

	if (g_file_test(a, G_FILE_TEST_EXISTS))
		return g_file_test(a, G_FILE_TEST_IS_REGULAR) && path__is_same_file(a, b);
	return !strcmp(left_name, right_name) && path__is_same_file(left_folder, right_folder);
}

static struct error *refuse(const char *option, const char *path, const char *use)
{
	if (!use)
		return NULL;
	return error__new(ERROR_USAGE, "  Error: %s %s would overwrite %s. Name another file.",
			  option, path, use);
}

struct error *outputs__check(const struct options *options)
{
	const char *record = options->record;
	/* An earlier recording is kept under this name. */
	g_autofree char *old = record && g_file_test(record, G_FILE_TEST_IS_REGULAR)
				       ? g_strconcat(record, ".old", NULL)
				       : NULL;
	const struct {
		const char *option, *path, *contents;
	} files[] = { { "-o", options->output, NULL },
		      { "--timeline", options->timeline, "the timeline" },
		      { "--record", record, "the recording" },
		      { "--record's backup", old, "the recording" } };

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		for (size_t j = i + 1;
		     files[i].path && files[i].path != record && j < G_N_ELEMENTS(files); j++)
			if (files[j].path && will_be_same_file(files[i].path, files[j].path))
				return refuse(files[i].option, files[i].path, files[j].contents);
		if (files[i].path)
			TRY(refuse(files[i].option, files[i].path, use_of(options, files[i].path)));
	}
	return NULL;
}
