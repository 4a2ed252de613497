/*
 * A plan is what resolving yields, as plain data: events, their sites, and a fetch per site and
 * argument. It refers to no debug data, and making one touches nothing in the kernel.
 */
#pragma once

#include "util/plan/fetch.h"
#include "util/plan/type.h"
#include "util/spec/spec.h"

/* The events of one target share one of these. */
struct plan_target {
	enum target_kind kind;
	const struct arch *arch;
	const char *name; /* "kernel", a module's name, or a binary's path as its users see it */
	const char *path; /* opens a binary from here, even if it is in another mount namespace */
};

enum site_role {
	SITE_PLAIN, /* a probe whose hit is the event */
	SITE_RETURN, /* a kernel or user return probe, placed at the function's entry */
	SITE_EXIT, /* a plain probe on an instruction that returns, in place of a return probe */
	SITE_CALL, /* a plain probe that opens a call of a paired event, and is no hit itself */
	SITE_TAIL_CALL, /* a plain probe on a jump that takes the open calls of its frame elsewhere
			 */
};

/*
 * A function that ends in a jump returns by the instructions of another, which many may share. So
 * its event has only the SITE_CALL, and the sites that end its calls lie in internal events.
 */
struct shared_exit {
	uint32_t group; /* a call and the sites that can end it have the same */
	/* The ID of the function that holds the site, or 0 where an escaped call's caller resumes.
	 */
	uint64_t function;
	/* After a SITE_CALL or a SITE_TAIL_CALL, the functions that the call may be in. */
	const uint64_t *next;
	size_t next_count;
	bool returns_at_once; /* the SITE_CALL is on a return instruction, and stands for both ends
			       */
	bool may_escape; /* or in one that has no probes, as after a jump through a pointer */
};

struct site {
	enum site_role role;
	/* In the kernel, @place bytes after the symbol @base_symbol. In a binary, file offset
	 * @place. */
	const char *base_symbol;
	uint64_t place;
	/* In the kernel, the run-time address, or 0 if unknown. In a binary, the ELF address. */
	uint64_t address;
	int32_t moved_by; /* how far both lie past the instruction that a user site stands for */
	bool is_emulated; /* a live user site whose instruction the kernel need not single-step */
	const struct fetch *guard; /* or NULL. On a branch: where it gives 0, that is no hit */
	const char *tracepoint; /* GROUP:EVENT, whatever alias its event has; or NULL */
	uint32_t tracepoint_id; /* of a tracepoint with arguments, which has no place; else 0 */
	uint64_t semaphore; /* the file offset of an SDT marker's counter, or 0 */

	const char *symbol; /* the out-of-line code that holds the site, or NULL */
	uint64_t offset; /* into @symbol */
	bool is_ftrace_entry; /* a kernel function's entry, as kprobe_multi links need */
	const char *file; /* with resolve_options.lines, where known */
	unsigned int line;

	const struct fetch **fetches; /* one per argument of the event */
	/* In a kept plan, each argument as its tracefs word: "count=%dx:x64", or "%di". */
	const char **words;

	/*
	 * In a paired event, a return belongs to the open call with the same @copy, @thread, @frame
	 * and @fingerprint. Deeper calls have lower frames. With no @thread, it is the kernel's
	 * thread ID. The fingerprint, or NULL, is made of values that a call keeps, and tells apart
	 * calls that take turns in one frame, as those of coroutines do whose stacks are copied.
	 */
	uint32_t copy;
	const struct fetch *frame, *thread, *fingerprint;
	const struct shared_exit *shared; /* or NULL */
	/* What a SITE_CALL saves for the FETCH_SAVED of its returns: NULL, or SAVED_LIMIT fetches.
	 */
	const struct fetch *const *saved;
};

struct argument {
	const char *name;
	const struct type *type;
	/* In a paired event: fetched by the SITE_CALL. If not, by the return. */
	bool at_entry;
	uint8_t saved_count; /* the return needs so many of the call's saved numbers to read it */
	/* The arguments that bring what it holds elsewhere, such as a struct's strings. */
	uint32_t first_part, part_count;
	const char *expression; /* as it was typed, or NULL */
	const char *problem; /* why an implied one cannot be had at all; else NULL */
};

