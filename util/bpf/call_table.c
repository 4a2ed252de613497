#include "util/bpf/call_table.h"

#include <bpf/bpf.h>

enum {
	CALL_LIMIT = 16384,
	LEVEL_LIMIT = 64, /* as deep as the kernel nests user return probes */
	THREAD_LIMIT = 4096,
	PID_BITS = 22,
};

struct last_return {
	uint64_t frame, time_ns;
};

struct error *call_table__need(struct call_table *calls, enum bpf_map_type type)
{
	if (calls->map >= 0)
		return NULL;
	return kernel_map__create(type, sizeof(struct call_key), sizeof(struct saved), CALL_LIMIT,
				  &calls->map);
}

struct error *call_table__need_returns(struct call_table *calls)
{
	if (calls->last_returns >= 0)
		return NULL;
	return kernel_map__create(BPF_MAP_TYPE_LRU_HASH, sizeof(uint64_t),
				  sizeof(struct last_return), THREAD_LIMIT, &calls->last_returns);
}

void call_table__exit(struct call_table *calls)
{
	fd__close(&calls->last_returns);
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
	code__load(code, R1, SLOT_OF(slot__at(R0, 0), struct saved, earlier), 2);
	code__store(code, SLOT_OF(locals->saved, struct saved, earlier), R1, 2);
	code__if(code, R1, BPF_JGE, LEVEL_LIMIT, dropped);
	code__alu(code, R1, BPF_ADD, 1);
	code__store(code, SLOT_OF(locals->saved, struct saved, earlier), R1, 2);
	code__store(code, level_slot(locals), R1, 8);
	code__store_number(code, SLOT_OF(slot__at(R0, 0), struct saved, was_set_aside), true, 2);
	code__update(code, calls->map, locals->call_key, slot__at(R0, 0), BPF_ANY);
	code__zero(code, level_slot(locals), 8);
	code__if(code, R0, BPF_JNE, 0, dropped);
	code__place(code, done);
}

void call_table__emit_pop(const struct call_table *calls, const struct locals *locals)
{
	struct code *code = locals->code;
	const struct label done = code__label(code);

	code__load(code, R1, SLOT_OF(locals->saved, struct saved, earlier), 2);
	code__if(code, R1, BPF_JEQ, 0, done);
	code__store(code, level_slot(locals), R1, 8);
	code__lookup(code, calls->map, locals->call_key, done);
	code__copy(code, locals->buffer, slot__at(R0, 0), sizeof(struct saved));
	call_table__emit_forget(calls, locals);
	code__zero(code, level_slot(locals), 8);
	code__update(code, calls->map, locals->call_key, locals->buffer, BPF_ANY);
	code__place(code, done);
}

void site_code__save_thread(const struct site_code *site)
{
	const struct locals *locals = site->locals;
	struct code *code = locals->code;

	if (site->offload->site->thread) {
		code__load(code, R0, SLOT_OF(locals->call_key, struct call_key, process), 4);
		code__alu(code, R0, BPF_LSH, 64 - PID_BITS);
		code__load(code, R1, SLOT_OF(locals->call_key, struct call_key, thread), 8);
		code__alu_reg(code, R0, BPF_XOR, R1);
	} else {
		code__call(code, BPF_FUNC_get_current_pid_tgid);
	}
	code__store(code, SLOT_OF(locals->saved, struct saved, thread), R0, 8);
}

void call_table__emit_note_return(const struct call_table *calls, const struct locals *locals)
{
	const struct slot thread = SLOT_OF(locals->saved, struct saved, thread);
	struct code *code = locals->code;
	const struct label done = code__label(code);

	code__lookup_or_insert(code, calls->last_returns, thread, locals->buffer,
			       sizeof(struct last_return), done);
	code__copy(code, SLOT_OF(slot__at(R0, 0), struct last_return, frame),
		   SLOT_OF(locals->call_key, struct call_key, frame), 8);
	code__store(code, SLOT_OF(slot__at(R0, 0), struct last_return, time_ns), REG_DURATION, 8);
	code__place(code, done);
}

struct census {
	const struct call_table *calls;
	uint64_t missed;
};

static bool is_frame_gone(const struct call_table *calls, const struct call_key *key,
			  const struct saved *saved)
{
	struct last_return last;

	return saved->thread && !bpf_map_lookup_elem(calls->last_returns, &saved->thread, &last) &&
	       last.time_ns > saved->time_ns && last.frame > key->frame;
}

/*
 * A call that has saved no time was only there for its strings, and the sinks know of it. Without
 * frames, recursion too sets calls aside.
 */
static struct error *count_call(void *context, const void *key, const void *value)
{
	const struct call_key *call = key;
	const struct saved *saved = value;
	struct census *census = context;

	census->missed += saved->time_ns && ((saved->was_set_aside && call->frame) ||
					     is_frame_gone(census->calls, call, saved));
	return NULL;
}

struct error *call_table__count_missed(const struct call_table *calls, uint64_t *ret)
{
	struct census census = { calls };
	const struct map_visitor visitor = { sizeof(struct call_key), sizeof(struct saved),
					     count_call, &census };

	if (calls->map >= 0)
		TRY(kernel_map__walk(calls->map, &visitor));
	*ret = census.missed;
	return NULL;
}
