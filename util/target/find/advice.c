/* Says how to get a missing debug file. */
#include "util/target/find/debuginfod.h"
#include "util/target/find/search.h"
#include "util/target/procfs/running.h"

struct distribution {
	const char *id; /* in os-release */
	const char *kernel_prefix, *kernel_suffix; /* around the release, in the package's name */
	const char *suffix; /* of another package's debug package */
	const char *server;
};

static const struct distribution distributions[] = {
	{ "debian", "linux-image-", "-dbg", "-dbgsym or -dbg", "https://debuginfod.debian.net" },
	{ "ubuntu", "linux-image-", "-dbgsym", "-dbgsym", "https://debuginfod.ubuntu.com" },
	{ "fedora", "kernel-debuginfo-", "", "-debuginfo", "https://debuginfod.fedoraproject.org" },
	{ NULL, "kernel-debuginfo-", "", "-debuginfo", "https://debuginfod.elfutils.org" },
};

static const struct distribution *this_distribution(void)
{
	g_autofree char *id = g_get_os_info(G_OS_INFO_KEY_ID);
	const struct distribution *distribution = distributions;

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
				  const struct distribution *distribution)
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
	const struct distribution *distribution = this_distribution();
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
