/*
 * Each strand has a stack of open calls. A return finds its own by event, copy and frame, so
 * recursion and missed hits cannot pair it with another. A call is given up once its frame is
 * gone: after longjmp or an exception, or when the kernel skipped its return probe.
 */
#include "util/stream/calls.h"

#include "util/base/array.h"
#include "util/stream/strands.h"
#include "util/stream/totals.h"
#include "util/stream/value.h"

enum {
	/* As deep as the kernel nests user return probes, which bounds a cycle of tail calls. */
	REPEAT_LIMIT = 64,
	KERNEL_STACK_SIZE = 16 << 10, /* at the least, and aligned to it */
	USER_STACK_REACH = 1 << 20, /* frames further apart may be on different stacks */
};

struct calls {
	struct sink sink;
	bool passes_calls;
	struct strands strands;
	GArray *values; /* of the return at hand */
};

bool loss__is_of_returns(const char *reason)
{
	return strcmp(reason, LOST_RETURN) == 0 || strcmp(reason, LOST_UNFINISHED) == 0;
}

static bool call__matches(const struct call *call, const struct hit *hit)
{
	return call->event == hit->event && call->copy == hit->copy && call->frame == hit->frame;
}

/* Whether the stack has shrunk past @call by the time of @hit, a new call. */
static bool call__is_gone(const struct call *call, const struct hit *hit)
{
	if (is_user(call->event) != is_user(hit->event))
		return is_user(hit->event) && !call->event->is_coupled;
	if (call->frame >= hit->frame)
		return false;
	return is_user(hit->event) ? hit->frame - call->frame < USER_STACK_REACH
				   : (hit->frame ^ call->frame) < KERNEL_STACK_SIZE;
}

static uint32_t next_depth(const struct open_calls *open)
{
	return open && open->calls->len ? call_at(open, open->calls->len - 1)->depth + 1 : 0;
}

/*
 * An open call in the same frame was left by longjmp, or else leads back here by tail calls and
 * will still return. So it stays open, but @call takes its place in the tree.
 */
static void place_repeat(struct calls *calls, struct open_calls *open, const struct hit *hit,
			 struct call *call)
{
	for (size_t i = open->calls->len;
	     hit->frame && i-- && call_at(open, i)->frame == hit->frame;) {
		if (!call__matches(call_at(open, i), hit))
			continue;
		call->depth = call_at(open, i)->depth;
		call->repeats = MIN(call_at(open, i)->repeats + 1, REPEAT_LIMIT);
		if (call->repeats == REPEAT_LIMIT)
			strands__give_up(&calls->strands, open, i);
		return;
	}
}

static struct error *open_call(struct calls *calls, const struct hit *hit)
{
	const struct strand strand = strand__of(&hit->origin, hit->thread);
	struct open_calls *open =
		strands__find(&calls->strands, strand) ?: strands__add(&calls->strands, strand);
	struct call call = { hit->event, hit->copy, .frame = hit->frame,
			     .time_ns = hit->origin.time_ns };
	struct hit placed = *hit;

	while (open->calls->len && call__is_gone(call_at(open, open->calls->len - 1), hit))
		strands__give_up(&calls->strands, open, open->calls->len - 1);
	if (calls->strands.open_count >= OPEN_CALL_LIMIT) {
		strands__remove_if_empty(&calls->strands, open);
		calls->strands.missed++;
		return NULL;
	}
	call.depth = next_depth(open);
	place_repeat(calls, open, hit, &call);
	call.values = values__copy(hit->values, hit->event->argument_count);
	g_array_append_val(open->calls, call);
	calls->strands.open_count++;
	placed.depth = call.depth;
	return calls->passes_calls ? sink__hit(calls->sink.next, &placed) : NULL;
}

static const struct value *merge_values(struct calls *calls, const struct call *call,
					const struct hit *hit)
{
	const struct event *event = hit->event;
	struct value *values;

	if (calls->values->len < event->argument_count)
		g_array_set_size(calls->values, event->argument_count);
	values = (struct value *)(void *)calls->values->data;
	for (size_t i = 0; i < event->argument_count; i++) {
		const bool came_late =
			call->values[i].state != VALUE_OK && hit->values[i].state == VALUE_OK;

		values[i] = event->arguments[i].at_entry && !came_late ? call->values[i]
								       : hit->values[i];
	}
	return values;
}

