/* Points that name source lines: FILE:LINE, FUNC:LINE and lazy patterns. */
#pragma once

#include "util/resolve/point/statements.h"

/* A range of one source file, in one unit. */
struct source_range {
	Dwarf_Die die; /* the unit, or an instance of the function */
	struct statement_filter filter;
	unsigned int top; /* the function's declaration, or 0 for a whole file */
	const char *function;
	/*
	 * Of a whole file: its rows, as in struct row_request. They spare reading the unit.
	 */
	GArray *rows;
	GPtrArray *paths;
	unsigned int reach; /* the unit is read for a line if one of @rows is so near */
	bool was_read; /* by libdw, which may yet find the table damaged */
};

/* Fails if the line table of one of @instances is damaged, and so would seem to have no lines. */
must_check struct error *instances__check_lines(const struct resolver *resolver,
						const GArray *instances);

/*
 * Each returns an array of struct source_range, for the caller to release. @instances are struct
 * srcloc.
 */
GArray *source_ranges__of_functions(struct resolver *resolver, const GArray *instances);
must_check struct error *source_ranges__of_file(struct resolver *resolver, const char *suffix,
						GArray **ret);

/* Appends the number of each line that has a statement, and returns the file's path or NULL. */
const char *source_range__list_lines(struct resolver *resolver, struct source_range *source_range,
				     GArray *lines);

/* Sorts line numbers, and drops those that repeat. */
void lines__sort(GArray *lines);
/* Returns the few @lines nearest to @line, each as "PREFIX:N" counted from @top. Free it. */
char *lines__name_nearest(GArray *lines, unsigned int line, const char *prefix, unsigned int top);

/*
 * Appends the srclocs of @point's line or pattern within @source_ranges. With @may_borrow, a line
 * that has no code may get those of another.
 */
must_check struct error *lines__find_srclocs(struct resolver *resolver, const struct point *point,
					     GArray *source_ranges, bool may_borrow,
					     GArray *srclocs);
/* The same for one @line of a file, which may borrow, and with no error if it has none. */
void source_ranges__find_line(struct resolver *resolver, GArray *source_ranges, unsigned int line,
			      GArray *srclocs);
