/* Turns specs into a plan, and answers the other questions that need debug data. */
#pragma once

#include "util/base/log.h"
#include "util/plan/plan.h"
#include "util/target/target.h"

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
	bool add_result; /* give paired events a last argument "retval", unless void or there */
	bool only_prints; /* -D: for a file that is not running, keep what a kernel might refuse */
	bool lines; /* fill in each site's file and line */
	bool return_probes; /* --return-probes: a uretprobe may swap a program's return address */
	/* A BPF object's program runs at each return, so no other function's exits can serve. */
	bool needs_own_exits;
	/*
	 * The files that the followed processes run, and NULL. If it is NULL itself, the whole
	 * machine is followed, and a probe in a library would slow every process down.
	 */
	const char *const *followed_files;
	bool joins_namesakes; /* a live event may hold several functions, as a kept one does */
	enum inlines inlines;
	size_t max_sites; /* per definition; 0 for the default */
	const char *source_root; /* -s, or NULL */
	const struct log *log;
};

/*
 * Appends the events of all @specs to @plan, with one pass over each target. Events get the names
 * that they ask for; whether a name is free is not checked. Kept ones are distinct within a
 * definition. A live event has one function, and a place that several definitions name is in only
 * one event. @specs must outlive @plan, and @targets need not.
 */
must_check struct error *resolve__plan(struct targets *targets, const struct spec *specs,
				       size_t spec_count, const struct resolve_options *options,
				       struct plan *plan);

/* An address in the terms of a definition. The strings live as long as the target. */
struct description {
	const char *function; /* inlined or not; NULL if no symbol covers the address either */
	const char *file; /* NULL without debug data */
	unsigned int line; /* absolute; 0 without debug data */
	unsigned int relative_line; /* from @function's declaration; 0 at its entry */
	uint64_t offset; /* into @function, where no line can say it */
};

/* Maps one of @target's addresses back to its source, for -l. */
void resolve__describe(struct target *target, uint64_t address, struct description *ret);
