/*
 * The one aggregate: for each event and each combination of the query's keys, a count of the hits
 * and the distribution of the query's value. --count has no value, and --latency has `duration`.
 */
#pragma once

#include "util/hit/distribution.h"
#include "util/hit/hit.h"
#include "util/query/query.h"

/*
 * Hits that the kernel added up. Totals are deltas: each adds to what came before for its event and
 * keys, hits included. Only min and max may cover earlier hits too.
 */
struct totals {
	const struct event *event;
	const struct value *keys; /* one for each of the query's */
	uint64_t count; /* of hits, or of completed calls; 0 adds nothing */
	const struct distribution *distribution; /* of one bucket; NULL if the event has no value */
};

struct aggregation_row {
	const struct event *event;
	const char *label; /* its keys, as the report shows them */
	const char *identity; /* its keys, as bytes */
	size_t identity_size;
	uint64_t count;
	struct distribution *distribution; /* NULL if the event has no value */
};

/* Stacks, structs and arrays are equal keys if they look the same, which only a report knows. */
struct key_printer {
	void (*print_value)(const struct value *value, const struct type *type, GString *out);
	void (*print_stack)(const void *context, const struct stack *stack, GString *out);
	/* Makes a new row's label. @stack is NULL unless it is a key. */
	void (*print_label)(const void *context, const struct event *event,
			    const struct value *keys, const struct stack *stack, GString *out);
	const void *context;
};

struct aggregation;

struct aggregation *aggregation__new(const struct query *query, const struct key_printer *printer);
void aggregation__free(struct aggregation *table);

/* For a return whose call was not seen, and which so has no duration. */
#define LOST_ENTRY "missed entry"
#define LOST_VALUE "the value could not be read"

/* Each returns NULL, or the reason for sink__lost() why it could not add. */
const char *aggregation__add_hit(struct aggregation *table, const struct hit *hit);
const char *aggregation__add_totals(struct aggregation *table, const struct totals *totals);

/* After the last hit: labels and merges rows by the names that provisional frames have got. */
void aggregation__settle(struct aggregation *table);

/* Returns the rows for the caller to unref: the largest sum first, then the most hits. */
GPtrArray *aggregation__list(const struct aggregation *table);
bool aggregation__has_event(const struct aggregation *table, const struct event *event);
bool aggregation__is_empty(const struct aggregation *table);
