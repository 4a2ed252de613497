/* Which threads are followed, and in which processes, for records that name only a thread. */
#pragma once

#include "util/stream/followed.h"
#include "util/stream/hit.h"

struct members;

/* Call it once sideband is being recorded. A command joins at its exec. */
struct members *members__new(const struct followed *followed);
void members__free(struct members *members);

/* Takes any sideband record, in time order. */
void members__update(struct members *members, const struct sideband *sideband);

/* Gives the process of @tid, or returns false if that thread is not followed now. */
bool members__find(struct members *members, uint32_t tid, uint32_t *pid);
