/* What /proc, /sys and uname say of the running kernel. The caller frees each string. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

char *running__release(void);

/* Of a loaded module or, for NULL, of the kernel. In hex, or NULL if it cannot be read. */
char *running__build_id(const char *module);

bool running__has_module(const char *module);

struct loaded_module {
	char name[64];
	uint64_t address; /* 0 if hidden */
	uint64_t size;
};

/* Returns a struct loaded_module for each line of /proc/modules. */
GArray *running__modules(void);
