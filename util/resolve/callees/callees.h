/* The functions that some functions call, and those that these call in turn, for --depth. */
#pragma once

#include "util/resolve/code/imports.h"

struct callee_entry {
	struct target *target;
	uint64_t address;
	const char *name;
};

/*
 * Appends a struct callee_entry for each function up to resolve_options.callee_depth calls below
 * @roots, which are struct code_address and are left out. The names live in @arena.
 */
must_check struct error *callees__find(struct targets *targets, const GArray *roots,
				       struct arena *arena, GArray *callees);
