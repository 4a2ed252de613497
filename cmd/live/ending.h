/*
 * Watches for the end of a live run: a signal, the limit of time or overhead, a closed output, or
 * the end of a command. It has a thread of its own, since the main one may be stuck in a write.
 */
#pragma once

#include "cmd/live/budget.h"
#include "cmd/live/subjects.h"
#include "util/attach/attachment.h"

enum end_cause {
	END_NONE,
	END_SUBJECTS,
	END_LIMIT, /* of time, hits or overhead */
	END_OUTPUT,
	END_SIGNAL,
	END_FAILURE,
};

struct end {
	enum end_cause cause;
	int signal;
};

struct ending;

/* Call it before any other thread exists. Until ending__defer(), a signal ends probe at once. */
must_check struct error *ending__new(const struct options *options, const struct subjects *subjects,
				     struct ending **ret);
void ending__free(struct ending *ending);
DEFINE_AUTOFREE(ending)

/* From now on a first signal only sets the returned flag, which leaves time to clean up. */
const atomic_bool *ending__defer(struct ending *ending);

/*
 * Starts the clock. At the end, @attachment is stopped and a command is told to end. Once
 * @budget, which has been started, is exceeded, the probes are removed, and only a command goes on.
 */
void ending__watch(struct ending *ending, struct attachment *attachment, struct budget *budget);

/* Waits up to @timeout_ms for @fd to be readable. Returns whether hits may still come. */
bool ending__wait(struct ending *ending, int fd, int timeout_ms);

/* Waits for the end of a run that has outlasted its probes. */
void ending__await(struct ending *ending);

/* Ends the run for @cause, unless it has ended already, and says how it did. */
struct end ending__settle(struct ending *ending, enum end_cause cause);
