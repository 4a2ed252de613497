#include "util/object/prologue.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "util/bpf/load.h"
#include "util/bpf/shapes.h"
#include "util/object/callee.h"

/* R7 holds the address of the callee's words. */
#define WORD(index) slot__at(R7, (index)*8)
#define WORD_ERR WORD(0)

/* What a site's tag holds. The event and the copy tell its calls from others. */
#define TAG_SHAPE ((struct tag_field){ 0, 20 })
#define TAG_COPY ((struct tag_field){ 20, 20 })
#define TAG_EVENT ((struct tag_field){ 40, 24 })

enum {
	OPEN_CALL_LIMIT = 1 << 14
};

struct call_key {
	uint64_t task, thread, frame, identity;
};

struct prologue {
	const struct prologue_context *context;
	struct code *code;
	struct compiler compiler;
	struct slot key;
	struct label fault, drop, pass, call;
};

struct error *prologue__create_calls(int *ret)
{
	/* Calls that never return make room in the end. */
	return kernel_map__create(BPF_MAP_TYPE_LRU_HASH, sizeof(struct call_key), CALLEE_WORDS * 8,
				  OPEN_CALL_LIMIT, ret);
}

bool event__is_handled_at_return(const struct event *event)
{
	return event->is_paired && event->spec->point.is_return;
}

/* What a site does for the callee. */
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

static bool wants_site_address(const struct tagged_probes *sites)
{
	for (const struct probe *probe = sites->probes; probe < sites->probes + sites->count;
	     probe++)
		for (size_t i = 0; i < CALLEE_ARGUMENT_LIMIT; i++)
			if (fetch__needs_site_address(fetch_of(probe, i), probe__in_kernel(probe)))
				return true;
	return false;
}

static void emit_arguments(const struct prologue *prologue, const struct probe *probe,
			   struct label fault)
{
	for (size_t i = 0; i < CALLEE_ARGUMENT_LIMIT; i++) {
		if (!fetch_of(probe, i))
			continue;
		compiler__number(&prologue->compiler, fetch_of(probe, i), fault);
		code__extract(prologue->code, R0, 0, ABS(width_of(probe, i)),
			      width_of(probe, i) < 0);
		code__store(prologue->code, WORD(1 + i), R0, 8);
	}
}

static void emit_key_part(const struct prologue *prologue, const struct fetch *fetch, size_t offset)
{
	code__set(prologue->code, R0, 0);
	if (fetch)
		compiler__number(&prologue->compiler, fetch, prologue->drop);
	code__store(prologue->code, slot__plus(prologue->key, offset), R0, 8);
}

static void emit_key(const struct prologue *prologue, const struct site *site)
{
	struct code *code = prologue->code;

	code__call(code, BPF_FUNC_get_current_pid_tgid);
	if (site->thread) /* a goroutine may change threads */
		code__alu(code, R0, BPF_RSH, 32);
	code__store(code, prologue->key, R0, 8);
	emit_key_part(prologue, site->thread, offsetof(struct call_key, thread));
	emit_key_part(prologue, site->frame, offsetof(struct call_key, frame));
	code__move(code, R0, REG_TAG);
	code__alu(code, R0, BPF_RSH, TAG_SHAPE.width);
	code__store(code, slot__plus(prologue->key, offsetof(struct call_key, identity)), R0, 8);
}

static void emit_save(const struct prologue *prologue, const struct probe *probe)
{
	struct code *code = prologue->code;
	const struct label fault = code__label(code), save = code__label(code);

	emit_key(prologue, probe->site);
	emit_arguments(prologue, probe, fault);
	code__goto(code, save);
	code__place(code, fault);
	code__store_number(code, WORD_ERR, 1, 8);
	code__place(code, save);
	code__update(code, prologue->context->calls, prologue->key, WORD(0), BPF_ANY);
	code__goto(code, prologue->pass);
}

/* A return whose call was not seen has no arguments, as after a fault. */
static void emit_resume(const struct prologue *prologue, const struct probe *probe)
{
	struct code *code = prologue->code;

	emit_key(prologue, probe->site);
	code__lookup(code, prologue->context->calls, prologue->key, prologue->fault);
	code__copy(code, WORD(0), slot__at(R0, 0), CALLEE_WORDS * 8);
	code__delete(code, prologue->context->calls, prologue->key);
	code__load(code, R0, WORD_ERR, 8);
	code__if(code, R0, BPF_JNE, 0, prologue->fault);
}

static void emit_duty(const struct prologue *prologue, const struct probe *probe)
{
	const enum duty duty = duty_of(probe);

	if (duty == DUTY_SAVE) {
		emit_save(prologue, probe);
		return;
	}
	if (duty == DUTY_RESUME)
		emit_resume(prologue, probe);
	emit_arguments(prologue, probe, prologue->fault);
	code__goto(prologue->code, duty == DUTY_NONE ? prologue->pass : prologue->call);
}

