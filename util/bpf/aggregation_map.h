/* The BPF maps in which programs add up hits by the query's keys, and the code that adds. */
#pragma once

#include "util/bpf/locals.h"

/* What a program holds in its frame's entry. It is sent as it is if the table is full. */
struct aggregation_entry {
	uint32_t mark; /* AGGREGATION_MARK, where a hit's record has its probe */
	uint32_t unused;
	uint64_t value; /* the query's */
	/* The table's key: */
	uint32_t probe; /* its COOKIE_PROBE, and on old kernels the CPU above that */
	uint32_t bucket; /* from the lowest bit: the value's sign, its bucket, and the generation */
	uint8_t states[AGGREGATION_KEY_LIMIT];
	uint8_t keys[AGGREGATION_KEY_BYTES];
};

enum {
	AGGREGATION_MARK = -1
};

struct aggregation_map;

/*
 * @query must pass query__fits_map(). @numbered, of struct probe, will hold some of @probes in the
 * order of their COOKIE_PROBE.
 */
must_check struct error *aggregation_map__new(const struct query *query,
					      const struct task_sampler *task_sampler,
					      const struct probe *probes, size_t count,
					      const GArray *numbered, struct aggregation_map **ret);
void aggregation_map__free(struct aggregation_map *map);
DEFINE_AUTOFREE(aggregation_map)

bool aggregation_map__needs_table(const struct aggregation_map *map, const struct event *event);

void aggregation_map__emit_count(const struct aggregation_map *map, const struct locals *locals);

/* Fills the frame's entry. In a paired event, REG_DURATION holds the call's. */
void aggregation_map__emit_entry(const struct aggregation_map *map, const struct site_code *site);
/* Adds it to the table, or goes to @full. */
void aggregation_map__emit_add(const struct aggregation_map *map, const struct locals *locals,
			       struct label full);
/* The part of an entry that is in use. */
size_t aggregation_map__entry_size(const struct aggregation_map *map);

/* Passes on what has been added since the last call. */
must_check struct error *aggregation_map__collect(struct aggregation_map *map, struct sink *sink);
/* Passes on an entry that a program sent. */
must_check struct error *aggregation_map__decode(const struct aggregation_map *map, const void *raw,
						 size_t size, struct sink *sink);
