/*
 * Who calls a function, from a scan of the code and the data of its file and of those that import
 * it.
 */
#pragma once

#include "util/resolve/code/imports.h"

/*
 * Appends a struct code_address for each instruction at which a caller of @body resumes, whether it
 * calls that or a function that jumps to it. Returns whether there can be no other caller. It looks
 * beyond @resolver's file only if resolve_options.traced_files allows. If the address of such
 * a function is taken, all calls through pointers in the file count, unless that makes more than
 * @indirect_limit.
 */
bool callers__find_resumes(struct resolver *resolver, const struct body *body,
			   size_t indirect_limit, GArray *resumes);

/*
 * Whether a neighbour jumps into the middle of @body, as hand-written functions do to share code.
 */
bool callers__enter_midway(struct resolver *resolver, const struct body *body);
