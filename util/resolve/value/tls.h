/* Where a program's thread-local variables are, for the thread that hits a probe. */
#pragma once

#include "util/resolve/value/location.h"

/* The address of what lies @offset bytes into the target's own thread-local block. */
const struct fetch *tls__address(const struct eval_context *eval, uint64_t offset);
/* The address of the thread-local symbol @name, or NULL if there is none. @size may be NULL. */
const struct fetch *tls__symbol(const struct eval_context *eval, const char *name, uint64_t *size);
/* The address of errno, from a file that has no symbol for it. NULL if it has no known libc. */
const struct fetch *tls__errno(const struct eval_context *eval);
