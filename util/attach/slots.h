/*
 * All sites of a tracefs event must have arguments of the same names and types. So a stack's
 * arguments are generic slots: each site fills as many of each kind as it needs, and pads the rest.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	SLOT_ARRAY_LIMIT = 64, /* the kernel's, on the elements of one argument */
};

/* In the order that they have in a record. */
enum slot_kind {
	SLOT_NUMBER, /* plus 0 to 3: a number of 1, 2, 4 or 8 bytes */
	SLOT_BYTES = SLOT_NUMBER + 4, /* plus 0 to 6: 1 to 7 bytes */
	SLOT_WORDS = SLOT_BYTES + 7, /* plus 0 to 63: 1 to 64 words of 8 bytes */
	/* The rest are strings to the kernel, and hold the length and place of their text. */
	SLOT_TEXTS = SLOT_WORDS + SLOT_ARRAY_LIMIT,
	/* These two tell whether a read faulted, and come before strings can use up the room. */
	SLOT_WITNESS = SLOT_TEXTS,
	SLOT_SYMBOL_WITNESS,
	SLOT_STRING,
	SLOT_USER_STRING,
	SLOT_SCOUT,
	SLOT_END, /* the task's name, so that every other string has one after it */
	SLOT_KINDS,
};

struct slot_ref {
	uint8_t kind, index;
};

/* What one site puts in a slot. */
struct filling {
	struct slot_ref slot;
	const char *text;
};

struct layout {
	bool in_kernel;
	uint8_t counts[SLOT_KINDS];
	size_t extra_text; /* the most by which a site's line is longer than one of padding */
};

size_t slot_kind__size(enum slot_kind kind);
/* Whether the kernel takes @text as a fetch for a slot of @kind. */
bool slot_kind__takes(enum slot_kind kind, const char *text);

/* Gives the one site of @layout another slot, which holds @text. */
struct slot_ref layout__add(struct layout *layout, enum slot_kind kind, const char *text);
/* The least layout that serves the sites of both. */
struct layout layout__merge(const struct layout *a, const struct layout *b);
/* Whether it is within the kernel's limits on arguments, data and the length of a line. */
bool layout__fits(const struct layout *layout);

/* The bytes that the slots before those of @kind take. SLOT_KINDS gives the size of all. */
size_t layout__offset(const struct layout *layout, enum slot_kind kind);

/* Appends " a0=%di:x64 a1=\0:x64" and so on, for a site with these @fillings. */
void layout__print(const struct layout *layout, const struct filling *fillings, size_t count,
		   GString *out);
