/* Pairs the returns of paired events with their calls. */
#pragma once

#include "util/hit/hit.h"

/* A call that left by a jump which no probe follows: a reason for sink__lost(). */
#define LOST_TAIL_CALL "no return seen after a jump; --return-probes times such calls"

bool loss__is_of_returns(const char *reason);

/*
 * A sink that gives each return its call's values and its duration; one whose call was not seen
 * keeps the duration 0. A shared exit becomes the return of each call that it ends. A call is lost
 * if it has ended unseen, and not if it is in flight when its task or the run ends. With
 * @passes_calls it also passes on the SITE_CALL hits, and sets the depth of plain ones. It drops
 * the calls of a callee but for those up to @callee_depth levels below another event's.
 */
struct sink *calls_sink__new(bool passes_calls, uint64_t callee_depth, struct sink *next);
