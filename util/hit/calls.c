/*
 * A return finds its call by key, event and copy, so neither recursion nor a switch of stacks can
 * pair it with another. A call is known to have ended unseen once its key is used again or its
 * frame is gone: after longjmp or an exception, or when the kernel skipped its return probe.
 */
#include "util/hit/calls.h"

#include "util/base/array.h"
#include "util/hit/open_calls.h"

enum {
	/* As deep as the kernel nests user return probes, which bounds a cycle of tail calls. */
	REPEAT_LIMIT = 64,
	KERNEL_STACK_SIZE = 16 << 10, /* at the least, and aligned to it */
	PROLOGUE_LIMIT = 64,
	ENTRY_SEARCH_LIMIT = 1024, /* entries at inlined copies never return, and pile up */
	USER_STACK_REACH = 1 << 20, /* frames further apart may be on different stacks */
};

struct calls {
	struct sink sink;
	bool passes_calls;
	uint64_t callee_depth;
	struct open_calls open;
	GArray *values; /* of the return at hand */
	GArray *joined_values; /* of the entry or exit event at hand */
	uint64_t reported_misses, kernel_misses; /* two accounts of calls that were not timed */
};

bool loss__is_of_returns(const char *reason)
{
	return strcmp(reason, LOST_RETURN) == 0 || strcmp(reason, LOST_TAIL_CALL) == 0;
}

static bool call__is_of(const struct call *call, const struct hit *hit)
{
	return call->event == hit->event && call->copy == hit->copy;
}

static uint64_t call__duration(const struct call *call, const struct hit *hit)
{
	return MAX(hit->origin.time_ns, call->time_ns + 1) - call->time_ns;
}

static bool call__may_be_in(const struct call *call, uint64_t function)
{
	for (size_t i = 0; i < call->position->next_count; i++)
		if (call->position->next[i] == function)
			return true;
	return false;
}

/* Whether the stack seems to have shrunk past @call by the time of @hit, a new call. */
static bool call__is_gone(const struct call *call, const struct hit *hit)
{
	const bool in_program = event__is_in_program(hit->event);

	if (event__is_in_program(call->event) != in_program)
		return in_program && !call->event->is_joined;
	if (call->key.frame >= hit->frame)
		return false;
	return in_program ? hit->frame - call->key.frame < USER_STACK_REACH
			  : (hit->frame ^ call->key.frame) < KERNEL_STACK_SIZE;
}

/* Whether the call that @hit opens, with shared exits, can be a step of the older @call. */
static bool call__leads_to(const struct call *call, const struct hit *hit)
{
	const uint64_t function = hit->site->shared->function;

	/* Two events on one function open their calls side by side. */
	if (call->position == call->site->shared && call->position->function == function)
		return !call__is_of(call, hit);
	return call__may_be_in(call, function) ||
	       (call->position->may_escape && !call__is_of(call, hit));
}

static void give_up_replaced(struct calls *calls, const struct hit *hit)
{
	const bool is_shared = hit->site && hit->site->shared;
	unsigned int repeats = 0;

	for (struct call *call = open_calls__find(&calls->open, open_key__of(hit)), *earlier; call;
	     call = earlier) {
		earlier = call->earlier;
		repeats += call__is_of(call, hit);
		call->is_replaced |= hit->frame && call__is_of(call, hit);
		if ((is_shared && call->position && !call__leads_to(call, hit)) ||
		    (hit->frame && call__is_of(call, hit) && repeats >= REPEAT_LIMIT))
			open_calls__give_up(&calls->open, call);
	}
}

/*
 * An open call of the same event in the same frame was left by longjmp, or else leads back here by
 * tail calls and will still return. Either way the new one takes its place in the tree, whose
 * depth this returns.
 */
static uint32_t take_place(struct call *top, const struct hit *hit)
{
	for (struct call *call = top; call && hit->frame && call->key.frame == hit->frame;
	     call = call__below(call)) {
		if (call__is_of(call, hit)) {
			call->is_replaced = true;
			return call->depth;
		}
	}
	return top ? top->depth + 1 : 0;
}

/* A shared exit has only the values that come after the call. */
static const struct value *merge_values(struct calls *calls, const struct call *call,
					const struct hit *hit)
{
	const struct event *event = call->event;
	const struct value *later = hit->values;
	struct value *values;

	if (calls->values->len < event->argument_count)
		g_array_set_size(calls->values, event->argument_count);
	values = (struct value *)(void *)calls->values->data;
	for (size_t i = 0; i < event->argument_count; i++) {
		const bool at_entry = event->arguments[i].at_entry;

		values[i] = call->values[i];
		if (at_entry && hit->event != event)
			continue;
		if (!at_entry || (values[i].state != VALUE_OK && later->state == VALUE_OK))
			values[i] = *later;
		/* The kernel had no room for the call, or a later one in its frame took its place.
		 */
		if (event->arguments[i].saved_count && call->saved_hash != hit->saved_hash)
			values[i] = (struct value){ .state = VALUE_UNAVAILABLE };
		later++;
	}
	return values;
}

