/* Finds the kernel's image. */
#include "util/target/find/search.h"
#include "util/target/procfs/running.h"

static struct elf_file *find_running_image(struct target *target)
{
	struct file_search search = { .target = target, .build_id = target->build_id };
	g_autofree char *release = running__release();

	/* An image without DWARF still has the symbols, code and tables. */
	for (int round = 0; round < 2 && search.build_id; round++) {
		search.needs_dwarf = round == 0;
		file_search__try(&search, "vmlinux");
		file_search__try(&search, "/boot/vmlinux");
		file_search__try(&search, "/boot/vmlinux-%s", release);
		file_search__try(&search, "/usr/lib/debug/boot/vmlinux-%s", release);
		file_search__try(&search, "/lib/modules/%s/build/vmlinux", release);
		file_search__try(&search, "/usr/lib/debug/lib/modules/%s/vmlinux", release);
		file_search__try(&search, "/usr/lib/debug/boot/vmlinux-%s.debug", release);
		file_search__try_build_id(&search);
		if (search.needs_dwarf)
			file_search__try_debuginfod(&search);
	}
	target->sought_debug_file = true;
	if (search.found && !elf_file__section_of_type(search.found, SHT_SYMTAB))
		g_clear_pointer(&search.found, elf_file__free);
	return search.found;
}

static struct error *open_given_image(struct target *target, const char *path)
{
	const char *running_id = target->build_id;
	struct elf_file *file;
	struct error *err = elf_file__open(path, &file);

	if (err && err->kind == ERROR_DAMAGED && strstr(path, "vmlinuz"))
		err = error__hint(err, "-k takes the vmlinux of the kernel's debug package.");
	if (err)
		return error__prefix(err, "Failed to find the path for the kernel: ");
	target__set_file(target, file);
	if (file->header.e_type != ET_EXEC && file->header.e_type != ET_DYN)
		return error__new(ERROR_SPEC, "%s is not a kernel image. For a module, use -m.",
				  path);
	target->identity.is_running = running_id && !g_strcmp0(running_id, file->build_id);
	if (target->identity.is_running || target->options->any_vmlinux)
		return NULL;
	return error__new(
		ERROR_SPEC,
		"%s is not the running kernel: its build ID is %s, and the kernel's is %s.\n"
		"Leave out -k, or use -D to see the definitions for that image.",
		path, file->build_id ?: "missing", running_id ?: "unknown");
}

struct error *target__open_kernel(struct target *target)
{
	struct elf_file *file;

	target->identity.name = "kernel";
	target->build_id = arena__adopt(target->arena, running__build_id(NULL));
	if (target->options->vmlinux)
		return open_given_image(target, target->options->vmlinux);
	target->identity.is_running = true;
	file = find_running_image(target);
	if (file)
		target__set_file(target, file);
	return NULL;
}
