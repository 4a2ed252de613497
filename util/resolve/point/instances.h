/*
 * The copies of the functions that one query names. Debug data and symbols each know some; what is
 * no beginning of a call is left out.
 */
#pragma once

#include "util/resolve/point/functions.h"

struct copies {
	struct resolver *resolver;
	struct function_query *query;
	bool is_glob;
	bool has_dwarf; /* the debug data had the name */
	GHashTable *seen; /* entries of the debug data, and addresses of out-of-line code */
	GArray *parts; /* of struct place */
	GArray *sequels; /* of struct place: copies that may go on with a call begun elsewhere */
	GArray *resolvers; /* of struct symbol: IFUNCs */
	GArray *forwarders; /* of uint64_t: entries that may only lead on to another copy */
	GArray *aliased; /* of Dwarf_Die: inlined functions that have the name as an alias */
};

struct copies *copies__new(struct resolver *resolver, struct function_query *query);
void copies__free(struct copies *copies);

/* Functions come first, so that a symbol adds only what they lack. */
void copies__add_function(struct copies *copies, struct function_match *match, bool is_alias);
void copies__add_symbol(struct copies *copies, const struct symbol *symbol);
/* Settles the query's places. */
must_check struct error *copies__finish(struct copies *copies);

/* Whether @name is that of a whole copy, made for some callers: f.isra.0, f.constprop.1. */
bool symbol__is_clone(const char *name);
