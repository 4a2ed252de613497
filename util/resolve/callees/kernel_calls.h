/* What the functions of the running kernel and its modules call, directly and through pointers. */
#pragma once

#include "arch/arch.h"
#include "util/base/arena.h"
#include "util/base/error.h"

struct kernel_function {
	uint64_t address; /* at run time */
	const char *name;
	const char *module; /* or NULL */
};

struct kernel_calls;

/* @arena owns the result, and the functions that it gives. */
must_check struct error *kernel_calls__open(struct arena *arena, const struct arch *arch,
					    struct kernel_calls **ret);

/* The function that starts at @address, or NULL. */
const struct kernel_function *kernel_calls__function(const struct kernel_calls *calls,
						     uint64_t address);

/*
 * Appends each function that @caller may call or jump to. Returns the number of its calls through
 * pointers of which nothing is known.
 */
size_t kernel_calls__list(struct kernel_calls *calls, const struct kernel_function *caller,
			  GPtrArray *callees);
