/* Reaching tracefs, and explaining why it cannot be reached. */
#pragma once

#include "util/base/error.h"

/* Gives an O_PATH descriptor of tracefs's top folder. */
must_check struct error *mount__find_tracefs(int *ret);

/* Mounts a file system nowhere, so that it ends with the descriptor. Returns -1 on failure. */
int mount__make_private(const char *type);

/* The error for a file of tracefs that gave @errnum when opened. */
error_result struct error *mount__explain(int errnum, const char *path);
