/* Which tracefs arguments a site needs, and how its values are decoded from them. */
#pragma once

#include "util/attach/way.h"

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

struct slot_set {
	bool in_kernel;
	uint8_t counts[SLOT_KINDS];
	size_t extra_text; /* the most by which a site's line is longer than one of padding */
};

size_t slot_kind__size(enum slot_kind kind);
/* Whether the kernel takes @text as a fetch for a slot of @kind. */
bool slot_kind__takes(enum slot_kind kind, const char *text);

/* Gives the one site of @slots another slot, which holds @text. */
struct slot_ref slot_set__add(struct slot_set *slots, enum slot_kind kind, const char *text);
/* The least slots that serves the sites of both. */
struct slot_set slot_set__merge(const struct slot_set *a, const struct slot_set *b);
/* Whether it is within the kernel's limits on arguments, data and the length of a line. */
bool slot_set__fits(const struct slot_set *slots);

/* The bytes that the slots before those of @kind take. SLOT_KINDS gives the size of all. */
size_t slot_set__offset(const struct slot_set *slots, enum slot_kind kind);

/* Appends " a0=%di:x64 a1=\0:x64" and so on, for a site with these @fillings. */
void slot_set__print(const struct slot_set *slots, const struct filling *fillings, size_t count,
		     GString *out);

enum step_op {
	READ_NUMBER, /* from @slot */
	READ_CONSTANT, /* @number */
	READ_FROM_SITE, /* the site's run-time address plus @number */
	READ_APPLY, /* fetch__apply() */
	READ_BYTES, /* @slot, and then the slots down the @right; the first has the witnesses */
	READ_PIECES, /* as the fetch */
	/*
	 * From @slot if @is_whole, or else from the bytes at @left. @right, if there is one, is its
	 * pointer in a program and its first byte in the kernel.
	 */
	READ_STRING,
	READ_TEXT, /* as the fetch */
};

/*
 * tracefs does not say that the read of a number failed: the slot holds 0, or what an earlier
 * record left there. But it does for a string, so a string fetched beside it is the witness.
 */
enum witness {
	WITNESS_NONE,
	/* The string at the value's last byte, which is mostly 0 and so ends it. */
	WITNESS_TAIL,
	/*
	 * The other two are short whatever the memory holds, and are made from 8 bytes of it. If
	 * those cannot be read, some kernels leave the slot untouched. Others, such as Linux 6.1,
	 * go on with zeros, and only the step's @scout tells that from zeros that are there.
	 */
	WITNESS_SYMBOL, /* in the kernel: the name of the symbol at that address */
	WITNESS_POINTER, /* the string at that address, moved far off */
};

struct read_step {
	enum step_op op;
	const struct fetch *fetch;
	const struct read_step *left, *right;
	uint64_t number;
	struct slot_ref slot;
	bool is_whole;
	enum witness witness;
	const struct read_step *base; /* the address, less the offset; with a witness, or NULL */
	uint8_t witness_count;
	struct slot_ref witnesses[2];
	/* NULL, or one byte at or near the address, with a WITNESS_TAIL. Neighbours share one. */
	const struct read_step *scout;
};

struct fetch_layout {
	struct probe probe;
	struct slot_set slots;
	const struct filling *fillings;
	size_t filling_count;
	const struct read_step **arguments; /* NULL for one that is unavailable */
	const struct read_step *frame, *thread, *fingerprint;
	size_t byte_count; /* of all its structs and arrays */
	size_t dropped_count; /* arguments that one tracefs line has no room for */
};

struct fetch_layout_options {
	bool is_silent; /* read nothing */
	bool has_symstr; /* the kernel knows that type */
	bool short_strings; /* fetch none that could overflow a record, but the kernel's */
};

const struct fetch_layout *fetch_layout__new(struct arena *arena, const struct probe *probe,
					     const struct fetch_layout_options *options);

/* A record of a stack. Its slots are known to lie within it. */
struct slot_record {
	const uint8_t *raw;
	size_t size;
	const uint16_t *offsets; /* of the first slot of each kind */
};

/* Fills in @hit's site, frame and thread, and its @values. @bytes has room for @byte_count. */
void fetch_layout__decode(const struct fetch_layout *layout, const struct slot_record *record,
			  struct value *values, uint8_t *bytes, struct hit *hit);
