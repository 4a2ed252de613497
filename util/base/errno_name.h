/* Error numbers by name, those that never leave the kernel included. */
#pragma once

enum {
	ERRNO_LIMIT = 4095
};

/* Returns NULL for a number without a name. */
const char *errno__name(int number);
/* Returns 0 for an unknown name. */
int errno__from_name(const char *name);
