/*
 * The statements of a source file: which line starts where, and in which instance of which
 * function.
 */
#pragma once

#include "util/resolve/core/resolver.h"

struct statement {
	struct srcloc srcloc;
	const char *file;
	unsigned int column;
	bool is_statement; /* by its row, and not just code of the line */
};

struct statement_filter {
	const char *suffix; /* of the file's path, as a user gave it; or NULL, and then */
	const char *path; /* the file as the debug data names it */
	unsigned int first, last; /* lines */
	GHashTable *instances; /* if not NULL, only statements of the functions at these entries, */
	GArray *subprograms; /* which lie in these Dwarf_Dies */
	bool skips_calls; /* the lines that only an inlined instance names, which are slow to find
			   */
};

/* Appends a struct statement for each one in the unit of @die, by address. */
void statements__list(struct resolver *resolver, Dwarf_Die *die,
		      const struct statement_filter *filter, GArray *statements);

/* Appends the srclocs of @statements, so that one run through a line passes exactly one. */
void statements__choose_srclocs(struct resolver *resolver, GArray *statements, GArray *srclocs);
