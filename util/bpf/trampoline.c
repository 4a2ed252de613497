#include "util/bpf/trampoline.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "util/bpf/cases.h"
#include "util/bpf/load.h"
#include "util/bpf/user_program.h"

/* R7 holds the address of the user program's words. */
#define WORD(index) slot__at(R7, (index)*8)
#define WORD_ERR WORD(0)

/* What a site's cookie holds. The event and the copy tell its calls from others. */
#define COOKIE_SHAPE ((struct cookie_field){ 0, 20 })
#define COOKIE_COPY ((struct cookie_field){ 20, 20 })
#define COOKIE_EVENT ((struct cookie_field){ 40, 24 })

enum {
	OPEN_CALL_LIMIT = 1 << 14
};

struct call_key {
	uint64_t task, thread, frame, identity;
};

struct trampoline {
	const struct trampoline_context *context;
	struct code *code;
	struct compiler compiler;
	struct slot key;
	struct label fault, drop, pass, call;
};

struct error *trampoline__create_calls(int *ret)
{
	/* Calls that never return make room in the end. */
	return kernel_map__create(BPF_MAP_TYPE_LRU_HASH, sizeof(struct call_key),
				  USER_PROGRAM_WORDS * 8, OPEN_CALL_LIMIT, ret);
}

bool event__is_handled_at_return(const struct event *event)
{
	return event->is_paired && event->spec->point.is_return;
}

/* What a site does for the user program. */
enum duty {
	DUTY_NONE, /* a return that only --latency or --graph asked for */
	DUTY_CALL,
	DUTY_SAVE, /* keep the entry's values for the return */
	DUTY_RESUME, /* call with those, and with its own */
};

static enum duty duty_of(const struct probe *probe)
{
	const bool is_call = probe->site->role == SITE_CALL;

	if (probe->site->shared && probe->site->shared->returns_at_once)
		return DUTY_CALL;
	if (event__is_handled_at_return(probe->event))
		return is_call ? DUTY_SAVE : DUTY_RESUME;
	return probe->event->is_paired && !is_call ? DUTY_NONE : DUTY_CALL;
}

/* Returns NULL for an argument that this site does not supply, which then stays 0. */
static const struct fetch *fetch_of(const struct probe *probe, size_t index)
{
	const struct event *event = probe->event;
	const struct fetch *fetch =
		index < event->argument_count ? probe->site->fetches[index] : NULL;

	if (!fetch || duty_of(probe) == DUTY_NONE || fetch->op == FETCH_COMM ||
	    fetch->op == FETCH_TEXT)
		return NULL;
	return event__fetches_at(event, probe->site, index) ? fetch : NULL;
}

/* How many bits of an argument count, negative if it has a sign. */
static int width_of(const struct probe *probe, size_t index)
{
	const struct type *type = probe->event->arguments[index].type;

	return type__is_scalar(type) ? (type->is_signed ? -8 : 8) * (int)type->size : 64;
}

static bool wants_site_address(const struct probe_list *sites)
{
	for (const struct probe *probe = sites->probes; probe < sites->probes + sites->count;
	     probe++)
		for (size_t i = 0; i < USER_PROGRAM_ARGUMENT_LIMIT; i++)
			if (fetch__needs_site_address(fetch_of(probe, i), probe__in_kernel(probe)))
				return true;
	return false;
}

static void emit_arguments(const struct trampoline *trampoline, const struct probe *probe,
			   struct label fault)
{
	for (size_t i = 0; i < USER_PROGRAM_ARGUMENT_LIMIT; i++) {
		if (!fetch_of(probe, i))
			continue;
		compiler__number(&trampoline->compiler, fetch_of(probe, i), fault);
		code__extract(trampoline->code, R0, 0, ABS(width_of(probe, i)),
			      width_of(probe, i) < 0);
		code__store(trampoline->code, WORD(1 + i), R0, 8);
	}
}

static void emit_key_part(const struct trampoline *trampoline, const struct fetch *fetch,
			  size_t offset)
{
	code__set(trampoline->code, R0, 0);
	if (fetch)
		compiler__number(&trampoline->compiler, fetch, trampoline->drop);
	code__store(trampoline->code, slot__plus(trampoline->key, offset), R0, 8);
}

static void emit_key(const struct trampoline *trampoline, const struct site *site)
{
	struct code *code = trampoline->code;

	code__call(code, BPF_FUNC_get_current_pid_tgid);
	if (site->thread) /* a goroutine may change threads */
		code__alu(code, R0, BPF_RSH, 32);
	code__store(code, trampoline->key, R0, 8);
	emit_key_part(trampoline, site->thread, offsetof(struct call_key, thread));
	emit_key_part(trampoline, site->frame, offsetof(struct call_key, frame));
	code__move(code, R0, REG_COOKIE);
	code__alu(code, R0, BPF_RSH, COOKIE_SHAPE.width);
	code__store(code, slot__plus(trampoline->key, offsetof(struct call_key, identity)), R0, 8);
}

static void emit_save(const struct trampoline *trampoline, const struct probe *probe)
{
	struct code *code = trampoline->code;
	const struct label fault = code__label(code), save = code__label(code);

	emit_key(trampoline, probe->site);
	emit_arguments(trampoline, probe, fault);
	code__goto(code, save);
	code__place(code, fault);
	code__store_number(code, WORD_ERR, 1, 8);
	code__place(code, save);
	code__update(code, trampoline->context->calls, trampoline->key, WORD(0), BPF_ANY);
	code__goto(code, trampoline->pass);
}

