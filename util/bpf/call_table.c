#include "util/bpf/call_table.h"

#include <errno.h>
#include <signal.h>

#include "util/base/proc.h"
#include "util/bpf/task_filter.h"

enum {
	CALL_LIMIT = 16384,
	LEVEL_LIMIT = 64, /* as deep as the kernel nests user return probes */
};

struct error *call_table__need(struct call_table *calls, enum bpf_map_type type)
{
	if (calls->map >= 0)
		return NULL;
	return kernel_map__create(type, sizeof(struct call_key), sizeof(struct saved), CALL_LIMIT,
				  &calls->map);
}

void call_table__exit(struct call_table *calls)
{
	fd__close(&calls->map);
}

static struct slot level_slot(const struct locals *locals)
{
	return SLOT_OF(locals->call_key, struct call_key, level);
}

void site_code__call_key(const struct site_code *site, struct label fault)
{
	const struct site *place = site->offload->site;
	const struct locals *locals = site->locals;
	struct code *code = locals->code;

	cookie_field__load(COOKIE_PAIR, code, R0);
	code__store(code, SLOT_OF(locals->call_key, struct call_key, pair), R0, 4);
	code__call(code, BPF_FUNC_get_current_pid_tgid);
	code__move(code, R1, R0);
	code__alu(code, R1, BPF_RSH, 32);
	code__store(code, SLOT_OF(locals->call_key, struct call_key, process), R1, 4);
	if (place->thread)
		compiler__number(&locals->compiler, place->thread, fault);
	else if (locals->compiler.in_kernel)
		code__extract(code, R0, 0, 32, false);
	else
		code__set(code, R0, 0);
	code__store(code, SLOT_OF(locals->call_key, struct call_key, thread), R0, 8);
	locals__locate(locals, place, fault);
	code__store(code, SLOT_OF(locals->call_key, struct call_key, frame), R0, 8);
	code__set(code, R0, 0);
	if (place->fingerprint)
		compiler__number(&locals->compiler, place->fingerprint, fault);
	code__store(code, SLOT_OF(locals->call_key, struct call_key, fingerprint), R0, 8);
	code__zero(code, level_slot(locals), 8);
}

void call_table__emit_store(const struct call_table *calls, const struct locals *locals)
{
	code__update(locals->code, calls->map, locals->call_key, locals->saved, BPF_ANY);
}

void call_table__emit_forget(const struct call_table *calls, const struct locals *locals)
{
	code__delete(locals->code, calls->map, locals->call_key);
}

void call_table__emit_take(const struct call_table *calls, const struct locals *locals,
			   struct label unknown)
{
	code__lookup(locals->code, calls->map, locals->call_key, unknown);
	code__copy(locals->code, locals->saved, slot__at(R0, 0), sizeof(struct saved));
	call_table__emit_forget(calls, locals);
}

void call_table__emit_push(const struct call_table *calls, const struct locals *locals,
			   struct label dropped)
{
	struct code *code = locals->code;
	const struct label done = code__label(code);

	code__lookup(code, calls->map, locals->call_key, done);
	code__load(code, R1, SLOT_OF(slot__at(R0, 0), struct saved, earlier), 4);
	code__store(code, SLOT_OF(locals->saved, struct saved, earlier), R1, 4);
	code__if(code, R1, BPF_JGE, LEVEL_LIMIT, dropped);
	code__alu(code, R1, BPF_ADD, 1);
	code__store(code, SLOT_OF(locals->saved, struct saved, earlier), R1, 4);
	code__store(code, level_slot(locals), R1, 8);
	code__update(code, calls->map, locals->call_key, slot__at(R0, 0), BPF_ANY);
	code__zero(code, level_slot(locals), 8);
	code__if(code, R0, BPF_JNE, 0, dropped);
	code__place(code, done);
}

void call_table__emit_pop(const struct call_table *calls, const struct locals *locals)
{
	struct code *code = locals->code;
	const struct label done = code__label(code);

	code__load(code, R1, SLOT_OF(locals->saved, struct saved, earlier), 4);
	code__if(code, R1, BPF_JEQ, 0, done);
	code__store(code, level_slot(locals), R1, 8);
	code__lookup(code, calls->map, locals->call_key, done);
	code__copy(code, locals->buffer, slot__at(R0, 0), sizeof(struct saved));
	call_table__emit_forget(calls, locals);
	code__zero(code, level_slot(locals), 8);
	code__update(code, calls->map, locals->call_key, locals->buffer, BPF_ANY);
	code__place(code, done);
}

struct census {
	struct open_call_counts counts;
	bool knows_ids;
};

/* A call that has saved no time was only there for its strings, and the sinks know of it. */
static struct error *count_call(void *context, const void *key, const void *value)
{
	const struct call_key *call = key;
	const pid_t task = call->thread && call->thread <= INT32_MAX ? call->thread : call->process;
	struct census *census = context;

	if (!((const struct saved *)value)->time_ns)
		return NULL;
	if (call->level || (census->knows_ids && task && kill(task, 0) && errno == ESRCH))
		census->counts.missed++;
	else
		census->counts.unfinished++;
	return NULL;
}

struct error *call_table__count_open(const struct call_table *calls, struct open_call_counts *ret)
{
	struct census census = { .knows_ids = pid_namespace__is_initial() };
	const struct map_visitor visitor = { sizeof(struct call_key), sizeof(struct saved),
					     count_call, &census };

	if (calls->map >= 0)
		TRY(kernel_map__walk(calls->map, &visitor));
	*ret = census.counts;
	return NULL;
}
