/* What the code of a whole process can do to a thread's stack, besides calling and returning. */
#pragma once

#include "util/resolve/code/body.h"

enum unwinding {
	UNWINDING_NONE = 1, /* all of the code is known, and none unwinds or switches a stack */
	UNWINDING_IN_CALLS, /* so a call of unknown code may */
	UNWINDING_IN_SIGNALS, /* handlers have a stack of their own, so any function may be left */
};

/* For the processes that map @resolver's binary. Those of a library may hold any code. */
enum unwinding unwinding__in_process(struct resolver *resolver);

/* Whether @body gives the stack pointer a value that may lie in another stack. */
bool body__switches_stacks(struct resolver *resolver, const struct body *body);

/* Whether @file is the C library, a part of it, or the loader. */
bool file__is_libc(const struct resolver *file);