/* A return whose call was not seen has no arguments, as after a fault. */
static void emit_resume(const struct trampoline *trampoline, const struct probe *probe)
{
	struct code *code = trampoline->code;

	emit_key(trampoline, probe->site);
	code__lookup(code, trampoline->context->calls, trampoline->key, trampoline->fault);
	code__copy(code, WORD(0), slot__at(R0, 0), USER_PROGRAM_WORDS * 8);
	code__delete(code, trampoline->context->calls, trampoline->key);
	code__load(code, R0, WORD_ERR, 8);
	code__if(code, R0, BPF_JNE, 0, trampoline->fault);
}

static void emit_duty(const struct trampoline *trampoline, const struct probe *probe)
{
	const enum duty duty = duty_of(probe);

	if (duty == DUTY_SAVE) {
		emit_save(trampoline, probe);
		return;
	}
	if (duty == DUTY_RESUME)
		emit_resume(trampoline, probe);
	emit_arguments(trampoline, probe, trampoline->fault);
	code__goto(trampoline->code, duty == DUTY_NONE ? trampoline->pass : trampoline->call);
}

/* A link's cookies are the cookies of the program that reports, so a table leads on to these. */
static struct error *emit_retagging(const struct trampoline *trampoline,
				    const struct probe_list *sites, const uint64_t *cookies)
{
	int table;

	TRY(kernel_map__create(BPF_MAP_TYPE_HASH, sizeof(*cookies), sizeof(*cookies), sites->count,
			       &table));
	g_array_append_val(trampoline->context->fds, table);
	if (bpf_map_update_batch(table, sites->cookies, cookies, &(uint32_t){ sites->count }, NULL))
		return error__system(errno, "Cannot fill a BPF map");
	code__store(trampoline->code, trampoline->key, R0, 8);
	code__lookup(trampoline->code, table, trampoline->key, trampoline->drop);
	code__load(trampoline->code, R0, slot__at(R0, 0), 8);
	return NULL;
}

static void emit_result(struct code *code, struct label at, enum trampoline_result result,
			struct label end)
{
	code__place(code, at);
	code__set(code, R0, result);
	code__goto(code, end);
}

/* The code of one site, which ends with its result in R0. */
static void emit_shape(struct trampoline *trampoline, const struct probe *probe)
{
	struct code *code = trampoline->code;
	const struct label end = code__label(code);

	trampoline->fault = code__label(code);
	trampoline->drop = code__label(code);
	trampoline->pass = code__label(code);
	trampoline->call = code__label(code);
	emit_duty(trampoline, probe);
	code__place(code, trampoline->fault);
	code__zero(code, WORD(0), USER_PROGRAM_WORDS * 8);
	code__store_number(code, WORD_ERR, 1, 8);
	emit_result(code, trampoline->call, TRAMPOLINE_CALL, end);
	emit_result(code, trampoline->pass, TRAMPOLINE_PASS, end);
	emit_result(code, trampoline->drop, TRAMPOLINE_DROP, end);
	code__place(code, end);
}

/* Any two that it makes for the same sites lay out the stack alike. */
static struct trampoline trampoline__on(const struct trampoline_context *context,
					const struct probe *probe, struct code *code)
{
	struct trampoline trampoline = { context, code,
					 .key = code__reserve(code, sizeof(struct call_key)) };

	compiler__init(&trampoline.compiler, code, probe->event->target->arch,
		       probe__in_kernel(probe), REG_CONTEXT);
	return trampoline;
}

static struct error *cookie_sites(const struct trampoline_context *context,
				  const struct probe_list *sites, struct cases *cases,
				  uint64_t *cookies)
{
	autofree(code) code = code__new();
	struct trampoline draft = trampoline__on(context, sites->probes, code);

	for (size_t i = 0; i < sites->count; i++) {
		const struct probe *probe = &sites->probes[i];

		cookies[i] = (uint64_t)probe->event->index << COOKIE_EVENT.shift |
			     (uint64_t)probe->site->copy << COOKIE_COPY.shift;
		emit_shape(&draft, probe);
		TRY(cases__add(cases, code, &cookies[i]));
	}
	return NULL;
}

struct error *trampoline__emit(const struct trampoline_context *context,
			       const struct probe_list *sites, struct code *code)
{
	__attribute__((cleanup(cases__exit))) struct cases cases;
	g_autofree uint64_t *cookies = g_new(uint64_t, sites->count);
	const struct probe_list tagged = { sites->probes, cookies, sites->count, sites->site_key };
	struct trampoline trampoline = trampoline__on(context, sites->probes, code);

	cases__init(&cases, COOKIE_SHAPE);
	TRY(cookie_sites(context, sites, &cases, cookies));
	trampoline.drop = code__label(code);
	code__move(code, REG_CONTEXT, R1);
	code__move(code, R7, R2);
	task_filter__emit(context->task_filter, code, trampoline.drop);
	TRY(dispatch__emit(context->dispatch, &tagged, &trampoline.compiler,
			   wants_site_address(sites), code__reserve(code, DISPATCH_BUFFER_SIZE),
			   trampoline.drop));
	if (sites->site_key == SITE_KEY_COOKIE && sites->count > 1)
		TRY(emit_retagging(&trampoline, sites, cookies));
	code__move(code, REG_COOKIE, R0);
	cases__emit(&cases, code);
	code__emit(code, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
	code__place(code, trampoline.drop);
	code__return(code, TRAMPOLINE_DROP);
	return NULL;
}

void trampoline__emit_task_filter(const struct task_filter *task_filter, struct code *code)
{
	const struct label outside = code__label(code);

	task_filter__emit(task_filter, code, outside);
	code__return(code, TRAMPOLINE_CALL);
	code__place(code, outside);
	code__return(code, TRAMPOLINE_PASS);
}
