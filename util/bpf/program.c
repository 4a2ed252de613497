/*
 * Writes the program of a handler:
 *
 *	task filter, dispatch, the site's classifier, and by its verdict one of
 *		drop | count | add to the table | open a call | the site's fetcher, and send
 *
 * Only classifiers and fetchers differ between sites. The rest is there once, if any site needs it.
 */
#include <errno.h>

#include "util/bpf/cases.h"
#include "util/bpf/handler_private.h"
#include "util/bpf/record.h"

enum verdict {
	VERDICT_DROP,
	VERDICT_COUNT,
	VERDICT_ADD,
	VERDICT_OPEN,
	VERDICT_PASS,
	VERDICT_KINDS
};

/* A program at a user site can be preempted, so a CPU has several records to take turns on. */
enum {
	USER_RECORDS = 8,
	CLAIM_SIZE = 8,
};

struct program {
	struct handler *handler;
	const struct program_request *request;
	struct code *code;
	struct locals locals;
	struct locals draft; /* the same stack, with the code of one site at a time */
	struct cases classifiers, fetchers;
	bool gives[VERDICT_KINDS];
	bool wants_address;
	size_t record_capacity;
	int records;
};

/* A classifier ends with its verdict in R0. */
static void give(struct program *program, enum verdict verdict, struct label end)
{
	program->gives[verdict] |= code__is_reachable(program->draft.code);
	code__set(program->draft.code, R0, verdict);
	code__goto(program->draft.code, end);
}

static void classifier_call(struct program *program, const struct site_code *site, struct label end)
{
	const struct locals *locals = site->locals;
	const struct site_code keyed = { locals, site->offload, code__label(locals->code) };

	site_code__call_key(site, site->unsure);
	code__zero(locals->code, locals->saved, sizeof(struct saved));
	for (size_t i = 0; i < site->offload->saved_count; i++)
		site_code__store_number(
			&keyed, site->offload->saved[i],
			slot__plus(SLOT_OF(locals->saved, struct saved, values), 8 * i),
			slot__plus(SLOT_OF(locals->saved, struct saved, states), i));
	give(program, VERDICT_OPEN, end);
	code__place(locals->code, keyed.unsure);
	call_table__emit_forget(&program->handler->calls, locals);
	code__goto(locals->code, site->unsure);
}

/* A return that finds no call goes to the sinks, which may have been given the call. */
static void close_call(const struct program *program, const struct site_code *site)
{
	const struct locals *locals = site->locals;

	code__call(locals->code, BPF_FUNC_ktime_get_ns);
	code__move(locals->code, REG_DURATION, R0);
	site_code__call_key(site, site->unsure);
	call_table__emit_take(&program->handler->calls, locals, site->unsure);
	call_table__emit_pop(&program->handler->calls, locals);
	code__load(locals->code, R0, SLOT_OF(locals->saved, struct saved, time_ns), 8);
	code__alu_reg(locals->code, REG_DURATION, BPF_SUB, R0);
}

static void classifier_hit(struct program *program, const struct site_code *site, struct label end)
{
	const struct offload *offload = site->offload;
	const struct aggregation_map *aggregation = program->handler->aggregation;
	const struct label fails = code__label(site->locals->code);

	if (program->request->counts_returns && !offload->event->is_paired)
		handler__emit_count(program->handler, site->locals->code, COUNTER_RETURNS);
	if (offload->is_aggregated && offload->event->is_paired)
		close_call(program, site);
	site_code__test(site, fails);
	if (!offload->is_aggregated) {
		code__goto(site->locals->code, site->unsure);
	} else if (aggregation_map__needs_table(aggregation, offload->event)) {
		aggregation_map__emit_entry(aggregation, site);
		give(program, VERDICT_ADD, end);
	} else {
		give(program, VERDICT_COUNT, end);
	}
	code__place(site->locals->code, fails);
	give(program, VERDICT_DROP, end);
}

/* Returns whether the hit may be passed on. */
static bool write_classifier(struct program *program, const struct site_code *site)
{
	struct code *code = site->locals->code;
	const struct label end = code__label(code);
	const bool opens = site->offload->is_aggregated && site->offload->site->role == SITE_CALL;
	bool passes;

	if (opens)
		classifier_call(program, site, end);
	else
		classifier_hit(program, site, end);
	code__place(code, site->unsure);
	passes = opens || code__is_reachable(code);
	give(program, VERDICT_PASS, end);
	code__place(code, end);
	return passes;
}

static bool uses_static_data(const struct probe *probe)
{
	for (size_t i = 0; i < probe->event->argument_count; i++)
		if (fetch__needs_site_address(probe->site->fetches[i], probe__in_kernel(probe)))
			return true;
	return false;
}

