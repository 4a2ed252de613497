/*
 * Keeps files open without descriptors, as messages on a socket that nobody reads. With
 * CAP_SYS_ADMIN or CAP_SYS_RESOURCE, the limit on open files does not apply to them.
 */
#pragma once

#include <stdbool.h>

enum {
	FD_STORE_BATCH = 64
};

struct fd_store *fd_store__new(void);
/* Closes the files. */
void fd_store__free(struct fd_store *store);

/* Closes @fds, and keeps their files. If the kernel refuses, it leaves them and returns false. */
bool fd_store__take(struct fd_store *store, const int fds[FD_STORE_BATCH]);
