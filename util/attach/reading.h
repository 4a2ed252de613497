/*
 * How a tracefs site gets its values. Each fetch is split into the leaves that tracefs can say,
 * which go in slots, and the rest is worked out from the record.
 */
#pragma once

#include "util/attach/slots.h"
#include "util/attach/way.h"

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

struct reading {
	struct probe probe;
	struct layout layout;
	const struct filling *fillings;
	size_t filling_count;
	const struct read_step **arguments; /* NULL for one that is unavailable */
	const struct read_step *frame, *thread, *fingerprint;
	size_t byte_count; /* of all its structs and arrays */
	size_t crowded_out; /* arguments that one tracefs line has no room for */
};

struct reading_options {
	bool is_silent; /* read nothing */
	bool has_symstr; /* the kernel knows that type */
	bool short_strings; /* fetch none that could overflow a record, but the kernel's */
};

const struct reading *reading__new(struct arena *arena, const struct probe *probe,
				   const struct reading_options *options);

/* A record of a stack. Its slots are known to lie within it. */
struct slot_record {
	const uint8_t *raw;
	size_t size;
	const uint16_t *offsets; /* of the first slot of each kind */
};

/* Fills in @hit's site, frame and thread, and its @values. @bytes has room for @byte_count. */
void reading__decode(const struct reading *reading, const struct slot_record *record,
		     struct value *values, uint8_t *bytes, struct hit *hit);
