/* Pairs the starts of spans with their ends. */
#pragma once

#include "util/base/log.h"
#include "util/hit/hit.h"
#include "util/query/query.h"

struct spans_options {
	const struct query *query;
	const struct log *log;
	bool reports_open; /* pass on the spans that have not ended, in place of those that have */
	bool is_live;
};

/*
 * A sink that turns the hits of starts and ends into hits of their spans' events, and passes on all
 * others. Such a hit has the task and the stack of its start, which must be named by now.
 */
struct sink *spans_sink__new(const struct spans_options *options, struct sink *next);
