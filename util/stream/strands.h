/* The calls that are open in each thread, kept current as tasks fork, exec and exit. */
#pragma once

#include "util/stream/hit.h"
#include "util/stream/records.h"

/* What calls nest in: a thread, a goroutine, or one CPU's idle task. */
struct strand {
	uint32_t pid;
	bool is_goroutine;
	uint64_t id;
};

/* @thread is a hit's: a goroutine, or else 0 or the thread ID. */
struct strand strand__of(const struct origin *origin, uint64_t thread);
/* For a GHashTable whose keys start with a struct strand. */
guint strand__hash(const void *strand);
gboolean strand__equal(const void *a, const void *b);

struct call {
	const struct event *event;
	uint32_t copy, depth;
	uint32_t repeats; /* how many open calls before it look the same */
	bool is_inherited; /* made by the parent, before a fork */
	uint64_t frame, time_ns;
	struct value *values;
};

struct open_calls {
	struct strand strand;
	GArray *calls;
};

enum {
	OPEN_CALL_LIMIT = 1 << 18
};

struct strands {
	GHashTable *table; /* of struct open_calls, none of them empty */
	struct open_calls *spare;
	bool has_goroutines;
	size_t open_count;
	uint64_t missed; /* calls that were given up, and not yet reported */
};

void strands__init(struct strands *strands);
void strands__exit(struct strands *strands);

struct open_calls *strands__find(const struct strands *strands, struct strand strand);
struct open_calls *strands__add(struct strands *strands, struct strand strand);
void strands__remove_if_empty(struct strands *strands, struct open_calls *open);

void strands__remove_call(struct strands *strands, struct open_calls *open, size_t index);
/* Removes a call that will not return, and counts it as missed. */
void strands__give_up(struct strands *strands, struct open_calls *open, size_t index);

void strands__inherit(struct strands *strands, const struct task_record *fork);
void strands__end_task(struct strands *strands, uint32_t pid, uint32_t tid, bool is_exec);
void strands__end_all(struct strands *strands);
/* Drops all calls without counting them. */
void strands__forget(struct strands *strands);

static inline struct call *call_at(const struct open_calls *open, size_t index)
{
	return &g_array_index(open->calls, struct call, index);
}

static inline bool is_user(const struct event *event)
{
	return event->target && event->target->kind == TARGET_BINARY;
}