/* A link's cookies are the tags of the program that reports, so a table leads on to these. */
static struct error *emit_retagging(const struct prologue *prologue,
				    const struct tagged_probes *sites, const uint64_t *tags)
{
	int table;

	TRY(kernel_map__create(BPF_MAP_TYPE_HASH, sizeof(*tags), sizeof(*tags), sites->count,
			       &table));
	g_array_append_val(prologue->context->fds, table);
	if (bpf_map_update_batch(table, sites->tags, tags, &(uint32_t){ sites->count }, NULL))
		return error__system(errno, "Cannot fill a BPF map");
	code__store(prologue->code, prologue->key, R0, 8);
	code__lookup(prologue->code, table, prologue->key, prologue->drop);
	code__load(prologue->code, R0, slot__at(R0, 0), 8);
	return NULL;
}

static void emit_result(struct code *code, struct label at, enum prologue_result result,
			struct label end)
{
	code__place(code, at);
	code__set(code, R0, result);
	code__goto(code, end);
}

/* The code of one site, which ends with its result in R0. */
static void emit_shape(struct prologue *prologue, const struct probe *probe)
{
	struct code *code = prologue->code;
	const struct label end = code__label(code);

	prologue->fault = code__label(code);
	prologue->drop = code__label(code);
	prologue->pass = code__label(code);
	prologue->call = code__label(code);
	emit_duty(prologue, probe);
	code__place(code, prologue->fault);
	code__zero(code, WORD(0), CALLEE_WORDS * 8);
	code__store_number(code, WORD_ERR, 1, 8);
	emit_result(code, prologue->call, PROLOGUE_CALL, end);
	emit_result(code, prologue->pass, PROLOGUE_PASS, end);
	emit_result(code, prologue->drop, PROLOGUE_DROP, end);
	code__place(code, end);
}

/* Any two that it makes for the same sites lay out the stack alike. */
static struct prologue prologue__on(const struct prologue_context *context,
				    const struct probe *probe, struct code *code)
{
	struct prologue prologue = { context, code,
				     .key = code__reserve(code, sizeof(struct call_key)) };

	compiler__init(&prologue.compiler, code, probe->event->target->arch,
		       probe__in_kernel(probe), REG_CONTEXT);
	return prologue;
}

static struct error *tag_sites(const struct prologue_context *context,
			       const struct tagged_probes *sites, struct shapes *shapes,
			       uint64_t *tags)
{
	autofree(code) code = code__new();
	struct prologue draft = prologue__on(context, sites->probes, code);

	for (size_t i = 0; i < sites->count; i++) {
		const struct probe *probe = &sites->probes[i];

		tags[i] = (uint64_t)probe->event->index << TAG_EVENT.shift |
			  (uint64_t)probe->site->copy << TAG_COPY.shift;
		emit_shape(&draft, probe);
		TRY(shapes__add(shapes, code, &tags[i]));
	}
	return NULL;
}

struct error *prologue__emit(const struct prologue_context *context,
			     const struct tagged_probes *sites, struct code *code)
{
	__attribute__((cleanup(shapes__exit))) struct shapes shapes;
	g_autofree uint64_t *tags = g_new(uint64_t, sites->count);
	const struct tagged_probes tagged = { sites->probes, tags, sites->count, sites->clue };
	struct prologue prologue = prologue__on(context, sites->probes, code);

	shapes__init(&shapes, TAG_SHAPE);
	TRY(tag_sites(context, sites, &shapes, tags));
	prologue.drop = code__label(code);
	code__move(code, REG_CONTEXT, R1);
	code__move(code, R7, R2);
	gate__emit(context->gate, code, prologue.drop);
	TRY(dispatch__emit(context->dispatch, &tagged, &prologue.compiler,
			   wants_site_address(sites), code__reserve(code, DISPATCH_BUFFER_SIZE),
			   prologue.drop));
	if (sites->clue == CLUE_COOKIE && sites->count > 1)
		TRY(emit_retagging(&prologue, sites, tags));
	code__move(code, REG_TAG, R0);
	shapes__emit(&shapes, code);
	code__emit(code, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
	code__place(code, prologue.drop);
	code__return(code, PROLOGUE_DROP);
	return NULL;
}

void prologue__emit_gate(const struct gate *gate, struct code *code)
{
	const struct label outside = code__label(code);

	gate__emit(gate, code, outside);
	code__return(code, PROLOGUE_CALL);
	code__place(code, outside);
	code__return(code, PROLOGUE_PASS);
}
