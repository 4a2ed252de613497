#include "util/object/prologue.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "util/bpf/load.h"
#include "util/object/callee.h"

/* R6 holds the registers' address, R7 that of the callee's words, and R8 the site's tag. */
#define WORD(index) slot__at(R7, (index)*8)
#define WORD_ERR WORD(0)

enum {
	OPEN_CALL_LIMIT = 1 << 14,
	/* A tag's low bits number the site's shape, and the rest tell its calls from others. */
	SHAPE_BITS = 20,
	COPY_BITS = 20,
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

static bool is_same_fetch(const struct fetch *a, const struct fetch *b)
{
	return a && b ? fetch__equal(a, b) : a == b;
}

static bool has_same_shape(const struct probe *a, const struct probe *b)
{
	for (size_t i = 0; i < CALLEE_ARGUMENT_LIMIT; i++)
		if (!is_same_fetch(fetch_of(a, i), fetch_of(b, i)) ||
		    (fetch_of(a, i) && width_of(a, i) != width_of(b, i)))
			return false;
	return duty_of(a) == duty_of(b) && is_same_fetch(a->site->frame, b->site->frame) &&
	       is_same_fetch(a->site->thread, b->site->thread);
}

/* Appends to @shapes a probe for each set that needs the same code, and returns the tags. */
static uint64_t *tag_sites(const struct tagged_probes *sites, GPtrArray *shapes)
{
	uint64_t *tags = g_new(uint64_t, sites->count);

	for (size_t i = 0; i < sites->count; i++) {
		const struct probe *probe = &sites->probes[i];
		uint64_t shape = 0;

		while (shape < shapes->len && !has_same_shape(shapes->pdata[shape], probe))
			shape++;
		if (shape == shapes->len)
			g_ptr_array_add(shapes, (void *)probe);
		tags[i] = ((uint64_t)probe->event->index << COPY_BITS | probe->site->copy)
				  << SHAPE_BITS |
			  shape;
	}
	return tags;
}

static bool wants_site_address(const GPtrArray *shapes)
{
	for (size_t i = 0; i < shapes->len * CALLEE_ARGUMENT_LIMIT; i++) {
		const struct probe *probe = shapes->pdata[i / CALLEE_ARGUMENT_LIMIT];
		const struct fetch *fetch = fetch_of(probe, i % CALLEE_ARGUMENT_LIMIT);

		if (fetch && fetch__needs_site_address(fetch, probe__in_kernel(probe)))
			return true;
	}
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
	code__store(code, slot__plus(prologue->key, offsetof(struct call_key, identity)), R8, 8);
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

static void emit_shape(const struct prologue *prologue, const struct probe *probe)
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

static void emit_shapes(const struct prologue *prologue, const GPtrArray *shapes)
{
	struct code *code = prologue->code;
	g_autofree struct label *cases = g_new(struct label, shapes->len);

	code__move(code, R8, R0);
	code__alu(code, R8, BPF_RSH, SHAPE_BITS);
	code__alu(code, R0, BPF_AND, (1 << SHAPE_BITS) - 1);
	for (size_t i = 0; i < shapes->len; i++)
		cases[i] = code__label(code);
	code__switch(code, R0, cases, shapes->len);
	for (size_t i = 0; i < shapes->len; i++) {
		code__place(code, cases[i]);
		emit_shape(prologue, shapes->pdata[i]);
	}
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

static void emit_ends(const struct prologue *prologue)
{
	struct code *code = prologue->code;

	code__place(code, prologue->fault);
	code__zero(code, WORD(0), CALLEE_WORDS * 8);
	code__store_number(code, WORD_ERR, 1, 8);
	code__place(code, prologue->call);
	code__return(code, PROLOGUE_CALL);
	code__place(code, prologue->pass);
	code__return(code, PROLOGUE_PASS);
	code__place(code, prologue->drop);
	code__return(code, PROLOGUE_DROP);
}

struct error *prologue__emit(const struct prologue_context *context,
			     const struct tagged_probes *sites, struct code *code)
{
	g_autoptr(GPtrArray) shapes = g_ptr_array_new();
	g_autofree uint64_t *tags = tag_sites(sites, shapes);
	const struct tagged_probes tagged = { sites->probes, tags, sites->count, sites->clue };
	struct prologue prologue = { .context = context, .code = code };

	prologue.key = code__reserve(code, sizeof(struct call_key));
	prologue.fault = code__label(code);
	prologue.drop = code__label(code);
	prologue.pass = code__label(code);
	prologue.call = code__label(code);
	code__move(code, R6, R1);
	code__move(code, R7, R2);
	compiler__init(&prologue.compiler, code, sites->probes->event->target->arch,
		       probe__in_kernel(sites->probes), R6);
	gate__emit(context->gate, code, prologue.drop);
	TRY(dispatch__emit(context->dispatch, &tagged, &prologue.compiler,
			   wants_site_address(shapes), code__reserve(code, DISPATCH_BUFFER_SIZE),
			   prologue.drop));
	if (sites->clue == CLUE_COOKIE && sites->count > 1)
		TRY(emit_retagging(&prologue, sites, tags));
	emit_shapes(&prologue, shapes);
	emit_ends(&prologue);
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
