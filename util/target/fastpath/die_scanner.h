/* Scans a unit's DIEs for functions. */
#pragma once

#include "util/target/fastpath/abbrevs.h"
#include "util/target/fastpath/prefilter.h"

struct function_entry {
	struct unit *unit;
	const uint8_t *entry;
	const uint8_t *origin; /* the entry that it takes its names from, or NULL */
	const uint8_t *subprogram; /* the subprogram that holds it; NULL if it has no code */
	bool is_wanted; /* a name of its own matches */
	bool is_inlined;
	bool was_sought; /* other units were searched for references to it */
};

struct die_scanner {
	const struct debug_info *info;
	const struct dwarf_file *file;
	const struct name_set *names;
	const struct prefilter *prefilter; /* or NULL */
	bool has_far_origins; /* then a declaration may name another unit's code */
	struct abbrevs abbrevs; /* starts out zeroed; the caller ends it */
};

/*
 * Appends a struct function_entry for each that is wanted or has an origin. Returns false if the
 * unit has something that only libdw can read or judge.
 */
bool die_scanner__read_unit(struct die_scanner *scanner, struct unit *unit, GArray *entries);
