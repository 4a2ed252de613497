/*
 * Each strand has a stack of open calls. A return finds its own by event, copy and frame, so
 * recursion and missed hits cannot pair it with another. A call is given up once its frame is
 * gone: after longjmp or an exception, or when the kernel skipped its return probe.
 */
#include "util/stream/calls.h"

#include "util/base/array.h"
#include "util/stream/records.h"
#include "util/stream/totals.h"
#include "util/stream/value.h"

enum {
	OPEN_LIMIT = 1 << 18,
	/* As deep as the kernel nests user return probes, and so as long as a cycle of tail calls.
	 */
	REPEAT_LIMIT = 64,
	KERNEL_STACK_SIZE = 16 << 10, /* at the least, and aligned to it */
	USER_STACK_REACH = 1 << 20, /* frames further apart may be on different stacks */
};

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

struct calls {
	struct sink sink;
	bool passes_calls, has_goroutines;
	GHashTable *strands; /* of struct open_calls, none of them empty */
	struct open_calls *spare;
	size_t open_count;
	uint64_t missed; /* and not yet reported */
	GArray *values; /* of the return at hand */
};

struct strand strand__of(const struct origin *origin, uint64_t thread)
{
	if (thread && thread != origin->tid)
		return (struct strand){ origin->pid, true, thread };
	return (struct strand){ origin->pid, false, origin->tid ?: ~(uint64_t)origin->cpu };
}

guint strand__hash(const void *strand)
{
	return (guint)((const struct strand *)strand)->id;
}

gboolean strand__equal(const void *a, const void *b)
{
	const struct strand *left = a, *right = b;

	return left->id == right->id && left->pid == right->pid &&
	       left->is_goroutine == right->is_goroutine;
}

bool loss__is_of_returns(const char *reason)
{
	return strcmp(reason, LOST_RETURN) == 0 || strcmp(reason, LOST_UNFINISHED) == 0;
}

static struct call *call_at(const struct open_calls *open, size_t index)
{
	return &g_array_index(open->calls, struct call, index);
}

static bool is_user(const struct event *event)
{
	return event->target && event->target->kind == TARGET_BINARY;
}

static bool call__matches(const struct call *call, const struct hit *hit)
{
	return call->event == hit->event && call->copy == hit->copy && call->frame == hit->frame;
}

/* Whether the stack has shrunk past @call by the time of @hit, a new call. */
static bool call__is_gone(const struct call *call, const struct hit *hit)
{
	if (is_user(call->event) != is_user(hit->event))
		return is_user(hit->event);
	if (call->frame >= hit->frame)
		return false;
	return is_user(hit->event) ? hit->frame - call->frame < USER_STACK_REACH
				   : (hit->frame ^ call->frame) < KERNEL_STACK_SIZE;
}

static void open_calls__free(void *data)
{
	struct open_calls *open = data;

	if (!open)
		return;
	array_for_each (struct call, call, open->calls)
		g_free(call->values);
	g_array_unref(open->calls);
	g_free(open);
}

static struct open_calls *find_strand(const struct calls *calls, struct strand strand)
{
	return g_hash_table_lookup(calls->strands, &strand);
}

static struct open_calls *add_strand(struct calls *calls, struct strand strand)
{
	struct open_calls *open = g_steal_pointer(&calls->spare) ?: g_new0(struct open_calls, 1);

	open->strand = strand;
	open->calls = open->calls ?: array__new(struct call);
	calls->has_goroutines |= strand.is_goroutine;
	g_hash_table_add(calls->strands, open);
	return open;
}

static void remove_if_empty(struct calls *calls, struct open_calls *open)
{
	if (open->calls->len)
		return;
	g_hash_table_steal(calls->strands, open);
	open_calls__free(calls->spare);
	calls->spare = open;
}

static void remove_call(struct calls *calls, struct open_calls *open, size_t index)
{
	g_free(call_at(open, index)->values);
	g_array_remove_index(open->calls, index);
	calls->open_count--;
}

static void give_up(struct calls *calls, struct open_calls *open, size_t index)
{
	const struct call *call = call_at(open, index);

	/* A user's BPF program drops returns on purpose. */
	calls->missed += !call->is_inherited && !call->event->wrapper;
	remove_call(calls, open, index);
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
			give_up(calls, open, i);
		return;
	}
}

static struct error *open_call(struct calls *calls, const struct hit *hit)
{
	const struct strand strand = strand__of(&hit->origin, hit->thread);
	struct open_calls *open = find_strand(calls, strand) ?: add_strand(calls, strand);
	struct call call = { hit->event, hit->copy, .frame = hit->frame,
			     .time_ns = hit->origin.time_ns };
	struct hit placed = *hit;

