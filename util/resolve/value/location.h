/* Where an object is at one address, in terms of fetches. */
#pragma once

#include "util/resolve/core/resolver.h"

/* A srcloc, as seen by a probe at @site. */
struct eval_context {
	struct resolver *resolver;
	const struct srcloc *srcloc;
	uint64_t site;
	unsigned int nesting; /* of pointers that exist only in the debug data */
};

enum location_kind {
	LOCATION_VALUE, /* @fetch is the value itself, or is unavailable */
	LOCATION_MEMORY, /* @fetch is its address */
	LOCATION_PIECES, /* the first @bits are at @part, and the rest at @rest */
	LOCATION_POINTER, /* an optimised-out pointer to @bits into the object at @part */
};

struct location {
	enum location_kind kind;
	const struct fetch *fetch;
	bool user;
	uint64_t bits;
	const struct location *part, *rest;
};

const struct location *location__new(struct arena *arena, struct location location);
const struct location *location__value(struct arena *arena, const struct fetch *value);
const struct location *location__memory(struct arena *arena, const struct fetch *address,
					bool user);
/* @why completes the sentence "It is unavailable because ...". */
const struct location *location__nowhere(struct arena *arena, const char *why);
#define LOCATION_IN_VECTOR_REGISTER \
	"it is in a floating-point or vector register, which probes cannot read"
/* Puts @part, of @bits bits, in front of @rest, which may be NULL. */
const struct location *location__join(struct arena *arena, const struct location *part,
				      uint64_t bits, const struct location *rest);

/* The same object, but a read of it faults unless @condition is true. */
const struct location *location__guard(struct arena *arena, const struct location *location,
				       const struct fetch *condition);

/* Whether no piece of the object can be had. */
bool location__is_nowhere(const struct location *location);

/* Finds the one piece that holds @width bits from *@offset, and makes *@offset count from it. */
const struct location *location__narrow(const struct location *location, uint64_t *offset,
					uint64_t width);

/*
 * Reads up to 64 bits. The bits above @width in the result are arbitrary if @width is 8, 16 or 32,
 * unless @extend is set.
 */
const struct fetch *location__read(struct arena *arena, const struct location *location,
				   uint64_t offset, unsigned int width, bool is_signed,
				   bool extend);

/* Reads a pointer, or another word of the target's CPU. */
const struct fetch *location__read_word(const struct resolver *resolver,
					const struct location *location, uint64_t offset);

/* The run-time address of what the target has at @address. */
const struct fetch *eval_context__static(const struct eval_context *eval, uint64_t address);
/* The same for the symbol @name. It is unavailable unless there is exactly one. */
const struct fetch *eval_context__symbol(const struct eval_context *eval, const char *name);
/* Where the data @symbol is, which for a library's may be in the program. */
const struct location *eval_context__global(const struct eval_context *eval,
					    const struct symbol *symbol);
/* The same for a symbol that a binary reaches through its GOT. NULL for any other. */
const struct location *eval_context__imported(const struct eval_context *eval, const char *name);
/* The address of this CPU's copy of what lies at @offset in the kernel's per-CPU section. */
const struct fetch *eval_context__per_cpu(const struct eval_context *eval, uint64_t offset);
