/* From the options of a live action or --replay to the sinks that take its hits. */
#pragma once

#include "cmd/actions.h"
#include "util/stream/hit.h"

/*
 * Checks the names in --by and --if against @plan, opens -o, and builds the chain:
 *
 *	pairing of calls -> [@recorder] -> --if -> naming of stacks -> the report
 *
 * Call it before attaching, once @plan has all its events; @plan and @run must outlive the chain.
 * @recorder may be NULL. The chain sets its next and owns it, even on failure. It gets each paired
 * call as one return with all the values; it may also see hits whose role is SITE_CALL,
 * which it just passes on.
 *
 * The source then sends hits and sideband in time order, calls sink__idle() whenever it has run
 * dry and at least every second, and ends with sink__finish() and sink__free(). The chain needs
 * EXIT and COMM records to drop open calls, and for stacks MMAP2, FORK and KSYMBOL too; live, it
 * reads from /proc what came before them. A closed pipe is an ERROR_SYSTEM with EPIPE.
 */
must_check struct error *reports__open(const struct run *run, const struct plan *plan,
				       struct sink *recorder, struct sink **ret);

/* Whether hits must bring their raw_stack: with -g, or --by stack. */
bool reports__need_stacks(const struct options *options);

/* Whether a source may send totals in place of hits. */
bool reports__take_totals(const struct options *options);
