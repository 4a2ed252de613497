#include "util/stream/strands.h"

#include "util/base/array.h"
#include "util/stream/value.h"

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

struct open_calls *strands__find(const struct strands *strands, struct strand strand)
{
	return g_hash_table_lookup(strands->table, &strand);
}

struct open_calls *strands__add(struct strands *strands, struct strand strand)
{
	struct open_calls *open = g_steal_pointer(&strands->spare) ?: g_new0(struct open_calls, 1);

	open->strand = strand;
	open->calls = open->calls ?: array__new(struct call);
	strands->has_goroutines |= strand.is_goroutine;
	g_hash_table_add(strands->table, open);
	return open;
}

void strands__remove_if_empty(struct strands *strands, struct open_calls *open)
{
	if (open->calls->len)
		return;
	g_hash_table_steal(strands->table, open);
	open_calls__free(strands->spare);
	strands->spare = open;
}

void strands__remove_call(struct strands *strands, struct open_calls *open, size_t index)
{
	g_free(call_at(open, index)->values);
	g_array_remove_index(open->calls, index);
	strands->open_count--;
}

void strands__give_up(struct strands *strands, struct open_calls *open, size_t index)
{
	const struct call *call = call_at(open, index);

	/* A user's BPF program drops returns on purpose. */
	strands->missed += !call->is_inherited && !call->event->wrapper;
	strands__remove_call(strands, open, index);
}

/* A task that exits, or runs another program and so keeps only its calls in the kernel. */
struct ending {
	struct strands *strands;
	uint32_t pid;
	bool is_exec;
};

static void end_calls(const struct ending *ending, struct open_calls *open)
{
	for (size_t i = open->calls->len; i--;) {
		if (!ending->is_exec || is_user(call_at(open, i)->event))
			strands__give_up(ending->strands, open, i);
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

void strands__end_task(struct strands *strands, uint32_t pid, uint32_t tid, bool is_exec)
{
	struct ending ending = { strands, pid, is_exec };
	struct open_calls *open = strands__find(strands, (struct strand){ pid, false, tid });

	if (open) {
		end_calls(&ending, open);
		strands__remove_if_empty(strands, open);
	}
	if (strands->has_goroutines && pid == tid)
		g_hash_table_foreach_remove(strands->table, end_goroutine, &ending);
}

/* A forked child returns from the user calls that its parent had open. */
void strands__inherit(struct strands *strands, const struct task_record *fork)
{
	const struct strand strand = { fork->pid, false, fork->tid };
	const struct open_calls *parent =
		strands__find(strands, (struct strand){ fork->ppid, false, fork->ptid });
	struct open_calls *child;

	if (!parent || fork->pid == fork->ppid || strands__find(strands, strand))
		return;
	child = strands__add(strands, strand);
	array_for_each (const struct call, call, parent->calls) {
		struct call copy = *call;

		if (!is_user(call->event) || strands->open_count >= OPEN_CALL_LIMIT)
			continue;
		copy.is_inherited = true;
		copy.values = values__copy(call->values, call->event->argument_count);
		g_array_append_val(child->calls, copy);
		strands->open_count++;
	}
	strands__remove_if_empty(strands, child);
}

static void end_strand(void *key, void *value G_GNUC_UNUSED, void *strands)
{
	end_calls(&(struct ending){ .strands = strands }, key);
}

void strands__end_all(struct strands *strands)
{
	g_hash_table_foreach(strands->table, end_strand, strands);
}

void strands__forget(struct strands *strands)
{
	g_hash_table_remove_all(strands->table);
	strands->open_count = 0;
}

void strands__init(struct strands *strands)
{
	*strands = (struct strands){ .table = g_hash_table_new_full(strand__hash, strand__equal,
								    open_calls__free, NULL) };
}

void strands__exit(struct strands *strands)
{
	g_hash_table_unref(strands->table);
	open_calls__free(strands->spare);
}
