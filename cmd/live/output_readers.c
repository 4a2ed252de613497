#include "cmd/live/output_readers.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/base/array.h"
#include "util/base/proc.h"

#define PTMX makedev(TTYAUX_MAJOR, 2)

enum {
	READER_LIMIT = 32
};

/* With cached attributes, so that a file of a dead network mount cannot block it. */
static bool stat_descriptor(pid_t pid, int fd, struct statx *ret)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);

	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, ret);
}

static bool is_terminal(const struct statx *file)
{
	return S_ISCHR(file->stx_mode) && file->stx_rdev_major == UNIX98_PTY_SLAVE_MAJOR;
}

static bool reads(pid_t pid, int fd, const struct statx *output)
{
	struct statx file;

	if (!stat_descriptor(pid, fd, &file))
		return false;
	if (is_terminal(output))
		return S_ISCHR(file.stx_mode) &&
		       makedev(file.stx_rdev_major, file.stx_rdev_minor) == PTMX &&
		       proc__field("tty-index", "/proc/%d/fdinfo/%d", pid, fd) ==
			       output->stx_rdev_minor;
	return file.stx_ino == output->stx_ino && file.stx_dev_major == output->stx_dev_major &&
	       file.stx_dev_minor == output->stx_dev_minor &&
	       (proc__field("flags", "/proc/%d/fdinfo/%d", pid, fd) & O_ACCMODE) != O_WRONLY;
}

static void readers__add(GArray *readers, pid_t pid)
{
	array_for_each (const pid_t, known, readers)
		if (*known == pid)
			return;
	if (pid > 0 && readers->len < READER_LIMIT)
		g_array_append_val(readers, pid);
}

static void readers__add_all_of(GArray *readers, pid_t writer, int output_fd)
{
	g_autoptr(GArray) pids = NULL;
	struct statx output;

	if (!stat_descriptor(writer, output_fd, &output) ||
	    !(S_ISFIFO(output.stx_mode) || is_terminal(&output)))
		return;
	pids = proc__list("/proc");
	array_for_each (const pid_t, pid, pids) {
		g_autoptr(GArray) fds = proc__list("/proc/%d/fd", *pid);

		array_for_each (const pid_t, fd, fds)
			if (reads(*pid, *fd, &output))
				readers__add(readers, *pid);
	}
}

GArray *output_readers__find(int fd)
{
	GArray *readers = array__new(pid_t);
	struct ucred peer;

	readers__add(readers, getpid());
	if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }))
		readers__add(readers, peer.pid);
	for (size_t i = 0; i < readers->len; i++)
		readers__add_all_of(readers, g_array_index(readers, pid_t, i),
				    i ? STDOUT_FILENO : fd);
	return readers;
}
