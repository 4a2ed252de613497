/*
 * Hits added up in the kernel. Plain counts go to an array. With keys or durations, they go to a
 * table with an entry for each probe, keys and latency bucket.
 */
#pragma once

#include "util/bpf/frame.h"

/* What a program holds in its frame's entry. It is sent as it is if the table is full. */
struct ledger_entry {
	uint32_t mark; /* LEDGER_MARK, where a hit's packet has its probe */
	uint32_t unused;
	uint64_t duration_ns;
	/* The table's key: */
	uint32_t probe, bucket;
	uint8_t states[LEDGER_KEY_LIMIT];
	uint8_t keys[LEDGER_KEY_BYTES];
};

enum {
	LEDGER_MARK = -1
};

struct ledger;

/* @numbered, of struct probe, will hold some of @probes in the order of their TAG_PROBE. */
must_check struct error *ledger__new(const struct policy *policy, const struct probe *probes,
				     size_t count, const GArray *numbered, struct ledger **ret);
void ledger__free(struct ledger *ledger);
DEFINE_AUTOFREE(ledger)

/* False if the keys of the run's events do not fit one table, although each one's would. */
bool ledger__has_room(const struct ledger *ledger);
bool ledger__needs_table(const struct ledger *ledger, const struct event *event);

void ledger__emit_count(const struct ledger *ledger, const struct frame *frame);

/* Fills the frame's entry. In a paired event, REG_DURATION holds the call's. */
void ledger__emit_entry(const struct ledger *ledger, const struct site_code *site);
/* Adds it to the table, or goes to @full. */
void ledger__emit_add(const struct ledger *ledger, const struct frame *frame, struct label full);
/* The part of an entry that is in use. */
size_t ledger__entry_size(const struct ledger *ledger);

/* Passes on what has been added since the last call. */
must_check struct error *ledger__collect(struct ledger *ledger, struct sink *sink);
/* Passes on an entry that a program sent. */
must_check struct error *ledger__decode(const struct ledger *ledger, const void *raw, size_t size,
					struct sink *sink);
