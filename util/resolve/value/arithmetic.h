/* The operators of DWARF's stack machine, built from the few that a fetch has. */
#pragma once

#include "util/plan/fetch.h"

/* A number on the stack. A narrow one is kept extended to 64 bits. */
struct term {
	const struct fetch *fetch;
	unsigned int width; /* in bits; 0 for the untyped word */
	bool is_signed;
};

/* Gives @fetch the type of @like. */
struct term term__as(struct arena *arena, const struct fetch *fetch, struct term like);

/* Each returns NULL if @op is not an operator with that many operands. */
const struct fetch *arithmetic__unary(struct arena *arena, unsigned int op, struct term a);
const struct fetch *arithmetic__binary(struct arena *arena, unsigned int op, struct term a,
				       struct term b);

const struct fetch *arithmetic__select(struct arena *arena, const struct fetch *test,
				       const struct fetch *if_set, const struct fetch *if_zero);
