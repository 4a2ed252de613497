#include "util/hit/open_calls.h"

#include "util/hit/value.h"

/* A thread's calls, the outermost first. A process's suspended ones have one too, with the ID 0. */
struct call_stack {
	struct thread_id thread;
	GQueue calls;
};

struct thread_id thread_id__of(const struct origin *origin, uint64_t thread)
{
	if (thread && thread != origin->tid)
		return (struct thread_id){ origin->pid, true, thread };
	return (struct thread_id){ origin->pid, false, origin->tid ?: ~(uint64_t)origin->cpu };
}

guint thread_id__hash(const void *thread)
{
	const struct thread_id *id = thread;

	return (guint)id->id ^ id->pid << 7;
}

gboolean thread_id__equal(const void *a, const void *b)
{
	const struct thread_id *left = a, *right = b;

	return left->id == right->id && left->pid == right->pid &&
	       left->is_goroutine == right->is_goroutine;
}

/* Events that exist already have no real frames. */
static bool has_user_frames(const struct event *event)
{
	return event__is_in_program(event) && !event->is_joined;
}

struct open_key open_key__of(const struct hit *hit)
{
	const struct thread_id thread = thread_id__of(&hit->origin, hit->thread);
	const bool is_unique = has_user_frames(hit->event) && !thread.is_goroutine && thread.pid;

	return (struct open_key){ thread.pid, is_unique ? 0 : thread.id, hit->frame,
				  hit->fingerprint };
}

static guint open_key__hash(const void *data)
{
	const struct open_key *key = data;

	return (guint)(((key->process * 31 + key->thread) * 31 + key->frame) * 31 +
		       key->fingerprint);
}

static gboolean open_key__equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct open_key));
}

void open_calls__init(struct open_calls *calls)
{
	*calls = (struct open_calls){ g_hash_table_new(open_key__hash, open_key__equal),
				      g_hash_table_new_full(thread_id__hash, thread_id__equal,
							    g_free, NULL) };
}

void open_calls__exit(struct open_calls *calls)
{
	open_calls__forget(calls);
	g_hash_table_unref(calls->by_key);
	g_hash_table_unref(calls->stacks);
}

struct call *open_calls__find(const struct open_calls *calls, struct open_key key)
{
	return g_hash_table_lookup(calls->by_key, &key);
}

struct call *open_calls__top(const struct open_calls *calls, struct thread_id thread)
{
	struct call_stack *stack = g_hash_table_lookup(calls->stacks, &thread);

	return stack ? g_queue_peek_tail(&stack->calls) : NULL;
}

bool call__is_suspended(const struct call *call)
{
	return !call->stack->thread.id;
}

static void push(struct open_calls *calls, struct thread_id thread, struct call *call)
{
	call->stack = g_hash_table_lookup(calls->stacks, &thread);
	if (!call->stack) {
		call->stack = g_new(struct call_stack, 1);
		*call->stack = (struct call_stack){ thread, G_QUEUE_INIT };
		g_hash_table_add(calls->stacks, call->stack);
	}
	call->link = (GList){ call };
	g_queue_push_tail_link(&call->stack->calls, &call->link);
}

static void unlink_from_stack(struct open_calls *calls, struct call *call)
{
	g_queue_unlink(&call->stack->calls, &call->link);
	if (!call->stack->calls.length)
		g_hash_table_remove(calls->stacks, call->stack);
}

static struct raw_stack raw_stack__copy(const struct raw_stack *stack)
{
	struct raw_stack copy = *stack;

	copy.chain = g_memdup2(stack->chain, stack->chain_length * sizeof(uint64_t));
	copy.registers = g_memdup2(stack->registers,
				   __builtin_popcountll(stack->register_mask) * sizeof(uint64_t));
	copy.memory = g_memdup2(stack->memory, stack->memory_size);
	return copy;
}

/* Adds a copy of @model, with all that it points to. */
static struct call *insert(struct open_calls *calls, struct thread_id thread,
			   const struct call *model)
{
	struct call *call = g_memdup2(model, sizeof(*model));

	call->values = values__copy(model->values, model->event->argument_count);
	call->raw_stack = raw_stack__copy(&model->raw_stack);
	call->earlier = open_calls__find(calls, call->key);
	g_hash_table_add(calls->by_key, call);
	push(calls, thread, call);
	calls->count++;
	return call;
}

static void end_suspended(struct open_calls *calls);

struct call *open_calls__add(struct open_calls *calls, const struct hit *hit)
{
	const struct shared_exit *position = hit->site ? hit->site->shared : NULL;

	if (calls->count >= OPEN_CALL_LIMIT)
		end_suspended(calls);
	if (calls->count >= OPEN_CALL_LIMIT) {
		calls->missed++;
		return NULL;
	}
	return insert(calls, thread_id__of(&hit->origin, hit->thread),
		      &(struct call){
			      open_key__of(hit), .event = hit->event, .site = hit->site,
			      .position = position, .copy = hit->copy, .tid = hit->origin.tid,
			      .time_ns = hit->origin.time_ns, .ip = hit->ip,
			      .saved_hash = hit->saved_hash, .values = (struct value *)hit->values,
			      .raw_stack = position ? hit->raw_stack : (struct raw_stack){ 0 } });
}