static struct error *complete(struct calls *calls, struct call *call, const struct hit *hit)
{
	struct hit whole = *hit;
	struct error *err;

	/* Later calls in the same frame are tail calls or other events, whose returns are next. */
	for (struct call *later = call__is_suspended(call) ? NULL : call__above(call), *next; later;
	     later = next) {
		next = call__above(later);
		if (later->key.frame < hit->frame ||
		    event__is_in_program(later->event) != event__is_in_program(hit->event))
			open_calls__unwind(&calls->open, later);
	}
	whole.values = merge_values(calls, call, hit);
	whole.duration_ns = call__duration(call, hit);
	whole.depth = call->depth;
	whole.entry_tid = call->key.thread || call->tid == hit->origin.tid ? 0 : call->tid;
	/* Where it ends may be in another function or in the caller, so it is shown where it began.
	 */
	if (call->position) {
		whole.event = call->event;
		whole.site = call->site;
		whole.role = SITE_EXIT;
		whole.copy = call->copy;
		whole.ip = call->ip;
		whole.raw_stack = call->raw_stack;
	}
	err = sink__hit(calls->sink.next, &whole);
	open_calls__remove(&calls->open, call);
	return err;
}

/* In the kernel, a frame that lies far off is an interrupt's. */
static bool calls__want_callee(const struct calls *calls, const struct call *caller,
			       const struct hit *hit)
{
	if (!caller || caller->level >= calls->callee_depth ||
	    event__is_in_program(caller->event) != event__is_in_program(hit->event))
		return false;
	return event__is_in_program(hit->event) || !hit->frame || !caller->key.frame ||
	       caller->key.frame - hit->frame < KERNEL_STACK_SIZE;
}

static struct error *open_call(struct calls *calls, const struct hit *hit)
{
	const struct thread_id thread = thread_id__of(&hit->origin, hit->thread);
	struct hit placed = *hit;
	struct call *call;
	uint32_t level;

	give_up_replaced(calls, hit);
	while ((call = open_calls__top(&calls->open, thread)) && call__is_gone(call, hit))
		open_calls__unwind(&calls->open, call);
	if (event__is_callee(hit->event) && !calls__want_callee(calls, call, hit))
		return NULL;
	level = event__is_callee(hit->event) ? call->level + 1 : 0;
	placed.depth = take_place(call, hit);
	call = open_calls__add(&calls->open, hit);
	if (!call)
		return NULL;
	call->depth = placed.depth;
	call->level = level;
	if (calls->passes_calls)
		TRY(sink__hit(calls->sink.next, &placed));
	return call->position && call->position->returns_at_once ? complete(calls, call, hit)
								 : NULL;
}

/* Most hits of a shared site are of calls that are not probed. */
static struct error *pass_shared_site(struct calls *calls, const struct hit *hit)
{
	const struct shared_exit *site = hit->site->shared;

	for (struct call *call = open_calls__find(&calls->open, open_key__of(hit)), *earlier; call;
	     call = earlier) {
		earlier = call->earlier;
		if (!call->position || call->position->group != site->group)
			continue;
		if (!(site->function ? call__may_be_in(call, site->function)
				     : call->position->may_escape))
			call->is_replaced = true;
		else if (hit->role == SITE_TAIL_CALL)
			call->position = site;
		else
			TRY(complete(calls, call, hit));
	}
	return NULL;
}

/* Entry and exit events carry no stack pointer, so each call gets a frame below the open ones. */
static uint64_t make_up_frame(const struct call *top)
{
	while (top && !top->event->is_joined)
		top = call__below(top);
	return (top ? top->key.frame : INT64_MAX) - sizeof(uint64_t);
}

/* A return's address is its function's, so an entry just after that goes before an inlined one. */
static uint64_t find_frame(const struct call *call, const struct hit *exit)
{
	uint64_t latest = 0;

	for (int left = ENTRY_SEARCH_LIMIT; call && left; call = call__below(call), left--) {
		if (call->event != exit->event->paired)
			continue;
		if (call->ip - exit->ip < PROLOGUE_LIMIT)
			return call->key.frame;
		latest = latest ?: call->key.frame;
	}
	return latest;
}

/* Makes the hit of an entry or exit event one of their paired event. */
static struct hit join(struct calls *calls, const struct hit *hit)
{
	const struct call *top = open_calls__top(&calls->open, thread_id__of(&hit->origin, 0));
	const struct event *own = hit->event, *paired = own->paired;
	const size_t first = own->is_entry ? 0 : paired->argument_count - own->argument_count;
	struct hit joined = *hit;

	g_array_set_size(calls->joined_values, paired->argument_count);
	for (size_t i = 0; i < paired->argument_count; i++)
		g_array_index(calls->joined_values, struct value, i) =
			i - first < own->argument_count
				? hit->values[i - first]
				: (struct value){ .state = VALUE_UNAVAILABLE };
	joined.event = paired;
	joined.values = (const struct value *)(void *)calls->joined_values->data;
	joined.role = own->is_entry ? SITE_CALL : SITE_RETURN;
	joined.frame = own->is_entry ? make_up_frame(top) : find_frame(top, hit);
	return joined;
}

