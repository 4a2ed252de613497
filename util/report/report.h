/* The sinks at the end of a chain, which turn hits into text or JSON Lines. */
#pragma once

#include "util/base/log.h"
#include "util/hit/hit.h"
#include "util/plan/coverage.h"
#include "util/query/query.h"
#include "util/report/output.h"

struct symbolizer;

/* A report takes over @output. The rest must outlive it. */
struct report_options {
	struct output *output;
	const struct plan *plan;
	const struct event_coverage *coverage;
	const struct query *query;
	struct symbolizer *symbolizer;
	const struct log *log;
	bool json, folded;
	bool is_live;
	bool shares_terminal; /* a command may write there too */
	bool shows_wall_clock;
	size_t top; /* the most rows of a table; 0 for no limit */
	size_t max_depth; /* the same for the levels below the root of a tree */
	uint64_t interval_ns; /* or 0 */
};

struct sink *trace_report__new(const struct report_options *options);
struct sink *count_report__new(const struct report_options *options);
struct sink *sum_report__new(const struct report_options *options);
struct sink *histogram_report__new(const struct report_options *options);
struct sink *latency_report__new(const struct report_options *options);
struct sink *graph_report__new(const struct report_options *options);
/* Writes Trace Event JSON, and passes everything on to @next. */
struct sink *timeline__new(const struct report_options *options, struct sink *next);
/* For --record alone: shows nothing, but notes any losses in the log. */
struct sink *silent_report__new(const struct report_options *options);
