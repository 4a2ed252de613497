/*
 * The close of a link takes its probes out, in their order, and then waits for grace periods, which
 * take longer than all the rest of a short run. So links are closed side by side, and those of
 * programs by a child that may outlive probe by that wait.
 */
#include "util/attach/link_release.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/bpf/offload.h"

enum {
	LOOK_INTERVAL_NS = 200 * 1000
};

static void *close_one(void *link)
{
	fd__close(link);
	return NULL;
}

static void close_all(GArray *links)
{
	g_autofree pthread_t *threads = g_new(pthread_t, links->len);
	size_t count = 0;

	for (guint i = 1; i < links->len; i++)
		count += !pthread_create(&threads[count], NULL, close_one,
					 &g_array_index(links, int, i));
	close_one(links->data);
	while (count)
		pthread_join(threads[--count], NULL);
}

/* While a link is on the site, the kernel puts its breakpoint in every new mapping of the file. */
static bool has_breakpoint(const struct probe *probe)
{
	autoclose int file = open(probe->event->target->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const uint64_t place = probe->site->place, within = place % getpagesize();
	uint8_t original, mapped, *page;
	bool differs;

	if (pread(file, &original, 1, place) != 1)
		return false;
	page = mmap(NULL, within + 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, place - within);
	if (page == MAP_FAILED)
		return false;
	/* A plain read would raise SIGBUS if the file has just been cut. */
	differs = process_vm_readv(getpid(), &(struct iovec){ &mapped, 1 }, 1,
				   &(struct iovec){ page + within, 1 }, 1, 0) == 1 &&
		  mapped != original;
	munmap(page, within + 1);
	return differs;
}

static uint64_t mount_of(const char *path)
{
	struct statx status;

	return statx(AT_FDCWD, path, 0, STATX_MNT_ID, &status) ? 0 : status.stx_mnt_id;
}

/*
 * A link keeps its file's mount busy to the end, which matters for any but the root. And a
 * container's first process may never reap an orphan.
 */
static bool may_outlive_probe(const GArray *last_probes)
{
	array_for_each (const struct probe, probe, last_probes)
		if (probe__in_kernel(probe) ||
		    mount_of(probe->event->target->path) != mount_of("/") || !has_breakpoint(probe))
			return false;
	return pid_namespace__is_initial();
}

/* The last to close a link does the work, so it waits until probe has closed its copies. */
G_GNUC_NORETURN static void close_in_child(GArray *links, int socket)
{
	g_autoptr(GArray) kept = g_array_append_val(g_array_copy(links), socket);
	int first = 0;
	char go;

	g_array_sort(kept, compare_u32);
	array_for_each (const int, fd, kept) {
		if (first < *fd)
			close_range(first, *fd - 1, 0);
		first = *fd + 1;
	}
	closefrom(first);
	if (!chdir("/") && read(socket, &go, 1) == 1)
		close_all(links);
	_exit(0);
}

static bool has_ended(int socket)
{
	return ppoll(&(struct pollfd){ socket, POLLIN, 0 }, 1,
		     &(struct timespec){ .tv_nsec = LOOK_INTERVAL_NS }, NULL) > 0;
}

static void hand_over(GArray *links, const GArray *last_probes)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return;
	if (!fork())
		close_in_child(links, ends[1]);
	close(ends[1]);
	g_array_set_size(links, 0);
	send(ends[0], "", 1, MSG_NOSIGNAL);
	/* Another tracer may keep a breakpoint there. */
	array_for_each (const struct probe, probe, last_probes)
		while (!has_ended(ends[0]) && has_breakpoint(probe))
			continue;
	close(ends[0]);
}

void links__release(GArray *links, const GArray *last_probes)
{
	if (links->len && may_outlive_probe(last_probes))
		hand_over(links, last_probes);
	else if (links->len)
		close_all(links);
	g_array_set_size(links, 0);
}