static struct error *write_site(struct program *program, const struct probe *probe,
				uint64_t *cookie)
{
	struct handler *handler = program->handler;
	struct offload offload;
	struct site_code site = { &program->draft, &offload, code__label(program->draft.code) };
	bool fills;

	offload__init(&offload, handler->query, probe, handler->knows_ids);
	if (probe->event->is_paired && (offload.is_aggregated || offload.saved_count) &&
	    handler->calls.map < 0)
		TRY(call_table__init(&handler->calls));
	fills = write_classifier(program, &site) && !program->request->event_emits;
	program->wants_address |= fills || uses_static_data(probe);
	TRY(cases__add(&program->classifiers, program->draft.code, cookie));
	if (!fills)
		return NULL;
	program->record_capacity = MAX(program->record_capacity, record__capacity(&offload));
	if (program->record_capacity > RECORD_LIMIT)
		return error__new(ERROR_TOO_BIG, "The values take more than %d bytes.",
				  RECORD_LIMIT);
	record__emit_fill(&site, &handler->calls);
	return cases__add(&program->fetchers, program->draft.code, cookie);
}

/* Without values to fetch or a call to pair, a site's code depends on nothing but its role. */
static bool is_bare(const struct probe *probe)
{
	return !probe->event->argument_count && !probe->event->is_paired;
}

static struct error *write_sites(struct program *program, uint64_t *cookies)
{
	const struct program_request *request = program->request;
	uint64_t shape = 0;

	for (size_t i = 0; i < request->count; i++) {
		const struct probe *probe = &request->probes[i];

		if (!i || !is_bare(probe) || !is_bare(probe - 1) ||
		    probe->site->role != probe[-1].site->role) {
			shape = 0;
			TRY(write_site(program, probe, &shape));
		}
		cookies[i] |= shape;
	}
	return NULL;
}

static void emit_count(const struct program *program, enum counter counter)
{
	handler__emit_count(program->handler, program->code, counter);
}

/* Sends the R5 bytes at @from. */
static void emit_send(const struct program *program, struct slot from)
{
	struct code *code = program->code;
	const struct label done = code__label(code);

	code__move(code, R1, REG_CONTEXT);
	code__map(code, R2, program->handler->outputs);
	code__set(code, R3, BPF_F_CURRENT_CPU);
	code__address(code, R4, from);
	code__call(code, BPF_FUNC_perf_event_output);
	code__if(code, R0, BPF_JEQ, 0, done);
	code__if(code, R0, BPF_JEQ, -ENOSPC, done);
	emit_count(program, COUNTER_UNSENT);
	code__place(code, done);
}

/* A full table loses nothing while the rings keep up: the entry goes through them. */
static void emit_add(const struct program *program)
{
	const struct aggregation_map *aggregation = program->handler->aggregation;
	const struct label full = code__label(program->code);

	aggregation_map__emit_add(aggregation, &program->locals, full);
	code__return(program->code, 0);
	code__place(program->code, full);
	code__set(program->code, R5, aggregation_map__entry_size(aggregation));
	emit_send(program, program->locals.entry);
}

/* A call that finds the table full goes to the sinks, and so will its return. */
static void emit_open(const struct program *program, struct label pass)
{
	const struct call_table *calls = &program->handler->calls;
	const struct locals *locals = &program->locals;
	struct code *code = program->code;
	const struct label dropped = code__label(code), store = code__label(code);

	call_table__emit_push(calls, locals, dropped);
	code__goto(code, store);
	code__place(code, dropped);
	emit_count(program, COUNTER_DROPPED_CALLS);
	code__place(code, store);
	code__call(code, BPF_FUNC_ktime_get_ns);
	code__store(code, SLOT_OF(locals->saved, struct saved, time_ns), R0, 8);
	call_table__emit_store(calls, locals);
	code__if(code, R0, BPF_JNE, 0, pass);
}

static int record_count(const struct program *program)
{
	return program->locals.compiler.in_kernel ? 1 : USER_RECORDS;
}

/* Points REG_RECORD at a free record of this CPU, which the word before it marks as taken. */
static void emit_claim(const struct program *program, struct label none)
{
	struct code *code = program->code;
	const struct label claimed = code__label(code);

	for (int i = 0; i < record_count(program); i++) {
		code__store_number(code, program->locals.buffer, i, sizeof(uint32_t));
		code__lookup(code, program->records, program->locals.buffer, none);
		code__address(code, REG_RECORD, slot__at(R0, CLAIM_SIZE));
		code__set(code, R1, 1);
		code__atomic(code, slot__at(R0, 0), BPF_XCHG, R1);
		code__if(code, R1, BPF_JEQ, 0, claimed);
	}
	code__goto(code, none);
	code__place(code, claimed);
}