static struct error *calls__hit(struct sink *sink, const struct hit *hit)
{
	struct calls *calls = (struct calls *)sink;
	const bool needs_call =
		hit->event->is_paired && hit->role != SITE_PLAIN && !hit->duration_ns;
	const struct call *top;
	struct hit placed;

	if (hit->event->paired) {
		placed = join(calls, hit);
		return calls__hit(sink, &placed);
	}
	if (hit->role == SITE_CALL)
		return open_call(calls, hit);
	if (hit->site && hit->site->shared)
		return pass_shared_site(calls, hit);
	if (!needs_call && !calls->passes_calls)
		return sink__hit(sink->next, hit);
	/* A replayed return has its duration already, and still closes its call. */
	for (struct call *call = needs_call || hit->duration_ns
					 ? open_calls__find(&calls->open, open_key__of(hit))
					 : NULL;
	     call; call = call->earlier)
		if (call__is_of(call, hit) &&
		    (needs_call || call__duration(call, hit) == hit->duration_ns))
			return complete(calls, call, hit);
	if (event__is_callee(hit->event))
		return NULL;
	/* Here it dropped the call. */
	if (needs_call && hit->event->user_program && !hit->event->spec->point.is_return)
		return NULL;
	top = open_calls__top(&calls->open, thread_id__of(&hit->origin, hit->thread));
	placed = *hit;
	placed.depth = top ? top->depth + 1 : 0;
	return sink__hit(sink->next, &placed);
}

static struct error *calls__sideband(struct sink *sink, const struct sideband *sideband)
{
	struct calls *calls = (struct calls *)sink;
	const struct perf_event_header *record = sideband->record;
	const struct task_record *task = (const void *)record;
	const struct comm_record *comm = (const void *)record;

	if (record->type == PERF_RECORD_FORK)
		open_calls__inherit(&calls->open, task);
	else if (record->type == PERF_RECORD_EXIT)
		open_calls__end_task(&calls->open, task->pid, task->tid, false);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		open_calls__end_task(&calls->open, comm->pid, comm->tid, true);
	return sink__sideband(sink->next, sideband);
}

/*
 * Among lost hits may be a return and the next call in its frame, so open calls are in doubt. The
 * kernel's misses are told only at the end, when no return is to come.
 */
static struct error *calls__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct calls *calls = (struct calls *)sink;

	if (strcmp(reason, LOST_PAIRED_RETURN) == 0) {
		calls->kernel_misses += count;
		return NULL;
	}
	if (loss__is_of_returns(reason) || strcmp(reason, LOST_KERNEL) == 0)
		calls->reported_misses += count;
	else if (strcmp(reason, LOST_TABLE_FULL) != 0)
		open_calls__forget(&calls->open);
	return sink__lost(sink->next, count, reason);
}

static struct error *report_missed(struct calls *calls)
{
	const uint64_t missed = calls->open.missed, escaped = calls->open.escaped;

	calls->open.missed = calls->open.escaped = 0;
	calls->reported_misses += missed;
	TRY(sink__lost(calls->sink.next, missed - escaped, LOST_RETURN));
	return sink__lost(calls->sink.next, escaped, LOST_TAIL_CALL);
}

static struct error *calls__idle(struct sink *sink)
{
	TRY(report_missed((struct calls *)sink));
	return sink__idle(sink->next);
}

/* A call whose return the kernel missed may look as if it were in flight, but for its count. */
static struct error *calls__finish(struct sink *sink)
{
	struct calls *calls = (struct calls *)sink;
	uint64_t known;

	open_calls__end_all(&calls->open);
	known = calls->reported_misses + calls->open.missed;
	calls->open.missed += MAX(calls->kernel_misses, known) - known;
	TRY(report_missed(calls));
	return sink__finish(sink->next);
}

static void calls__free(struct sink *sink)
{
	struct calls *calls = (struct calls *)sink;

	open_calls__exit(&calls->open);
	g_array_unref(calls->values);
	g_array_unref(calls->joined_values);
	g_free(calls);
}

struct sink *calls_sink__new(bool passes_calls, uint64_t callee_depth, struct sink *next)
{
	static const struct sink_ops ops = {
		.hit = calls__hit,
		.sideband = calls__sideband,
		.lost = calls__lost,
		.idle = calls__idle,
		.finish = calls__finish,
		.free = calls__free,
	};
	struct calls *calls = g_new0(struct calls, 1);

	calls->sink = (struct sink){ &ops, next };
	calls->passes_calls = passes_calls;
	calls->callee_depth = callee_depth;
	open_calls__init(&calls->open);
	calls->values = array__new(struct value);
	calls->joined_values = array__new(struct value);
	return &calls->sink;
}