static struct error *complete(struct calls *calls, struct open_calls *open, size_t index,
			      const struct hit *hit)
{
	const struct call *call = call_at(open, index);
	struct hit whole = *hit;
	struct error *err;

	/* Later calls in the same frame are tail calls or other events, whose returns are next. */
	for (size_t i = open->calls->len; --i > index;) {
		const struct call *later = call_at(open, i);

		if (later->frame < hit->frame || is_user(later->event) != is_user(hit->event))
			strands__give_up(&calls->strands, open, i);
	}
	whole.values = merge_values(calls, call, hit);
	whole.duration_ns = MAX(hit->origin.time_ns, call->time_ns + 1) - call->time_ns;
	whole.depth = call->depth;
	err = sink__hit(calls->sink.next, &whole);
	strands__remove_call(&calls->strands, open, index);
	strands__remove_if_empty(&calls->strands, open);
	return err;
}

static struct error *calls__hit(struct sink *sink, const struct hit *hit)
{
	struct calls *calls = (struct calls *)sink;
	const bool needs_call =
		hit->event->is_paired && hit->role != SITE_PLAIN && !hit->duration_ns;
	struct open_calls *open;
	struct hit placed;

	if (hit->role == SITE_CALL)
		return open_call(calls, hit);
	if (!needs_call && !calls->passes_calls)
		return sink__hit(sink->next, hit);
	open = strands__find(&calls->strands, strand__of(&hit->origin, hit->thread));
	/* A replayed return has its duration already, and still closes its call. */
	for (size_t i = open && (needs_call || hit->duration_ns) ? open->calls->len : 0; i--;) {
		if (call__matches(call_at(open, i), hit))
			return complete(calls, open, i, hit);
	}
	/* Here it dropped the call. */
	if (needs_call && hit->event->wrapper && !hit->event->spec->point.is_return)
		return NULL;
	placed = *hit;
	placed.depth = next_depth(open);
	return sink__hit(sink->next, &placed);
}

static struct error *calls__sideband(struct sink *sink, const struct sideband *sideband)
{
	struct calls *calls = (struct calls *)sink;
	const struct perf_event_header *record = sideband->record;
	const struct task_record *task = (const void *)record;
	const struct comm_record *comm = (const void *)record;

	if (record->type == PERF_RECORD_FORK)
		strands__inherit(&calls->strands, task);
	else if (record->type == PERF_RECORD_EXIT)
		strands__end_task(&calls->strands, task->pid, task->tid, false);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		strands__end_task(&calls->strands, comm->pid, comm->tid, true);
	return sink__sideband(sink->next, sideband);
}

/* Among lost hits may be a return and the next call in its frame, so open calls are in doubt. */
static struct error *calls__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct calls *calls = (struct calls *)sink;

	if (!loss__is_of_returns(reason) && strcmp(reason, LOST_TABLE_FULL) != 0)
		strands__forget(&calls->strands);
	return sink__lost(sink->next, count, reason);
}

static struct error *report_missed(struct calls *calls, const char *reason)
{
	const uint64_t count = calls->strands.missed;

	calls->strands.missed = 0;
	return sink__lost(calls->sink.next, count, reason);
}

static struct error *calls__idle(struct sink *sink)
{
	TRY(report_missed((struct calls *)sink, LOST_RETURN));
	return sink__idle(sink->next);
}

static struct error *calls__finish(struct sink *sink)
{
	struct calls *calls = (struct calls *)sink;

	TRY(report_missed(calls, LOST_RETURN));
	strands__end_all(&calls->strands);
	TRY(report_missed(calls, LOST_UNFINISHED));
	return sink__finish(sink->next);
}

static void calls__free(struct sink *sink)
{
	struct calls *calls = (struct calls *)sink;

	strands__exit(&calls->strands);
	g_array_unref(calls->values);
	g_free(calls);
}

struct sink *calls_sink__new(bool passes_calls, struct sink *next)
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
	strands__init(&calls->strands);
	calls->values = array__new(struct value);
	return &calls->sink;
}