static void emit_pass(const struct program *program)
{
	struct code *code = program->code;
	const struct label none = code__label(code), release = code__label(code);

	if (program->request->event_emits) {
		code__return(code, 1);
		return;
	}
	emit_claim(program, none);
	cases__emit(&program->fetchers, code);
	code__load(code, R5, slot__at(REG_RECORD, offsetof(struct record_header, size)), 4);
	code__if(code, R5, BPF_JGT, program->record_capacity, release);
	emit_send(program, slot__at(REG_RECORD, 0));
	code__place(code, release);
	code__zero(code, slot__at(REG_RECORD, -CLAIM_SIZE), CLAIM_SIZE);
	code__return(code, 0);
	code__place(code, none);
	emit_count(program, COUNTER_UNSENT);
}

static void emit_verdicts(const struct program *program)
{
	struct code *code = program->code;
	struct label labels[VERDICT_KINDS];

	for (int i = VERDICT_DROP + 1; i < VERDICT_KINDS; i++) {
		labels[i] = code__label(code);
		if (program->gives[i])
			code__if(code, R0, BPF_JEQ, i, labels[i]);
	}
	for (int i = VERDICT_DROP + 1; i < VERDICT_KINDS; i++) {
		code__return(code, 0);
		code__place(code, labels[i]);
		if (!code__is_reachable(code))
			continue;
		if (i == VERDICT_COUNT)
			aggregation_map__emit_count(program->handler->aggregation,
						    &program->locals);
		else if (i == VERDICT_ADD)
			emit_add(program);
		else if (i == VERDICT_OPEN)
			emit_open(program, labels[VERDICT_PASS]);
		else
			emit_pass(program);
	}
}

static struct error *write_and_load(struct program *program, uint64_t *cookies, int *ret)
{
	const struct program_request *request = program->request;
	const struct probe_list sites = { request->probes, cookies, request->count,
					  request->site_key };
	struct handler *handler = program->handler;
	struct code *code = program->code;
	const struct label unknown = code__label(code), done = code__label(code);

	TRY(write_sites(program, cookies));
	if (program->record_capacity || program->gives[VERDICT_ADD])
		TRY(handler__open_outputs(handler));
	if (program->record_capacity)
		TRY(kernel_map__create(BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
				       CLAIM_SIZE + program->record_capacity, record_count(program),
				       &program->records));
	code__move(code, REG_CONTEXT, R1);
	if (request->counts_runs)
		TRY(handler__emit_count_run(handler, &program->locals));
	if (request->is_confined) {
		task_filter__emit_switch(handler->task_filter, code, done);
	} else {
		TRY(task_filter__learn_tasks(handler->task_filter));
		task_filter__emit(handler->task_filter, code, done);
	}
	TRY(dispatch__emit(handler->dispatch, &sites, &program->locals.compiler,
			   program->wants_address, program->locals.buffer, unknown));
	code__move(code, REG_COOKIE, R0);
	cases__emit(&program->classifiers, code);
	emit_verdicts(program);
	code__return(code, 0);
	code__place(code, unknown);
	emit_count(program, COUNTER_UNKNOWN_SITE);
	code__place(code, done);
	code__return(code, 0);
	return code__load_program(code, BPF_PROG_TYPE_KPROBE, request->attach_type, ret);
}

static void locals__init(struct locals *locals, struct code *code,
			 const struct program_request *request)
{
	const struct probe *probe = request->probes;

	locals->code = code;
	locals->lacks_stack_pointer = request->lacks_stack_pointer;
	compiler__init(&locals->compiler, code, probe->event->target->arch, probe__in_kernel(probe),
		       REG_CONTEXT);
	locals->buffer =
		code__reserve(code, MAX((int)SHORT_STRING_SIZE, (int)DISPATCH_BUFFER_SIZE));
	locals->call_key = code__reserve(code, sizeof(struct call_key));
	locals->saved = code__reserve(code, sizeof(struct saved));
	locals->entry = code__reserve(code, sizeof(struct aggregation_entry));
}

struct error *program__load(struct handler *handler, const struct program_request *request,
			    uint64_t *cookies, int *ret)
{
	autofree(code) code = code__new();
	autofree(code) draft = code__new();
	struct program program = { handler, request, code, .records = -1 };
	struct error *err;

	locals__init(&program.locals, code, request);
	locals__init(&program.draft, draft, request);
	cases__init(&program.classifiers, COOKIE_CLASSIFIER);
	cases__init(&program.fetchers, COOKIE_FETCHER);
	err = write_and_load(&program, cookies, ret);
	cases__exit(&program.classifiers);
	cases__exit(&program.fetchers);
	fd__close(&program.records);
	return err;
}
