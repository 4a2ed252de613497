#include "util/base/cgroup.h"

#include <glib.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

static bool is_cgroup(const char *path)
{
	struct statfs status;

	return !statfs(path, &status) && status.f_type == CGROUP2_SUPER_MAGIC &&
	       g_file_test(path, G_FILE_TEST_IS_DIR);
}

static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *folder = NULL;

	if (!mounts)
		return NULL;
	for (const struct mntent *mount; !folder && (mount = getmntent(mounts));)
		if (!strcmp(mount->mnt_type, "cgroup2") && is_cgroup(mount->mnt_dir))
			folder = g_strdup(mount->mnt_dir);
	endmntent(mounts);
	return folder;
}

struct error *cgroup__find_folder(const char *path, char **ret)
{
	g_autofree char *mount = find_mount(), *below = NULL;

	if (!mount)
		return error__hint(error__new(ERROR_UNSUPPORTED,
					      "--cgroup needs the cgroup2 file system, which is "
					      "not mounted."),
				   "Mount it with `mount -t cgroup2 none /sys/fs/cgroup`.");
	below = g_build_filename(mount, path, NULL);
	if (!is_cgroup(path) && !is_cgroup(below))
		return error__hint(
			error__new(ERROR_NOT_FOUND, "There is no cgroup %s under %s.", path, mount),
			"/proc/PID/cgroup names a process's, such as /system.slice/nginx.service.");
	*ret = g_strdup(is_cgroup(path) ? path : below);
	return NULL;
}
