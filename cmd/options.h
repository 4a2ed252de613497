/* The command line, parsed. */
#pragma once

#include "util/resolve/resolve.h"
#include "util/spec/filter.h"
#include "util/spec/spec.h"

enum action {
	ACTION_NONE,
	ACTION_ADD,
	ACTION_DEFINITION,
	ACTION_DELETE,
	ACTION_LIST,
	ACTION_FUNCS,
	ACTION_VARS,
	ACTION_LINES,
	ACTION_LIVE,
	ACTION_REPLAY,
	ACTION_CHECK,
	ACTION_HELP,
	ACTION_VERSION,
};

enum report_kind {
	REPORT_NONE, /* --record or --timeline alone */
	REPORT_TRACE, /* also the default of --bpf and --replay */
	REPORT_COUNT,
	REPORT_SUM,
	REPORT_HISTOGRAM,
	REPORT_LATENCY,
	REPORT_GRAPH,
	REPORT_DUMP,
};

/* One --until. An end that is a definition is among the specs, which have its number. */
struct span_option {
	const char *start_event, *end_event; /* as for -e, or NULL */
	const char *const *start_keys, *const *end_keys; /* expressions; NULL without --key */
};

struct options {
	struct arena *arena;
	enum action action;
	GArray *specs; /* of struct spec: from -a, -D, -V, --from and the positional words */
	struct target_spec target; /* the last one named */
	struct line_range line_range;
	/* Of -d, -l, -F or -V, with the action's default if none was given. */
	struct filter *filter;
	struct log log;
	struct target_options target_options;
	struct resolve_options resolve_options;
	bool wants_usage; /* -h, which is a usage error as in perf, and not --help */
	bool quiet, force, dry_run, json, cache, bootconfig;
	bool externs, ranges, demangle, demangle_kernel;

	/* Live actions and --replay: */
	enum report_kind report;
	const struct expr *value; /* of --sum, --hist or --latency; or NULL */
	GArray *spans; /* of struct span_option */
	GPtrArray *by; /* of char: the keys of --by */
	GPtrArray *events; /* of char: each -e */
	GPtrArray *settings; /* of char: each --set */
	GArray *pids; /* of pid_t */
	char *const *command; /* what follows --, or NULL */
	const char *comm, *cgroup; /* or NULL */
	bool all, no_children;
	double duration, interval; /* in seconds; 0 for none */
	uint64_t max_hits, top; /* 0 for no limit */
	double max_overhead; /* in percent of one CPU; 0 for no limit */
	const struct expr *condition; /* or NULL */
	const char *output, *attach, *record, *timeline, *replay, *bpf_object; /* or NULL */
	bool stack, folded, bpf_event, open, wall_clock;
};

static inline bool options__want_table(const struct options *options)
{
	return options->report == REPORT_COUNT || options->value;
}

static inline bool options__want_durations(const struct options *options)
{
	return options->value && options->value->op == EXPR_DURATION;
}

/* Whether calls are shown with their results, and with what happens within them. */
static inline bool options__want_calls(const struct options *options)
{
	return options->report == REPORT_GRAPH || (options->timeline && !options->report);
}

static inline bool options__want_listing(const struct options *options)
{
	return options->line_range.function || options->line_range.file;
}

struct options *options__new(void);
void options__free(struct options *options);
DEFINE_AUTOFREE(options)

/* @words are those after the program's name, and must outlive @options. */
must_check struct error *options__parse(struct options *options, char *const *words);
