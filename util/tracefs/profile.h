/* kprobe_profile and uprobe_profile, which count the hits of every task. */
#pragma once

#include "util/tracefs/tracefs.h"

/* Adds up the hits of the events in the set @names, which have no groups. 0 if it cannot. */
uint64_t profile__count_hits(struct tracefs *tracefs, enum probe_kind kind, GHashTable *names);
