/* Searches the source files at hand for the calls of functions. */
#pragma once

#include "util/resolve/point/functions.h"
#include "util/resolve/point/written_calls.h"

struct calling_file {
	const char *path;
	const struct source *source;
	GArray *calls; /* of struct written_call */
};

struct source_call {
	const struct calling_file *file;
	const struct written_call *call;
	/* The Dwarf_Dies of that name in a unit with the file. NULL if only the text defines it. */
	const GArray *namesakes;
	bool may_be_dropped; /* it is an argument of what may be a macro */
};

struct source_callee {
	const struct function_query *query;
	const char *word; /* its name without scopes */
	GArray *calls; /* of struct source_call: all that may be of it */
};

/* Returns a struct source_callee for each of @queries that may borrow. @arena owns all. */
GPtrArray *source_callees__find(struct resolver *resolver, const GArray *queries,
				struct arena *arena);
