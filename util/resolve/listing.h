/* What can be probed: the variables at a point, and the lines of a function or a file. */
#pragma once

#include "util/resolve/resolve.h"

enum availability {
	AVAILABLE,
	AVAILABLE_LIVE, /* it has to be computed, which a kept event cannot do */
	UNAVAILABLE,
};

struct listed_variable {
	const char *name, *type;
	bool is_global;
	enum availability availability;
	const char *reason; /* completes "It is unavailable because ..." */
	const char *ranges; /* "work+[0-14,14-28]": where the debug data has it, or NULL */
};

struct listed_site {
	const char *point; /* "work+14" */
	const struct listed_variable *variables;
	size_t variable_count;
};

/*
 * Appends to @answers, for each of @specs, a GArray of struct listed_site. All of them are looked
 * up in the first one's target. The strings live in @arena.
 */
must_check struct error *resolve__list_variables(struct targets *targets, const struct spec *specs,
						 size_t spec_count,
						 const struct resolve_options *options,
						 bool with_globals, struct arena *arena,
						 GPtrArray *answers);

struct listed_line {
	unsigned int number;
	bool takes_probe;
	const char *text; /* as it is in the file, without its line feed */
	size_t length;
};

struct listing {
	const char *function; /* or NULL */
	const char *path;
	unsigned int top; /* the line that numbers count from: the function's declaration, or 0 */
	const struct listed_line *lines;
	size_t line_count;
};

/* The result lives in @arena. */
must_check struct error *resolve__list_lines(struct target *target, const struct line_range *range,
					     const struct resolve_options *options,
					     struct arena *arena, struct listing *ret);
