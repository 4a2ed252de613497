/* The sinks at the end of a chain, which turn hits into text or JSON Lines. */
#pragma once

#include "util/base/log.h"
#include "util/hit/hit.h"
#include "util/report/output.h"

struct symbolizer;

/* A report takes over @output. The rest must outlive it. */
struct report_options {
	struct output *output;
	const struct plan *plan;
	struct symbolizer *symbolizer;
	const struct log *log;
	const char *const *by; /* the keys to split by */
	size_t by_count;
	bool json, folded;
	bool is_live;
	bool shares_terminal; /* a command may write there too */
	bool is_filtered; /* by --if */
};

struct sink *trace_report__new(const struct report_options *options);
struct sink *count_report__new(const struct report_options *options);
struct sink *latency_report__new(const struct report_options *options);
struct sink *graph_report__new(const struct report_options *options);
/* For --record alone: shows nothing, but notes any losses in the log. */
struct sink *silent_report__new(const struct report_options *options);
