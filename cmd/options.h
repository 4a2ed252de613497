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
	REPORT_NONE, /* --record alone */
	REPORT_TRACE, /* also the default of --bpf and --replay */
	REPORT_COUNT,
	REPORT_LATENCY,
	REPORT_GRAPH,
	REPORT_DUMP,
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
	GPtrArray *by; /* of char: the keys of --by */
	GPtrArray *events; /* of char: each -e */
	GPtrArray *settings; /* of char: each --set */
	GArray *pids; /* of pid_t */
	char *const *command; /* what follows --, or NULL */
	const char *comm, *cgroup; /* or NULL */
	bool all, no_children;
	double duration; /* in seconds; 0 for no limit */
	uint64_t max_hits; /* 0 for no limit */
	double max_overhead; /* in percent of one CPU; 0 for no limit */
	const char *condition, *output, *attach, *record, *replay, *bpf_object; /* or NULL */
	bool stack, folded, bpf_event;
};

struct options *options__new(void);
void options__free(struct options *options);
DEFINE_AUTOFREE(options)

/* @words are those after the program's name, and must outlive @options. */
must_check struct error *options__parse(struct options *options, char *const *words);
