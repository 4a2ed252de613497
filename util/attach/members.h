/*
 * Which threads are traced, and in which processes. The function tracer's records name only a
 * thread, and it also traces a command before its exec, and the children of the processes of -p.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/hit/traced_tasks.h"

enum membership {
	MEMBER_FOLLOWED,
	MEMBER_STRANGER,
	MEMBER_UNKNOWN, /* no record told of it, and it has ended */
};

struct members;

/* Call it once sideband is being recorded. */
struct members *members__new(const struct traced_tasks *traced);
void members__free(struct members *members);

/* These two take all sideband and the tracer's records, in time order. */
void members__update(struct members *members, const struct sideband *sideband);
/* Sets the pid of @origin, by its tid and time. */
enum membership members__find(struct members *members, struct origin *origin);
