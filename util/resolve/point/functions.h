/* From function names to the source locations where their calls begin, each call at exactly one. */
#pragma once

#include "util/resolve/core/resolver.h"

struct function_query {
	const struct point *point; /* its name and file count */
	/* Also the parts that the compiler split off, which hold lines but begin no call. */
	bool wants_parts;
	GArray *srclocs; /* the answer, of struct srcloc */
	/* Only out-of-line entries are wanted, and nothing about them, so no debug data is read. */
	bool symbols_suffice;
	bool wants_calls; /* wherever those of an inlined instance begin, and not its one entry */
	bool may_be_elsewhere; /* so it is no error if only unwanted inlined instances match */
	bool may_borrow; /* a call that has left no code is probed at its statement */
};

/* Answers all @queries, of struct function_query, together. For @only_unit, see debug.h. */
must_check struct error *functions__find(struct resolver *resolver, GArray *queries,
					 Dwarf_Die *only_unit);

/* The error for a @point that gave no srcloc, with the nearest names. */
error_result struct error *functions__not_found(struct resolver *resolver,
						const struct point *point);
