/* What the running kernel lists of itself, for a target whose file lacks the tables. */
#pragma once

#include "util/target/internal.h"

/* Appends the uint64_t address of each function in debugfs's kprobe blacklist. */
void listings__read_blacklist(struct target *target, GArray *addresses);

/* tracefs's list of ftrace sites. It is slow, so it is read only as far as needed. */
struct ftrace_listing;

/* Returns NULL if the list cannot be read. @target owns it. */
struct ftrace_listing *ftrace_listing__open(struct target *target);

/* Whether the function that starts at @address is in the list. */
bool ftrace_listing__has(struct ftrace_listing *listing, uint64_t address);

/* Whether the running kernel's configuration is known to allow probes in notrace functions. */
bool listings__allow_notrace(void);
