/* Reading what has no size to map: pipes, and the kernel's own files. */
#pragma once

#include "util/base/error.h"

/* Appends all that @fd still holds, unless that is over @limit bytes. Errors call it @name. */
must_check struct error *fd__read_all(int fd, const char *name, size_t limit, GString *out);
