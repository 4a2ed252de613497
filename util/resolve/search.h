/* Where a function is looked for when its definition names no target and the kernel lacks it. */
#pragma once

#include "util/resolve/core/resolver.h"

/*
 * @points holds pointers to struct point, and @found a GArray of struct target_spec for each. That
 * gets the loaded modules that have a function of its name. The names live in @arena.
 */
void search__modules(struct target *kernel, const GPtrArray *points, struct arena *arena,
		     GPtrArray *found);

/* Appends a struct target_spec for each followed program or library that has @point's function. */
void search__traced_files(const struct point *point, const struct resolve_options *options,
			  GArray *found);

/*
 * The kernel comes first, and has many a common name. Returns a line that points to a followed
 * file with @spec's function too, or NULL. The caller frees it.
 */
char *search__describe_namesake(const struct spec *spec, const struct resolve_options *options);

/* The error for a function that is nowhere, which says where it was looked for. */
error_result struct error *search__not_found(struct resolver *kernel, const struct point *point);

/*
 * For a listing of @point that has failed: whether the implied @target lacks the function and a
 * loaded module has it. *@target then names that module, in @arena.
 */
bool search__retarget(struct targets *targets, const struct point *point,
		      const struct resolve_options *options, struct arena *arena,
		      struct target_spec *target);
