/*
 * The calls that have not returned yet. Each is found by its key, whichever thread it returns in,
 * and also lies on the stack of the thread that made it, which gives its depth. A user call whose
 * frame seems gone is only suspended: it may be on another stack, as those of fibers are.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/hit/records.h"

/* What calls nest in: a thread, a goroutine, or one CPU's idle task. */
struct thread_id {
	uint32_t pid;
	bool is_goroutine;
	uint64_t id;
};

/* @thread is a hit's: a goroutine, or else 0 or the thread ID. */
struct thread_id thread_id__of(const struct origin *origin, uint64_t thread);
/* For a GHashTable whose keys start with a struct thread_id. */
guint thread_id__hash(const void *thread);
gboolean thread_id__equal(const void *a, const void *b);

struct open_key {
	uint64_t process;
	uint64_t thread; /* 0 on a user stack, whose addresses are unique in their process */
	uint64_t frame, fingerprint;
};

struct open_key open_key__of(const struct hit *hit);

struct call {
	struct open_key key;
	struct call *earlier; /* with the same key */
	struct call_stack *stack;
	GList link; /* in that stack */

	const struct event *event;
	const struct site *site; /* or NULL */
	const struct shared_exit *position; /* that of @site, or of the latest tail call; or NULL */
	uint32_t copy, depth, tid;
	uint32_t level; /* of a callee, below the nearest function that was named; else 0 */
	bool is_inherited; /* made by the parent, before a fork */
	bool is_replaced; /* a later call has had its frame */
	bool has_outlived_thread; /* it was in flight when that ended, and may go on in another */
	uint64_t time_ns, ip, saved_hash;
	struct value *values;
	struct raw_stack raw_stack; /* at the entry, if it has a @position */
};

enum {
	OPEN_CALL_LIMIT = 1 << 18
};

struct open_calls {
	GHashTable *by_key; /* the latest call of each */
	GHashTable *stacks; /* of struct call_stack, by thread */
	size_t count;
	/* Calls that were given up, and not yet reported. */
	uint64_t missed;
	uint64_t escaped; /* those among them that had left by a jump which is not followed */
};

void open_calls__init(struct open_calls *calls);
void open_calls__exit(struct open_calls *calls);

/* The latest call with @key, or NULL. */
struct call *open_calls__find(const struct open_calls *calls, struct open_key key);
/* The innermost call of @thread, or NULL. */
struct call *open_calls__top(const struct open_calls *calls, struct thread_id thread);

static inline struct call *call__below(const struct call *call)
{
	return call->link.prev ? call->link.prev->data : NULL;
}

static inline struct call *call__above(const struct call *call)
{
	return call->link.next ? call->link.next->data : NULL;
}

bool call__is_suspended(const struct call *call);

/* Puts the call that @hit opens on top of its thread's stack. NULL if there is no room. */
struct call *open_calls__add(struct open_calls *calls, const struct hit *hit);
void open_calls__remove(struct open_calls *calls, struct call *call);
/* Removes a call that will not return, and counts it as missed. */
void open_calls__give_up(struct open_calls *calls, struct call *call);
/* Takes a call off its thread's stack. Only a user call may still return after that. */
void open_calls__unwind(struct open_calls *calls, struct call *call);

void open_calls__inherit(struct open_calls *calls, const struct task_record *fork);
void open_calls__end_task(struct open_calls *calls, uint32_t pid, uint32_t tid, bool is_exec);
/* Removes all calls. Those that seem to be in flight do not count as missed. */
void open_calls__end_all(struct open_calls *calls);
/* Drops all calls. Only those whose returns would now pass unseen count as missed. */
void open_calls__forget(struct open_calls *calls);

static inline bool event__is_in_program(const struct event *event)
{
	return event->target && event->target->kind == TARGET_BINARY;
}
