/* A call stack with names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JIT_OBJECT "[jit]"

struct frame {
	const char *function; /* demangled, or NULL if no symbol covers the address */
	const char *object; /* a file's path, or "[kernel]", "[ext4]", "[bpf]" and the like */
	const char *file; /* NULL if unknown */
	unsigned int line;
	bool is_inlined; /* into the frame after it */
	bool in_kernel;
	bool is_provisional; /* a JIT's, which gets its name in place if the JIT tells it later */
	uint64_t address; /* in a file, the offset; anywhere else, the address at run time */
	uint64_t offset; /* of @address, in the function's symbol */
};

/* The innermost frame is first. */
struct stack {
	const struct frame *const *frames;
	size_t count;
	/* Of each frame at run time, or 0. NULL in a replay of --record. */
	const uint64_t *addresses;
};
