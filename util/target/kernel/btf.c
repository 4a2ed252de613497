/* Loads the BTF of the kernel or a module, from sysfs or from its file. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "util/target/debug.h"
#include "util/target/image.h"
#include "util/target/internal.h"
#include "util/target/kernel.h"
#include "util/target/kernel_btf.h"
#include "util/target/procfs/running.h"

static struct error *absent(const struct target *target)
{
	return error__new(ERROR_ABSENT, "There is no BTF for %s.",
			  target->identity.kind == TARGET_KERNEL ? "the kernel"
								 : target->identity.name);
}

static struct btf *parse_quietly(const struct target *target, const char *path, struct btf *base)
{
	libbpf_print_fn_t print = libbpf_set_print(NULL);
	struct btf *btf = btf__parse_raw_split(path, base);

	libbpf_set_print(print);
	return arena__own(target->arena, btf__free, btf);
}

/* libbpf 1.1 reads split BTF only from a path. */
static struct error *parse_section(const struct target *target, const struct section *section,
				   struct btf *base, struct btf **ret)
{
	autoclose int fd = memfd_create("btf", MFD_CLOEXEC);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	if (fd < 0 || write(fd, section->data, section->size) != (ssize_t)section->size)
		return error__system(errno, "Failed to copy the BTF of %s", target->file->path);
	*ret = parse_quietly(target, path, base);
	return *ret ? NULL : elf_file__damaged(target->file, "its BTF is invalid");
}

static struct error *parse_sysfs(const struct target *target, const char *name, struct btf *base,
				 struct btf **ret)
{
	g_autofree char *path = g_strconcat(KERNEL_BTF_FOLDER, name, NULL);

	if (access(path, R_OK))
		return absent(target);
	*ret = parse_quietly(target, path, base);
	if (*ret)
		return NULL;
	return error__new(ERROR_ABSENT, "%s is in a format that this libbpf cannot read.", path);
}

static struct error *load(struct target *target, struct btf *base)
{
	const struct target_identity *identity = &target->identity;
	const struct section *section =
		target->file ? elf_file__section(target->file, ".BTF") : NULL;

	if (identity->is_running) {
		struct error *err =
			parse_sysfs(target, base ? identity->name : "vmlinux", base, &target->btf);

		if (!error__dismiss(&err, ERROR_ABSENT))
			return err;
	}
	/* With .BTF.base, the types count from a base that only the kernel can map to its own. */
	if (!section || !section->data || target__has_section(target, ".BTF.base"))
		return absent(target);
	return parse_section(target, section, base, &target->btf);
}

/* The first word of a module's vermagic is its kernel's release. */
static bool was_built_for(const struct target *module, const char *release)
{
	const char *magic = module_file__info(module->file, "vermagic");
	size_t length = strcspn(release, " ");

	return magic && !strncmp(magic, release, length) && magic[length] == ' ';
}

static char *release_of(struct target *kernel)
{
	const char *opening = "Linux version ";
	const uint8_t *banner = NULL;
	uint64_t address;
	size_t size;

	if (target__symbol_address(kernel, "linux_banner", strlen(opening), &address))
		banner = target__bytes(kernel, address, &size);
	return banner ? g_strndup((const char *)banner, MIN(size, 128)) : g_strdup("");
}

/* A module's types make sense only on top of those of the kernel that it was built for. */
static struct error *load_module(struct target *module)
{
	g_autofree char *release = running__release();
	g_autofree char *image_release = NULL;
	struct target *kernel;
	const struct btf *base;

	if (module->identity.is_running || was_built_for(module, release)) {
		if (!module->base_btf)
			TRY(parse_sysfs(module, "vmlinux", NULL, &module->base_btf));
		return load(module, module->base_btf);
	}
	if (!module->options->vmlinux)
		return absent(module);
	TRY(targets__get(module->targets, &(struct target_spec){ .kind = TARGET_KERNEL }, &kernel));
	image_release = release_of(kernel);
	if (!was_built_for(module, image_release))
		return absent(module);
	TRY(target__btf(kernel, &base));
	return load(module, kernel->btf);
}

struct error *target__btf(struct target *target, const struct btf **ret)
{
	if (target->identity.kind == TARGET_BINARY)
		return absent(target);
	if (!target->btf)
		TRY(target->identity.kind == TARGET_MODULE ? load_module(target)
							   : load(target, NULL));
	*ret = target->btf;
	return NULL;
}
