/* The table behind --count and --latency. A row is found by its event and its keys' values. */
#pragma once

#include "util/hit/aggregate.h"
#include "util/report/report.h"

struct row {
	const struct event *event;
	/*
	 * As the report shows them. In text, a tab ends each key, and a stack's lines come last. In
	 * JSON they are whole members, and in folded stacks the line without its count.
	 */
	const char *keys;
	const char *identity; /* the values of the keys, as bytes */
	size_t identity_size;
	uint64_t count;
	struct distribution *distribution; /* if the table keeps them and the calls were timed */
};

struct tally;

/* @options must outlive the result. */
struct tally *tally__new(const struct report_options *options, bool with_latency);
void tally__free(struct tally *tally);

/* Each returns false if the table is full. */
bool tally__add_hit(struct tally *tally, const struct hit *hit);
bool tally__add_totals(struct tally *tally, const struct totals *totals);

/* Returns the rows for the caller to unref: the longest total time first, then the most hits. */
GPtrArray *tally__rows(const struct tally *tally);
bool tally__has_event(const struct tally *tally, const struct event *event);