	while (open->calls->len && call__is_gone(call_at(open, open->calls->len - 1), hit))
		give_up(calls, open, open->calls->len - 1);
	if (calls->open_count >= OPEN_LIMIT) {
		remove_if_empty(calls, open);
		calls->missed++;
		return NULL;
	}
	call.depth = next_depth(open);
	place_repeat(calls, open, hit, &call);
	call.values = values__copy(hit->values, hit->event->argument_count);
	g_array_append_val(open->calls, call);
	calls->open_count++;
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
			give_up(calls, open, i);
	}
	whole.values = merge_values(calls, call, hit);
	whole.duration_ns = MAX(hit->origin.time_ns, call->time_ns + 1) - call->time_ns;
	whole.depth = call->depth;
	err = sink__hit(calls->sink.next, &whole);
	remove_call(calls, open, index);
	remove_if_empty(calls, open);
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
	open = find_strand(calls, strand__of(&hit->origin, hit->thread));
	for (size_t i = open && needs_call ? open->calls->len : 0; i--;) {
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

/* A task that exits, or runs another program and so keeps only its calls in the kernel. */
struct ending {
	struct calls *calls;
	uint32_t pid;
	bool is_exec;
};

static void end_calls(const struct ending *ending, struct open_calls *open)
{
	for (size_t i = open->calls->len; i--;) {
		if (!ending->is_exec || is_user(call_at(open, i)->event))
			give_up(ending->calls, open, i);
	}
}

static gboolean end_goroutine(void *key, void *value G_GNUC_UNUSED, void *data)
{
	const struct ending *ending = data;
	struct open_calls *open = key;

	if (open->strand.is_goroutine && open->strand.pid == ending->pid)
		end_calls(ending, open);
	return !open->calls->len;
}

static void end_task(struct calls *calls, uint32_t pid, uint32_t tid, bool is_exec)
{
	struct ending ending = { calls, pid, is_exec };
	struct open_calls *open = find_strand(calls, (struct strand){ pid, false, tid });

	if (open) {
		end_calls(&ending, open);
		remove_if_empty(calls, open);
	}
	if (calls->has_goroutines && pid == tid)
		g_hash_table_foreach_remove(calls->strands, end_goroutine, &ending);
}

/* A forked child returns from the user calls that its parent had open. */
static void inherit(struct calls *calls, const struct task_record *fork)
{
	const struct strand strand = { fork->pid, false, fork->tid };
	const struct open_calls *parent =
		find_strand(calls, (struct strand){ fork->ppid, false, fork->ptid });
	struct open_calls *child;

	if (!parent || fork->pid == fork->ppid || find_strand(calls, strand))
		return;
	child = add_strand(calls, strand);
	array_for_each (const struct call, call, parent->calls) {
		struct call copy = *call;

		if (!is_user(call->event) || calls->open_count >= OPEN_LIMIT)
			continue;
		copy.is_inherited = true;
		copy.values = values__copy(call->values, call->event->argument_count);
		g_array_append_val(child->calls, copy);
		calls->open_count++;
	}
	remove_if_empty(calls, child);
}

static struct error *calls__sideband(struct sink *sink, const struct sideband *sideband)
{
	struct calls *calls = (struct calls *)sink;
	const struct perf_event_header *record = sideband->record;
	const struct task_record *task = (const void *)record;
	const struct comm_record *comm = (const void *)record;

	if (record->type == PERF_RECORD_FORK)
		inherit(calls, task);
	else if (record->type == PERF_RECORD_EXIT)
		end_task(calls, task->pid, task->tid, false);
	else if (record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC))
		end_task(calls, comm->pid, comm->tid, true);
	return sink__sideband(sink->next, sideband);
}

/* Among lost hits may be a return and the next call in its frame, so no open call can be trusted.
 */
static struct error *calls__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct calls *calls = (struct calls *)sink;

	if (count && !loss__is_of_returns(reason) && strcmp(reason, LOST_TABLE_FULL) != 0) {
		g_hash_table_remove_all(calls->strands);
		calls->open_count = 0;
	}
	return sink__lost(sink->next, count, reason);
}

static struct error *report_missed(struct calls *calls, const char *reason)
{
	const uint64_t count = calls->missed;

	calls->missed = 0;
	return count ? sink__lost(calls->sink.next, count, reason) : NULL;
}

static struct error *calls__idle(struct sink *sink)
{
	TRY(report_missed((struct calls *)sink, LOST_RETURN));
	return sink__idle(sink->next);
}

static void end_strand(void *key, void *value G_GNUC_UNUSED, void *calls)
{
	end_calls(&(struct ending){ .calls = calls }, key);
}

static struct error *calls__finish(struct sink *sink)
{
	struct calls *calls = (struct calls *)sink;

	TRY(report_missed(calls, LOST_RETURN));
	g_hash_table_foreach(calls->strands, end_strand, calls);
	TRY(report_missed(calls, LOST_UNFINISHED));
	return sink__finish(sink->next);
}

static void calls__free(struct sink *sink)
{
	struct calls *calls = (struct calls *)sink;

	g_hash_table_unref(calls->strands);
	open_calls__free(calls->spare);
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
	calls->strands = g_hash_table_new_full(strand__hash, strand__equal, open_calls__free, NULL);
	calls->values = array__new(struct value);
	return &calls->sink;
}
