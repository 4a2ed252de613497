/*
 * What a program sends for a hit: a header, a byte with the value_state of each argument, a cell
 * for each one that the site can have, and then the strings, whose cells hold their sizes.
 */
#pragma once

#include "util/bpf/call_table.h"

struct packet_header {
	uint32_t probe;
	uint32_t size; /* of the whole packet */
	uint64_t ip; /* of a user site */
	uint64_t frame, thread, fingerprint;
};

enum {
	PACKET_LIMIT = 32000 /* a per-CPU allocation ends at 32 KiB */
};

/* The most that a site's packet can take, which may be past PACKET_LIMIT. */
size_t packet__capacity(const struct treatment *treatment);

/* Fills the packet at REG_PACKET. */
void packet__emit_fill(const struct site_code *site, const struct call_table *calls);

/* Fills in @hit, whose @values have room for all arguments. False if @raw is too short. */
bool packet__decode(const struct probe *probe, const void *raw, size_t size, struct hit *hit,
		    struct value *values);
