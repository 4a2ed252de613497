/*
 * The distinct pieces of code of many sites. Those whose code comes out the same share it, so the
 * verifier's work grows with the variety of the sites and not with their number.
 */
#pragma once

#include "util/bpf/frame.h"

struct shapes {
	struct tag_field field; /* where a tag says which is its site's */
	GPtrArray *pieces; /* of GBytes */
	GHashTable *indexes; /* from each of those */
};

void shapes__init(struct shapes *shapes, struct tag_field field);
void shapes__exit(struct shapes *shapes);

/* Takes the code that is in @draft, clears that, and sets the field in @tag. */
must_check struct error *shapes__add(struct shapes *shapes, struct code *draft, uint64_t *tag);

/* Runs the piece that REG_TAG names, and then goes on. */
void shapes__emit(const struct shapes *shapes, struct code *code);
