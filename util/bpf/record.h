/*
 * What a program sends for a hit: a header, a byte with the value_state of each argument, a cell
 * for each one that the site can have, and then the strings, whose cells hold their sizes.
 */
#pragma once

#include "util/bpf/call_table.h"

struct record_header {
	uint32_t probe;
	uint32_t size; /* of the whole record */
	uint64_t ip; /* of a user site */
	uint64_t frame, thread, fingerprint, saved_hash;
};

enum {
	RECORD_LIMIT = 32000 /* a per-CPU allocation ends at 32 KiB */
};

/* The most that a site's record can take, which may be past RECORD_LIMIT. */
size_t record__capacity(const struct offload *offload);

/* Fills the record at REG_RECORD. */
void record__emit_fill(const struct site_code *site, const struct call_table *calls);

bool record__reads_memory(const struct offload *offload);
/* For a program that may sleep: brings in the pages that the filling will read. */
void record__emit_page_in(const struct site_code *site, const struct call_table *calls);

/* Fills in @hit, whose @values have room for all arguments. False if @raw is too short. */
bool record__decode(const struct probe *probe, const void *raw, size_t size, struct hit *hit,
		    struct value *values);
