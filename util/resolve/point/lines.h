/* Points that name source lines: FILE:LINE, FUNC:LINE and lazy patterns. */
#pragma once

#include "util/resolve/point/statements.h"

/* A stretch of one source file, in one unit. */
struct stretch {
	Dwarf_Die die; /* the unit, or a copy of the function */
	struct statement_filter filter;
	unsigned int top; /* the function's declaration, or 0 for a whole file */
	const char *function;
	/* Of a whole file: its statements, as in struct row_request. They spare reading the unit.
	 */
	GArray *rows;
	GPtrArray *paths;
	bool was_read; /* by libdw, which may yet find the table damaged */
};

/* Fails if the line table of one of @copies is damaged, and so would seem to have no lines. */
must_check struct error *copies__check_lines(const struct resolver *resolver, const GArray *copies);

/* Each returns an array of struct stretch, for the caller to release. @copies are struct place. */
GArray *stretches__of_functions(struct resolver *resolver, const GArray *copies);
must_check struct error *stretches__of_file(struct resolver *resolver, const char *suffix,
					    GArray **ret);

/* Appends the number of each line that has a statement, and returns the file's path or NULL. */
const char *stretch__list_lines(struct resolver *resolver, struct stretch *stretch, GArray *lines);

/* Sorts line numbers, and drops those that repeat. */
void lines__sort(GArray *lines);
/* Returns the few @lines nearest to @line, each as "PREFIX:N" counted from @top. Free it. */
char *lines__name_nearest(GArray *lines, unsigned int line, const char *prefix, unsigned int top);

/* Appends the places of @point's line or pattern within @stretches. */
must_check struct error *lines__find_places(struct resolver *resolver, const struct point *point,
					    GArray *stretches, GArray *places);
