/* From the options of a live action or --replay to the sinks that take its hits. */
#pragma once

#include "cmd/actions.h"
#include "util/hit/outcome.h"
#include "util/plan/coverage.h"
#include "util/query/query.h"

struct user_object;

/* What a run reports on. */
struct reported {
	const struct plan *plan;
	const struct query *query;
	const struct event_coverage *coverage;
	const struct user_object *object; /* whose maps are printed after the report; or NULL */
	struct outcome *outcome; /* to be filled in, or NULL */
	bool *has_max_hits; /* is set once --max-hits is reached; or NULL */
};

/* What the options ask of the hits. */
struct query_options reports__query(const struct options *options);

/*
 * Opens -o, and builds the chain:
 *
 *	task info, pairing of calls, --if, --max-hits, naming of stacks, --record, --timeline,
 *report
 *
 * With spans, their ends are named and recorded, and --if and --max-hits come after their pairing.
 * A replay starts at --if, since a recording holds the work of the first two. Call it before
 * attaching. All that @reported points to must outlive the chain.
 *
 * The source then sends hits and sideband in time order, calls sink__idle() whenever it has run
 * dry and at least every second, and ends with sink__finish() and sink__free(). The chain needs
 * EXIT and COMM records to drop open calls, and for stacks MMAP2, FORK and KSYMBOL too; live, it
 * reads from /proc what came before them. A closed pipe is an ERROR_SYSTEM with EPIPE.
 */
must_check struct error *reports__open(const struct run *run, const struct reported *reported,
				       struct sink **ret);
