/*
 * The kernel calls most of what --depth finds from elsewhere too, and those hits would swamp the
 * rings. So programs count the named functions that each thread is in, and drop a callee's hit at
 * 0. It may let too many through: the pairing has the last word.
 */
#pragma once

#include "util/bpf/load.h"
#include "util/bpf/offload.h"

struct graph_filter {
	struct shared_memory memory;
};

must_check struct error *graph_filter__init(struct graph_filter *filter);
void graph_filter__exit(struct graph_filter *filter);

/* Until then it drops nothing. Each named function must have got a program. */
void graph_filter__enable(struct graph_filter *filter);

/* Does what a site with @role has to, and goes to @outside with a hit to drop. */
void graph_filter__emit(const struct graph_filter *filter, enum graph_role role, struct code *code,
			struct label outside);
