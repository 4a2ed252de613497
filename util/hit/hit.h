/* What a source of hits, live or recorded, hands to a chain of sinks. */
#pragma once

#include <linux/perf_event.h>

#include "util/plan/plan.h"

enum value_state {
	VALUE_OK,
	VALUE_FAULT, /* the memory could not be read */
	VALUE_UNAVAILABLE, /* the site has no such value */
};

struct value {
	enum value_state state;
	bool is_cut; /* a string went on past @size */
	uint32_t size; /* of @bytes */
	uint64_t number; /* a scalar, after type__normalize() */
	const void *bytes; /* a string without its NUL, an array or a struct */
	const char *symbol; /* what a program's TYPE_SYMBOL points to, once symbolized; or NULL */
};

/* In an array of strings, each is one of these bytes, and then its text and a NUL. */
enum string_mark {
	STRING_WHOLE = '=',
	STRING_CUT = '>',
	STRING_FAULT = '!',
};

/* Who, where and when. IDs are as the reader's PID namespace sees them. */
struct origin {
	uint64_t time_ns; /* CLOCK_MONOTONIC when live */
	uint32_t cpu, pid, tid;
};

/* What a hit says of its task only if the query names some of it. */
struct task_info {
	uint32_t uid, ppid;
	const char *cgroup; /* NULL if it is not known */
};

enum {
	RAW_STACK_LIMIT = 16 << 10 /* bytes of a user stack */
};

/* The stack as the kernel sampled it. Parts that were not asked for are empty. */
struct raw_stack {
	const uint64_t *chain; /* PERF_SAMPLE_CALLCHAIN, with its context markers */
	size_t chain_length;
	uint64_t register_mask; /* PERF_SAMPLE_REGS_USER: a value per set bit */
	const uint64_t *registers;
	bool is_32_bit; /* the task */
	const uint8_t *memory; /* PERF_SAMPLE_STACK_USER, from the stack pointer up */
	size_t memory_size;
};

struct stack;

/* It and all that it points to, apart from the plan, last only for the call that passes it. */
struct hit {
	const struct event *event;
	const struct site *site; /* NULL for an event that exists already, or was recorded */
	enum site_role role;
	struct origin origin;
	const char *comm;
	const struct task_info *task; /* or NULL */
	uint64_t ip; /* where the probe is at run time; for a SITE_RETURN, the function's entry */
	/*
	 * One per argument. In a paired event each side brings its own, and the other's are
	 * unavailable; but a return may bring a string that the entry could not read yet.
	 */
	const struct value *values;
	struct raw_stack raw_stack;
	const struct stack *stack; /* once it is symbolized */

	/* In a paired event, the values of the site's fields of these names. */
	uint32_t copy;
	uint64_t frame, thread, fingerprint;
	/* A hash of the numbers that a call has saved, or that a return has read memory by. */
	uint64_t saved_hash;
	uint32_t
		entry_tid; /* of a return whose call began in another thread, as in a fiber; or 0 */
	uint64_t duration_ns; /* of a return, once it has met its call */
	bool is_rejected; /* with --graph: a return that fails --if, sent only to close its call */
	uint32_t depth; /* with --graph: how many probed calls of its thread are open around it */
};

/*
 * A task outside the reader's PID namespace has no ID there, and no record names it. It goes by
 * @tid, its ID in the initial namespace, which is 0 for an idle task.
 */
static inline void hit__set_outside_task(struct hit *hit, uint32_t tid)
{
	if (!tid)
		return;
	hit->origin.pid = hit->origin.tid = tid;
	hit->comm = "(outside)";
}

/* A perf record other than a sample: COMM, FORK, EXIT, MMAP, MMAP2, KSYMBOL or BPF_EVENT. */
struct sideband {
	struct origin origin;
	const struct perf_event_header *record;
	size_t size; /* of @record, without the sample ID that may trail it */
};

struct totals;

/*
 * Takes hits in time order. A sink is the first member of its own state; one that filters or adds
 * to hits owns @next and passes them on. What a sink leaves NULL goes straight to @next.
 */
struct sink {
	const struct sink_ops *ops;
	struct sink *next;
};

struct sink_ops {
	struct error *(*hit)(struct sink *sink, const struct hit *hit);
	struct error *(*sideband)(struct sink *sink, const struct sideband *sideband);
	/* @count hits, at least one, will never arrive. @reason is a constant: "table full". */
	struct error *(*lost)(struct sink *sink, uint64_t count, const char *reason);
	/* Hits that the kernel added up, in place of the hits themselves. */
	struct error *(*totals)(struct sink *sink, const struct totals *totals);
	/* --if has dropped one hit or more. */
	struct error *(*rejected)(struct sink *sink);
	/* What holds for the next hit of the thread at @origin. The path outlasts all hits. */
	struct error *(*task)(struct sink *sink, const struct origin *origin,
			      const struct task_info *task);
	/* An interval of -i has ended, at @time_ns. */
	struct error *(*interval)(struct sink *sink, uint64_t time_ns);
	/* The source has nothing more for now: time to flush or to redraw. */
	struct error *(*idle)(struct sink *sink);
	struct error *(*finish)(struct sink *sink);
	void (*free)(struct sink *sink); /* itself alone */
};

/* Reasons for sink__lost(). */
#define LOST_TABLE_FULL "table full"
#define LOST_KERNEL "missed by the kernel"
#define LOST_RETURN "missed return"
#define LOST_UNKNOWN_TASK "unknown thread"
/* These count the gaps, since nothing could count the hits in them. */
#define LOST_SETUID "the exec of a setuid or setgid program took the probes from a process"
#define LOST_LATE_FORK "a process may have lost its probes when a child ended, as probe ran late"
#define LOST_CPU_ONLINE "a CPU came online, and ran for a moment before it was followed"
#define LOST_THREAD_EXEC "a thread's exec hid it from ftrace until its next context switch"
#define LOST_FTRACE_OFF "kernel.ftrace_enabled was off or was set during the run"
#define LOST_KPROBES_OFF "debugfs's kprobes/enabled was off or was set during the run"
/* The kernel's count of the returns of paired events that it missed. Only the pairer takes it. */
#define LOST_PAIRED_RETURN "return missed by the kernel"

must_check struct error *sink__hit(struct sink *sink, const struct hit *hit);
must_check struct error *sink__sideband(struct sink *sink, const struct sideband *sideband);
must_check struct error *sink__lost(struct sink *sink, uint64_t count, const char *reason);
must_check struct error *sink__totals(struct sink *sink, const struct totals *totals);
must_check struct error *sink__rejected(struct sink *sink);
must_check struct error *sink__task(struct sink *sink, const struct origin *origin,
				    const struct task_info *task);
must_check struct error *sink__interval(struct sink *sink, uint64_t time_ns);
must_check struct error *sink__idle(struct sink *sink);
must_check struct error *sink__finish(struct sink *sink);
/* Frees the whole chain. */
void sink__free(struct sink *sink);
DEFINE_AUTOFREE(sink)
