#include "util/tracefs/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#include "util/base/scope.h"

/* Returns -1 unless a file system of type @magic is at @path. */
static int open_mount(const char *path, long magic)
{
	autoclose int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;

	return fd >= 0 && !fstatfs(fd, &status) && status.f_type == magic ? g_steal_fd(&fd) : -1;
}

int mount__make_private(const char *type)
{
	autoclose int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

static int open_listed_tracefs(void)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	const struct mntent *entry;
	int fd = -1;

	if (!mounts)
		return -1;
	while (fd < 0 && (entry = getmntent(mounts)))
		if (!strcmp(entry->mnt_type, "tracefs"))
			fd = open_mount(entry->mnt_dir, TRACEFS_MAGIC);
	endmntent(mounts);
	return fd;
}

static bool kernel__is_locked_down(void)
{
	autoclose int folder = open_mount("/sys/kernel/security", SECURITYFS_MAGIC);
	autoclose int fd = -1;
	char modes[128] = "";

	if (folder < 0)
		folder = mount__make_private("securityfs");
	fd = openat(folder, "lockdown", O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, modes, sizeof(modes) - 1) > 0 &&
	       strstr(modes, "[confidentiality]");
}

static struct error *locked_down(void)
{
	return error__hint(
		error__system(EPERM, "The kernel is in lockdown (confidentiality)"),
		"That mode forbids all probes. Boot with lockdown=integrity, or without it.");
}

struct error *mount__explain(int errnum, const char *path)
{
	/* Under lockdown from boot, the files were never made. */
	if ((errnum == EACCES || errnum == EPERM || errnum == ENOENT) && kernel__is_locked_down())
		return locked_down();
	if (!strcmp(path, "."))
		path = "the top folder";
	if (errnum == EACCES || errnum == EPERM)
		return error__hint(
			error__system(errnum, "No permission to use %s in tracefs", path),
			"Run this as root, with sudo. -D, -F, -L and -V need no rights.");
	if (errnum == EROFS)
		return error__hint(error__system(errnum, "Failed to open %s in tracefs", path),
				   "Try: mount -o remount,rw /sys/kernel/tracing");
	return error__system(errnum, "Failed to open %s in tracefs", path);
}

struct error *mount__find_tracefs(int *ret)
{
	int errnum;

	if ((*ret = open_mount("/sys/kernel/tracing", TRACEFS_MAGIC)) >= 0 ||
	    (*ret = open_mount("/sys/kernel/debug/tracing", TRACEFS_MAGIC)) >= 0 ||
	    (*ret = open_listed_tracefs()) >= 0 || (*ret = mount__make_private("tracefs")) >= 0)
		return NULL;
	errnum = errno;
	if (kernel__is_locked_down())
		return locked_down();
	if (errnum == ENODEV)
		return error__new(ERROR_UNSUPPORTED,
				  "This kernel has no tracefs. Probes need one built with "
				  "CONFIG_KPROBE_EVENTS or CONFIG_UPROBE_EVENTS.");
	return error__hint(error__system(errnum, "tracefs is not mounted, and mounting it failed"),
			   "Run this as root, or have root run: "
			   "mount -t tracefs nodev /sys/kernel/tracing");
}
