/* What a run asks of resolving. */
#pragma once

#include "util/base/log.h"

enum {
	RESOLVE_DEFAULT_MAX_SITES = 50000
};

enum inlines {
	INLINES_DEFAULT,
	INLINES_ALL, /* --inlines */
	INLINES_NONE, /* --no-inlines */
};

struct resolve_options {
	/*
	 * A live plan may hold any fetch, and pairs a %return that has arguments. A kept plan holds
	 * only what tracefs can say, with the same arguments at all sites of an event.
	 */
	bool live;
	bool pair_calls; /* make every event a paired return, for --latency and --graph */
	bool times_returns; /* pair each %return, since the query names its duration */
	bool add_result; /* give paired events a last argument "retval", unless void or there */
	uint64_t callee_depth; /* --depth: also probe what the paired functions call; or 0 */
	bool avoids_ftrace; /* it is switched off, so a kprobe on an ftrace site would not fire */
	bool only_prints; /* -D: for a file that is not running, keep what a kernel might refuse */
	bool lines; /* fill in each site's file and line */
	bool return_probes; /* --return-probes: a uretprobe may swap a program's return address */
	/* A BPF object's program runs at each return, so no other function's exits can serve. */
	bool needs_own_exits;
	/*
	 * The files that the followed processes run. If it is NULL, the whole machine is followed,
	 * and a probe in a library would slow every process down.
	 */
	struct traced_files *traced_files;
	struct site_mover *site_mover; /* gets the resolvers; or NULL */
	bool keeps_byte_order; /* of a __be16, which a BPF object swaps for itself */
	bool joins_namesakes; /* a live event may hold several functions, as a kept one does */
	enum inlines inlines;
	size_t max_sites; /* per definition; 0 for the default */
	const char *source_root; /* -s, or NULL */
	const struct log *log;
};
