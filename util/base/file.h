/* Reading and comparing files. */
#pragma once

#include <sys/types.h>

#include "util/base/error.h"

/*
 * Appends all that @fd still holds, unless that is over @limit bytes. It is for what has no size to
 * map: pipes, and the kernel's own files. Errors call it @name.
 */
must_check struct error *fd__read_all(int fd, const char *name, size_t limit, GString *out);

bool path__is_same_file(const char *a, const char *b);
const char *program__own_path(void);
/* Whether @path is this program or one of its libraries. */
bool path__is_loaded(const char *path);
/* Whether the process @pid is known to be in another mount namespace. */
bool process__has_other_mounts(pid_t pid);

/* Closes the file of @fd but keeps the number, as /dev/null, for threads that may be using it. */
void fd__revoke(int fd);
