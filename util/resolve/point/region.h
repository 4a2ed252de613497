/* The code of one inlined call, or of one line in one instance, and where its runs begin. */
#pragma once

#include "util/resolve/point/line_map.h"

struct region_request {
	struct srcloc
		model; /* the instance's entry, whose line is 0, or any statement of the line */
	const GArray *markers; /* of struct srcloc: where optimising gcc says that a run begins */
	/* Of a call: the Dwarf_Die of its function's other instances in the subprogram. */
	const GArray *siblings;
	struct line_map *line_map; /* of a line, unless it is literal */
	/* The code follows the source, with a marker wherever the line begins or goes on. */
	bool is_literal;
};

/* Appends srclocs of which each run passes one, with a doubt wherever that is not certain. */
void region__choose_srclocs(struct resolver *resolver, const struct region_request *request,
			    GArray *srclocs);

/*
 * Sorts them, and settles those that meet. An event has one probe at an address, so a second run
 * that begins there moves on.
 */
void srclocs__separate(struct resolver *resolver, GArray *srclocs);

/* How much code one definition may have decoded, so that many copies stay quick. */
struct budget {
	GHashTable *subprograms;
	int64_t bytes_left;
};

struct budget budget__new(const struct resolver *resolver);
void budget__exit(struct budget *budget);
#define auto_budget __attribute__((cleanup(budget__exit))) struct budget
/* Each subprogram is paid for once. */
void budget__charge(struct budget *budget, Dwarf_Die *subprogram);
