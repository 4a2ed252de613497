/*
 * The distinct pieces of code of many sites. Those whose code comes out the same share it, so the
 * verifier's work grows with the variety of the sites and not with their number.
 */
#pragma once

#include "util/bpf/locals.h"

struct cases {
	struct cookie_field field; /* where a cookie says which is its site's */
	GPtrArray *pieces; /* of GBytes */
	GHashTable *indexes; /* from each of those */
};

void cases__init(struct cases *cases, struct cookie_field field);
void cases__exit(struct cases *cases);

/* Takes the code that is in @case_code, clears that, and sets the field in @cookie. */
must_check struct error *cases__add(struct cases *cases, struct code *case_code, uint64_t *cookie);

/* Runs the piece that REG_COOKIE names, and then goes on. */
void cases__emit(const struct cases *cases, struct code *code);
