#include "util/base/fd_store.h"

#include <glib.h>
#include <string.h>
#include <sys/socket.h>

#include "util/base/scope.h"

enum {
	BATCH_SIZE = FD_STORE_BATCH * sizeof(int),
	QUEUE_SIZE = 4 << 20, /* a message counts as about a kilobyte */
};

struct fd_store {
	int ends[2];
};

struct fd_store *fd_store__new(void)
{
	struct fd_store *store = g_new(struct fd_store, 1);

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, store->ends))
		*store = (struct fd_store){ { -1, -1 } };
	else
		setsockopt(store->ends[0], SOL_SOCKET, SO_SNDBUF, &(int){ QUEUE_SIZE },
			   sizeof(int));
	return store;
}

void fd_store__free(struct fd_store *store)
{
	if (!store)
		return;
	fd__close(&store->ends[0]);
	fd__close(&store->ends[1]);
	g_free(store);
}

bool fd_store__take(struct fd_store *store, const int fds[FD_STORE_BATCH])
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(BATCH_SIZE)];
	} control = { { CMSG_LEN(BATCH_SIZE), SOL_SOCKET, SCM_RIGHTS } };
	const struct msghdr message = { .msg_control = &control,
					.msg_controllen = sizeof(control) };

	memcpy(CMSG_DATA(&control.header), fds, BATCH_SIZE);
	if (sendmsg(store->ends[0], &message, MSG_NOSIGNAL) < 0)
		return false;
	for (size_t i = 0; i < FD_STORE_BATCH; i++)
		close(fds[i]);
	return true;
}
