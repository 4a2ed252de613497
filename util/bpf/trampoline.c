#include "util/bpf/trampoline.h"

#include "util/bpf/user_program.h"

#define WORD(index) slot__at(REG_RECORD, (index)*8)
#define WORD_ERR WORD(0)

enum {
	WORDS_SIZE = USER_PROGRAM_WORDS * 8
};

G_STATIC_ASSERT((int)USER_PROGRAM_WORDS <= (int)SAVED_LIMIT);

/* Stores the arguments that this site supplies. The others stay as they are. */
static void emit_arguments(const struct site_code *site, struct label fault)
{
	const struct event *event = site->offload->event;
	const struct compiler *compiler = &site->locals->compiler;

	for (size_t i = 0; i < MIN(event->argument_count, USER_PROGRAM_ARGUMENT_LIMIT); i++) {
		const struct fetch *fetch = site->offload->site->fetches[i];
		const struct type *type = event->arguments[i].type;

		if (!event__fetches_at(event, site->offload->site, i) || fetch->op == FETCH_COMM ||
		    fetch->op == FETCH_TEXT)
			continue;
		compiler__number(compiler, fetch, fault);
		if (type__is_scalar(type))
			code__extract(compiler->code, R0, 0, 8 * type->size, type->is_signed);
		code__store(compiler->code, WORD(1 + i), R0, 8);
	}
}

/* A call keeps its words for the return. */
static void emit_save(const struct site_code *site, const struct call_table *calls)
{
	const struct locals *locals = site->locals;
	struct code *code = locals->code;
	const struct label fault = code__label(code), save = code__label(code),
			   done = code__label(code);

	site_code__call_key(site, done);
	emit_arguments(site, fault);
	code__goto(code, save);
	code__place(code, fault);
	code__store_number(code, WORD_ERR, 1, 8);
	code__place(code, save);
	code__zero(code, locals->saved, sizeof(struct saved));
	code__copy(code, SLOT_OF(locals->saved, struct saved, values), WORD(0), WORDS_SIZE);
	call_table__emit_store(calls, locals);
	code__place(code, done);
}

/* A return whose call was not seen has no arguments, as after a fault. */
static void emit_restore(const struct site_code *site, const struct call_table *calls,
			 struct label fault)
{
	struct code *code = site->locals->code;

	site_code__call_key(site, fault);
	call_table__emit_take(calls, site->locals, fault);
	code__copy(code, WORD(0), SLOT_OF(site->locals->saved, struct saved, values), WORDS_SIZE);
	code__load(code, R0, WORD_ERR, 8);
	code__if(code, R0, BPF_JNE, 0, fault);
}

void trampoline__emit(const struct site_code *site, const struct call_table *calls)
{
	const struct event *event = site->offload->event;
	const struct site *place = site->offload->site;
	struct code *code = site->locals->code;
	const bool is_one_end =
		event->is_paired && !(place->shared && place->shared->returns_at_once);
	const bool runs_at_return = is_one_end && event->spec->point.is_return;
	const struct label fault = code__label(code), call = code__label(code);

	/* It runs where its definition says, although --latency and --graph probe both ends. */
	if (is_one_end && runs_at_return == (place->role == SITE_CALL)) {
		if (runs_at_return)
			emit_save(site, calls);
		code__set(code, R0, TRAMPOLINE_PASS);
		return;
	}
	if (runs_at_return)
		emit_restore(site, calls, fault);
	emit_arguments(site, fault);
	code__goto(code, call);
	code__place(code, fault);
	code__zero(code, WORD(0), WORDS_SIZE);
	code__store_number(code, WORD_ERR, 1, 8);
	code__place(code, call);
	code__set(code, R0, TRAMPOLINE_CALL);
}
