/* Scans a unit's DIEs for functions. */
#pragma once

#include "util/target/fastpath/abbrevs.h"
#include "util/target/fastpath/prefilter.h"

struct function_entry {
	struct unit *unit;
	const uint8_t *entry;
	const uint8_t *origin; /* the entry that it takes its names from, or NULL */
	const uint8_t *host; /* the subprogram that holds it; NULL if it has no code */
	bool is_wanted; /* a name of its own matches */
	bool is_inlined;
	bool was_sought; /* other units were searched for references to it */
};

struct skimmer {
	const struct debug_info *info;
	const struct dwarf_file *file;
	const struct name_set *names;
	const struct sieve *sieve; /* or NULL */
	struct abbrevs abbrevs; /* starts out zeroed; the caller ends it */
};

/*
 * Appends a struct function_entry for each that is wanted or has an origin. Returns false if the
 * unit has something that only libdw can read or judge.
 */
bool skimmer__read_unit(struct skimmer *skimmer, struct unit *unit, GArray *entries);
