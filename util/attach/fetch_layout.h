/* Which tracefs arguments ("slots") a site needs, and how its values are decoded from them. */
#pragma once

#include "util/bpf/offload.h"
#include "util/hit/hit.h"

enum {
	SLOT_KINDS = 80 /* the types that a slot can have */
};

/* The arguments of a tracefs event. A site fills as many of each kind as it needs. */
struct slot_set {
	bool in_kernel;
	uint8_t counts[SLOT_KINDS];
	size_t extra_text; /* the most by which a site's line is longer than one of padding */
	uint16_t offsets[SLOT_KINDS]; /* in a record, of the first of each kind; once placed */
};

/* The least set that serves the sites of both. */
struct slot_set slot_set__merge(const struct slot_set *a, const struct slot_set *b);
/* Whether it is within the kernel's limits on arguments, data and the length of a line. */
bool slot_set__fits(const struct slot_set *slots);
/* The bytes that it takes in a record, without the text of strings. */
size_t slot_set__size(const struct slot_set *slots);
/* Sets the offsets, for records in which the slots end at @end. Returns where they begin. */
size_t slot_set__place(struct slot_set *slots, size_t end);

struct fetch_layout {
	struct probe probe;
	struct slot_set slots;
	size_t dropped_count; /* values that one tracefs line has no room for */

	/* Private: */
	const struct slot_text *texts;
	size_t text_count;
	const struct slot_fetch **arguments; /* NULL for one that is unavailable */
	const struct slot_fetch *guard, *frame, *thread, *fingerprint;
	struct value *values; /* of the latest hit */
	uint8_t *bytes; /* of its structs and arrays */
};

struct fetch_layout_options {
	bool is_silent; /* fetch nothing */
	bool short_strings; /* fetch no string of a program's that could overflow a record */
	bool pages_in; /* though silent, touch the memory that BPF will read */
};

const struct fetch_layout *fetch_layout__new(struct arena *arena, const struct probe *probe,
					     const struct fetch_layout_options *options);

/* Appends " a0=%di:x64 a1=\0:x64" and so on: the site's arguments in an event with @slots. */
void fetch_layout__print(const struct fetch_layout *layout, const struct slot_set *slots,
			 GString *out);

/*
 * Fills in the event, site, frame, thread and values of @hit, which comes with its ip. The @size
 * bytes at @raw must hold all the placed @slots. The values last until the site's next hit. False
 * if its guard fails.
 */
bool fetch_layout__decode(const struct fetch_layout *layout, const struct slot_set *slots,
			  const void *raw, size_t size, struct hit *hit);