void open_calls__remove(struct open_calls *calls, struct call *call)
{
	struct call *later = open_calls__find(calls, call->key);

	if (later != call) {
		while (later->earlier != call)
			later = later->earlier;
		later->earlier = call->earlier;
	} else if (call->earlier) {
		g_hash_table_add(calls->by_key, call->earlier);
	} else {
		g_hash_table_remove(calls->by_key, call);
	}
	unlink_from_stack(calls, call);
	calls->count--;
	g_free((void *)call->raw_stack.chain);
	g_free((void *)call->raw_stack.registers);
	g_free((void *)call->raw_stack.memory);
	g_free(call->values);
	g_free(call);
}

/* With no next function, all its callers have probes. */
static bool call__may_have_escaped(const struct call *call)
{
	return call->position && call->position->may_escape &&
	       (call->position->next_count || call->position != call->site->shared);
}

void open_calls__give_up(struct open_calls *calls, struct call *call)
{
	/* A user's BPF program drops returns on purpose. */
	if (!call->is_inherited && !call->event->user_program) {
		calls->missed++;
		calls->escaped += call__may_have_escaped(call);
	}
	open_calls__remove(calls, call);
}

/* Removes a call whose task or run is over, which is no loss unless it had ended unseen. */
static void end_call(struct open_calls *calls, struct call *call)
{
	if (call->is_replaced || call__may_have_escaped(call) ||
	    (call__is_suspended(call) && !call->has_outlived_thread))
		open_calls__give_up(calls, call);
	else
		open_calls__remove(calls, call);
}

void open_calls__unwind(struct open_calls *calls, struct call *call)
{
	const struct thread_id suspended = { call->stack->thread.pid };

	if (call->key.thread) {
		open_calls__give_up(calls, call);
		return;
	}
	unlink_from_stack(calls, call);
	push(calls, suspended, call);
}

/* Calls @end, which must remove it, on each call of the stacks that are wanted. */
static void for_each_call(struct open_calls *calls,
			  bool (*is_wanted)(const struct call_stack *, uint64_t), uint64_t argument,
			  void (*end)(struct open_calls *, struct call *))
{
	g_autoptr(GList) stacks = g_hash_table_get_keys(calls->stacks);

	for (const GList *link = stacks; link; link = link->next) {
		struct call_stack *stack = link->data;

		for (guint left = is_wanted(stack, argument) ? stack->calls.length : 0; left;
		     left--)
			end(calls, g_queue_peek_tail(&stack->calls));
	}
}

static bool is_threadless_in(const struct call_stack *stack, uint64_t pid)
{
	return stack->thread.pid == pid && (stack->thread.is_goroutine || !stack->thread.id);
}

static bool is_suspended(const struct call_stack *stack, uint64_t wanted)
{
	return (stack->thread.id == 0) == wanted;
}

/* A task that runs another program keeps only its calls in the kernel. */
void open_calls__end_task(struct open_calls *calls, uint32_t pid, uint32_t tid, bool is_exec)
{
	for (struct call *call = open_calls__top(calls, (struct thread_id){ pid, false, tid }),
			 *below;
	     call; call = below) {
		below = call__below(call);
		if (is_exec && !event__is_in_program(call->event))
			continue;
		call->has_outlived_thread = true;
		if (call->key.thread)
			end_call(calls, call);
		else
			open_calls__unwind(calls, call);
	}
	if (pid == tid)
		for_each_call(calls, is_threadless_in, pid, end_call);
}

/* A forked child returns from the user calls that its parent had open. */
void open_calls__inherit(struct open_calls *calls, const struct task_record *fork)
{
	const struct thread_id child = { fork->pid, false, fork->tid };
	const struct call_stack *parent = g_hash_table_lookup(
		calls->stacks, &(struct thread_id){ fork->ppid, false, fork->ptid });

	if (!parent || fork->pid == fork->ppid || open_calls__top(calls, child))
		return;
	for (const GList *link = parent->calls.head; link; link = link->next) {
		struct call copy = *(const struct call *)link->data;

		if (!event__is_in_program(copy.event) || calls->count >= OPEN_CALL_LIMIT)
			continue;
		copy.key.process = fork->pid;
		copy.key.thread = copy.key.thread ? fork->tid : 0;
		copy.tid = fork->tid;
		copy.is_inherited = true;
		insert(calls, child, &copy);
	}
}

static void end_suspended(struct open_calls *calls)
{
	for_each_call(calls, is_suspended, true, end_call);
}

void open_calls__end_all(struct open_calls *calls)
{
	end_suspended(calls);
	for_each_call(calls, is_suspended, false, end_call);
}

static void forget(struct open_calls *calls, struct call *call)
{
	calls->missed += call->position && !call->is_inherited;
	open_calls__remove(calls, call);
}

void open_calls__forget(struct open_calls *calls)
{
	for_each_call(calls, is_suspended, true, forget);
	for_each_call(calls, is_suspended, false, forget);
}
