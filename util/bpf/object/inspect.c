#include "util/bpf/object/inspect.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

#define HOW_TO_COMPILE "Make one with: clang -O2 -g -target bpf -c prog.c -o prog.o"

enum {
	TRIAL_SECONDS = 5
};

static struct error *refuse_legacy_maps(const char *path)
{
	return error__new(ERROR_UNSUPPORTED,
			  "%s has a legacy \"maps\" section, which libbpf no longer loads.\n"
			  "Rewrite each\n"
			  "    struct bpf_map_def SEC(\"maps\") NAME = {\n"
			  "        .type = BPF_MAP_TYPE_ARRAY, .max_entries = 1,\n"
			  "        .key_size = sizeof(int), .value_size = sizeof(long),\n"
			  "    };\n"
			  "with the macros of <bpf/bpf_helpers.h> as\n"
			  "    struct {\n"
			  "        __uint(type, BPF_MAP_TYPE_ARRAY); __uint(max_entries, 1);\n"
			  "        __type(key, int); __type(value, long);\n"
			  "    } NAME SEC(\".maps\");\n"
			  "and compile with -g.",
			  path);
}

static struct error *inspect_sections(const char *path, Elf *elf, struct arena *arena,
				      const char **license)
{
	bool has_btf = false, has_maps = false;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		const Elf_Data *data = elf_getdata(section, NULL);

		if (!name)
			return error__new(ERROR_DAMAGED, "%s is damaged: a section has no name.",
					  path);
		if (!strcmp(name, "maps") || g_str_has_prefix(name, "maps/"))
			return refuse_legacy_maps(path);
		if (!strcmp(name, "license") && data && data->d_buf)
			*license = arena__adopt(arena, g_strndup(data->d_buf, data->d_size));
		has_btf |= !strcmp(name, ".BTF");
		has_maps |= !strcmp(name, ".maps");
	}
	if (has_maps && !has_btf)
		return error__new(ERROR_NO_DEBUG, "%s has maps but no BTF. Compile it with -g.",
				  path);
	return NULL;
}

static struct error *try_in_child(const char *path, void (*trial)(const char *path))
{
	const pid_t child = fork();
	int status = 0;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		setrlimit(RLIMIT_CPU, &(struct rlimit){ TRIAL_SECONDS, TRIAL_SECONDS });
		trial(path);
		_exit(0);
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return error__system(errno, "Cannot check %s", path);
	return status ? error__new(ERROR_DAMAGED, "%s is damaged.", path) : NULL;
}

static void open_only(const char *path)
{
	bpf_object__open(path);
}

/*
 * Relocating is a part of loading. This goes that far and no further: it makes no map, takes the
 * file's own types for the kernel's, and gives the programs flags that no kernel takes.
 */
static void relocate_only(const char *path)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = path);
	struct bpf_object *object = bpf_object__open_file(path, &options);
	struct bpf_program *program;
	struct bpf_map *map;

	if (!object)
		return;
	bpf_object__for_each_map (map, object)
		bpf_map__set_autocreate(map, false);
	bpf_object__for_each_program (program, object)
		bpf_program__set_flags(program, UINT32_MAX);
	bpf_object__load(object);
}

struct error *object_file__try_relocating(const char *path)
{
	return try_in_child(path, relocate_only);
}

struct error *object_file__inspect(const char *path, struct arena *arena, const char **license)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	g_autoptr(Elf) elf = NULL;
	GElf_Ehdr header;

	if (fd < 0)
		return error__system(errno, "Cannot open %s", path);
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_BPF)
		return error__new(ERROR_DAMAGED,
				  "%s is damaged, or not a BPF object.\n" HOW_TO_COMPILE, path);
	*license = "";
	TRY(inspect_sections(path, elf, arena, license));
	return try_in_child(path, open_only);
}
