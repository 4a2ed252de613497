/* A recording as a source of hits: one of --record, or one that `perf record` made. */
#pragma once

#include "util/base/log.h"
#include "util/hit/hit.h"
#include "util/query/query.h"

struct replay;

/* Adds the recorded events to the empty @plan, which must outlive the result. */
must_check struct error *replay__open(const char *path, struct plan *plan, const struct log *log,
				      struct replay **ret);
void replay__free(struct replay *replay);
DEFINE_AUTOFREE(replay)

struct replay_options {
	const struct query *query;
	bool calls; /* pass on the SITE_CALL hits of paired events, and not only their returns */
	const GArray *pids; /* of pid_t: if there are any, only their hits */
	bool pairs_anew; /* the sinks pair those calls again, and count the missed returns */
};

/*
 * Passes everything on in time order, but for events that are not selected, and finishes @sink. The
 * returns of paired events come complete, with their durations. A recording that was cut off ends
 * with a note and no error.
 */
must_check struct error *replay__run(struct replay *replay, const struct replay_options *options,
				     struct sink *sink);

/* A record as the file has it, for --dump. */
struct replay_record {
	struct sideband sideband; /* its record is NULL at the end of the file */
	uint16_t own_kind; /* an enum own_record_kind, or 0 */
	bool is_sample; /* or a call */
	struct hit hit; /* of a sample; without an event if it is no hit */
};

/* Reads in file order, in place of replay__run(). The last result goes through replay__end(). */
must_check struct error *replay__next_record(struct replay *replay, struct replay_record *ret);
/* Returns @err, which may be NULL, fit to show. Without one, it notes a cut. */
must_check struct error *replay__end(const struct replay *replay, struct error *err);
