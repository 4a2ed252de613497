/* What /sys and uname say of the running kernel. The caller frees each string. */
#pragma once

#include <stdbool.h>

char *running__release(void);

/* Of a loaded module or, for NULL, of the kernel. In hex, or NULL if it cannot be read. */
char *running__build_id(const char *module);

bool running__has_module(const char *module);
