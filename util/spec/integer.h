/* C's integer types, as a 64-bit Linux has them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct integer_type {
	uint32_t size; /* in bytes */
	bool is_signed;
};

/* Knows C's own names, <stdint.h>'s and the kernel's. A plain char counts as signed. */
bool integer_type__from_name(const char *name, struct integer_type *ret);