struct event {
	uint32_t index; /* in the plan */
	const char *group, *name;
	/*
	 * Live plans only; NULL if there is none. It is demangled, has its scopes, and has as much
	 * more as tells it from the plan's other functions: ns::put(int), init@disk.c, libx.so:run.
	 */
	const char *function;
	/* What a report adds to a name that other events have too. Either may be NULL. */
	const char *shown_function, *shown_point;
	const char *file; /* live plans only: the source line of a line probe, or NULL */
	unsigned int line;
	/* Why its count may differ from the source's, as a clause; NULL if it is exact. */
	const char *inexact_reason;
	const struct spec *spec; /* NULL for an event that exists already, or was recorded */
	const struct plan_target *target;
	bool is_return;
	/* Live plans only: it has SITE_CALLs, and each return completes one. */
	bool is_paired;
	bool is_joined; /* paired from an entry and an exit event that exist already */
	bool is_entry; /* the first of those two */
	/* It ends a keyed span in the kernel, maybe in an interrupt, so any task's hits count. */
	bool is_for_all_tasks;
	bool is_span; /* paired from the ends of a struct span */
	/* Its hits only serve other events: it is one of those two, a span's end, or shared exits.
	 */
	bool is_internal;
	bool was_left_out; /* of the run that recorded it */
	bool from_glob; /* the run goes on without the sites that the kernel refuses */
	/* The same event in another version of its file, in whose rows it is counted; or NULL. */
	const struct event *counts_as;
	const struct event *paired; /* of an entry or exit event: the one made of both; or NULL */
	uint32_t user_program; /* which of a BPF object's decides on its hits, from 1; or 0 */
	const struct argument *arguments;
	size_t argument_count;
	size_t implied_count; /* those before the parts serve only --if and --by */
	size_t part_count; /* the last of the arguments are parts of others, and are never shown */
	GArray *sites; /* of struct site */
};

/* A hit of @start, and the next of @end with equal keys, make one of @event. */
struct span {
	const struct event *event, *start, *end;
	/* Names of values, which end with NULL. With none, both hits are in one thread. */
	const char *const *start_keys, *const *end_keys;
	/* For each argument of @event: its index in @start if it is at_entry, else in @end or -1.
	 */
	const int *sources;
};

struct plan {
	struct arena *arena;
	GPtrArray *events; /* of struct event, in the order of their definitions */
	GArray *spans; /* of struct span */
	int64_t realtime_offset_ns; /* from the times of hits to the wall clock; 0 if not known */
};

struct plan *plan__new(void);
void plan__free(struct plan *plan);
DEFINE_AUTOFREE(plan)

/* Returns a new last event with no sites. The names are copied. */
struct event *plan__add_event(struct plan *plan, const char *group, const char *name);
size_t plan__count_sites(const struct plan *plan);

/* Gives events that would look alike in a report @shown_function, @shown_point or @counts_as. */
void plan__qualify_events(struct plan *plan);

/* Adds @reason, such as "it shares its code with g", to any that @event has. */
void event__mark_inexact(struct event *event, struct arena *arena, const char *reason);

static inline size_t event__shown_count(const struct event *event)
{
	return event->argument_count - event->part_count;
}

static inline size_t event__printed_count(const struct event *event)
{
	return event__shown_count(event) - event->implied_count;
}

/* Returns the index of the argument called @name, or -1. */
int event__find_argument(const struct event *event, const char *name);

/* Whether @argument is a :symbol in a program, which only the mappings of its process can name. */
static inline bool event__has_user_symbol(const struct event *event, size_t argument)
{
	return event->arguments[argument].type->kind == TYPE_SYMBOL &&
	       event->target->kind == TARGET_BINARY;
}

/* Whether its calls count only below those of a function that was named. */
static inline bool event__is_callee(const struct event *event)
{
	return event->spec && event->spec->is_callee && !event->is_internal;
}

bool plan__has_user_symbols(const struct plan *plan);

/* Whether its hits are paired across events, which only user space does. */
bool event__shares_exits(const struct event *event);

/* Whether @site fetches @argument itself, which in a paired event only one side does. */
static inline bool event__fetches_at(const struct event *event, const struct site *site,
				     size_t argument)
{
	return !event->is_paired || (site->shared && site->shared->returns_at_once) ||
	       event->arguments[argument].at_entry == (site->role == SITE_CALL);
}

/* Whether @test holds for anything that it fetches. */
bool site__has_fetch(const struct event *event, const struct site *site,
		     bool (*test)(const struct fetch *));
bool event__has_fetch(const struct event *event, bool (*test)(const struct fetch *));

/*
 * Appends a kernel site's place as tracefs takes it, "_text+4566672" or "loop:lo_ioctl+54", or
 * what follows the path of a user site, ":0x11c0" or ":0x11c0(0x4010)".
 */
void site__print_place(const struct site *site, const struct plan_target *target, GString *out);
