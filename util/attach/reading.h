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
	/* In the kernel: 8 bytes of the memory, as the name of a symbol. */
	WITNESS_SYMBOL,
	/* In a program: the string at the value's last byte, which is mostly 0 and so ends it. */
	WITNESS_TAIL,
	/*
	 * Where that string may be long: one that 8 bytes of the memory point to, moved far off.
	 * Newer kernels leave its slot untouched if the pointer cannot be read; Linux 6.1 cannot
	 * tell.
	 */
	WITNESS_POINTER,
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
};

struct reading {
	struct probe probe;
	struct layout layout;
	const struct filling *fillings;
	size_t filling_count;
	const struct read_step **arguments; /* NULL for one that is unavailable */
	const struct read_step *frame, *thread;
	size_t byte_count; /* of all its structs and arrays */
	size_t crowded_out; /* arguments that one tracefs line has no room for */
};

struct reading_options {
	bool is_silent; /* read nothing */
	bool has_symstr; /* the kernel knows that type */
	bool short_user_strings; /* keep a program's strings to a length that cannot overflow */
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
