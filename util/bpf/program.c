/*
 * Every program has one skeleton:
 *
 *	task filter
 *	dispatch: the site's cookie, which picks its case in each switch below
 *	switch: the site's trampoline, and the user's program, if there is one
 *	switch: the site's classifier, and by its verdict one of
 *		drop | count | add to the map | open a call | switch: the site's fetcher, and send
 *
 * Only the cases differ between sites. The rest is there once, if any site needs it. Around
 * a user's program the two halves are functions, and each dispatches, so that it keeps the stack
 * to itself.
 */
#include "util/bpf/program.h"

#include <errno.h>

#include "util/base/array.h"
#include "util/bpf/cases.h"
#include "util/bpf/record.h"
#include "util/bpf/trampoline.h"

enum verdict {
	VERDICT_DROP,
	VERDICT_IGNORE, /* the same, but not for failing the condition */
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
	RECORD_START = CLAIM_SIZE + RINGBUF_HEADER_SIZE,
};

G_STATIC_ASSERT(RECORD_START + RECORD_LIMIT <= RINGBUF_RECORD_LIMIT);

struct program {
	struct handler *handler;
	const struct program_request *request;
	struct probe_list sites;
	struct code *code;
	struct locals locals;
	struct locals site_locals; /* the same stack, with the code of one site at a time */
	struct cases trampolines, classifiers, fetchers;
	bool gives[VERDICT_KINDS];
	bool wants_address;
	size_t record_capacity;
	int records;
};

static void emit_count(const struct handler *handler, struct code *code, enum counter counter)
{
	shared_memory__emit_increment(&handler->counters, code, counter * sizeof(uint64_t));
}

/* A classifier ends with its verdict in R0. */
static void give(struct program *program, enum verdict verdict, struct label end)
{
	program->gives[verdict] |= code__is_reachable(program->site_locals.code);
	code__set(program->site_locals.code, R0, verdict);
	code__goto(program->site_locals.code, end);
}

static void classify_call(struct program *program, const struct site_code *site, struct label end)
{
	const struct locals *locals = site->locals;
	const struct site_code keyed = { locals, site->offload, code__label(locals->code) };

	site_code__call_key(site, site->unsure);
	code__zero(locals->code, locals->saved, sizeof(struct saved));
	if (!locals->compiler.in_kernel)
		site_code__save_thread(site);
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
	if (!locals->compiler.in_kernel)
		call_table__emit_note_return(&program->handler->calls, locals);
	call_table__emit_pop(&program->handler->calls, locals);
	code__load(locals->code, R0, SLOT_OF(locals->saved, struct saved, time_ns), 8);
	code__alu_reg(locals->code, REG_DURATION, BPF_SUB, R0);
}

static void classify_hit(struct program *program, const struct site_code *site, struct label end)
{
	const struct offload *offload = site->offload;
	const struct aggregation_map *aggregation = program->handler->aggregation;
	const struct label fails = code__label(site->locals->code);

	if (program->request->counts_returns && !offload->event->is_paired)
		emit_count(program->handler, site->locals->code, COUNTER_RETURNS);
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
	const struct label outside = code__label(code);
	bool passes;

	if (site->offload->site->guard) {
		compiler__number(&site->locals->compiler, site->offload->site->guard, outside);
		code__if(code, R0, BPF_JEQ, 0, outside);
	}
	if (site->offload->graph_role)
		graph_filter__emit(program->handler->graph_filter, site->offload->graph_role, code,
				   outside);
	if (opens)
		classify_call(program, site, end);
	else
		classify_hit(program, site, end);
	code__place(code, site->unsure);
	passes = opens || code__is_reachable(code);
	give(program, VERDICT_PASS, end);
	code__place(code, outside);
	give(program, VERDICT_IGNORE, end);
	code__place(code, end);
	return passes;
}

static bool uses_static_data(const struct probe *probe)
{
	for (size_t i = 0; i < probe->event->argument_count; i++)
		if (fetch__needs_site_address(probe->site->fetches[i], probe__in_kernel(probe)))
			return true;
	for (size_t i = 0; probe->site->saved && i < SAVED_LIMIT; i++)
		if (fetch__needs_site_address(probe->site->saved[i], probe__in_kernel(probe)))
			return true;
	return false;
}

static struct error *write_site(struct program *program, const struct probe *probe,
				uint64_t *cookie)
{
	struct handler *handler = program->handler;
	const struct offload *offload = probe->offload;
	const struct site_code site = { &program->site_locals, offload,
					code__label(program->site_locals.code) };
	bool fills;

	if (offload->graph_role)
		TRY(graph_filter__init(handler->graph_filter));
	if (probe->event->is_paired && (offload->is_aggregated || offload->saved_count))
		TRY(call_table__need(&handler->calls, BPF_MAP_TYPE_HASH));
	/* A call that ends in a jump may never be seen to return. */
	if (offload->operand_count)
		TRY(call_table__need(&handler->calls, probe->site->shared ? BPF_MAP_TYPE_LRU_HASH
									  : BPF_MAP_TYPE_HASH));
	if (probe->event->is_paired && offload->is_aggregated && !probe__in_kernel(probe))
		TRY(call_table__need_returns(&handler->calls));
	fills = write_classifier(program, &site) && !program->request->event_emits;
	program->wants_address |= fills;
	TRY(cases__add(&program->classifiers, program->site_locals.code, cookie));
	if (!fills)
		return NULL;
	program->record_capacity = MAX(program->record_capacity, record__capacity(offload));
	if (program->record_capacity > RECORD_LIMIT)
		return error__new(ERROR_TOO_BIG, "The values take more than %d bytes.",
				  RECORD_LIMIT);
	record__emit_fill(&site, &handler->calls);
	return cases__add(&program->fetchers, program->site_locals.code, cookie);
}

/* Without values to fetch or a call to pair, a site's code depends on nothing but its role. */
static bool is_bare(const struct probe *probe)
{
	return !probe->event->argument_count && !probe->event->is_paired && !probe->site->guard;
}

static struct error *write_sites(struct program *program, uint64_t *cookies)
{
	const struct program_request *request = program->request;
	uint64_t cases = 0;

	for (size_t i = 0; i < request->count; i++) {
		const struct probe *probe = &request->probes[i];

		if (!i || !is_bare(probe) || !is_bare(probe - 1) ||
		    probe->site->role != probe[-1].site->role) {
			cases = 0;
			TRY(write_site(program, probe, &cases));
		}
		cookies[i] |= cases;
	}
	return NULL;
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
	emit_count(program->handler, code, COUNTER_UNSENT);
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

static void emit_store_call(const struct program *program, int flags)
{
	const struct locals *locals = &program->locals;

	code__call(program->code, BPF_FUNC_ktime_get_ns);
	code__store(program->code, SLOT_OF(locals->saved, struct saved, time_ns), R0, 8);
	code__update(program->code, program->handler->calls.map, locals->call_key, locals->saved,
		     flags);
}

/* A call that finds the table full goes to the sinks, and so will its return. */
static void emit_open(const struct program *program, struct label pass)
{
	const struct call_table *calls = &program->handler->calls;
	const struct locals *locals = &program->locals;
	struct code *code = program->code;
	const struct label dropped = code__label(code), store = code__label(code),
			   taken = code__label(code);

	/* Nearly always the key is free, which spares the search for a call to set aside. */
	emit_store_call(program, BPF_NOEXIST);
	code__if(code, R0, BPF_JNE, 0, taken);
	code__return(code, 0);
	code__place(code, taken);
	call_table__emit_push(calls, locals, dropped);
	code__goto(code, store);
	code__place(code, dropped);
	emit_count(program->handler, code, COUNTER_DROPPED_CALLS);
	code__place(code, store);
	emit_store_call(program, BPF_ANY);
	code__if(code, R0, BPF_JNE, 0, pass);
}

static int record_count(const struct program *program)
{
	return program->locals.compiler.in_kernel ? 1 : USER_RECORDS;
}

/* Points REG_RECORD at a free record of this CPU, which a word before it marks as taken. */
static void emit_claim(const struct program *program, struct label none)
{
	struct code *code = program->code;
	const struct label claimed = code__label(code);
	const bool may_be_preempted = running_kernel__has_atomic_exchange();

	for (int i = 0; i < record_count(program); i++) {
		code__store_number(code, program->locals.buffer, i, sizeof(uint32_t));
		code__lookup(code, program->records, program->locals.buffer, none);
		code__address(code, REG_RECORD, slot__at(R0, RECORD_START));
		code__set(code, R1, may_be_preempted);
		if (may_be_preempted)
			code__atomic(code, slot__at(R0, 0), BPF_XCHG, R1);
		code__if(code, R1, BPF_JEQ, 0, claimed);
	}
	code__goto(code, none);
	code__place(code, claimed);
}

static const struct ringbufs *ringbufs_of(const struct program *program)
{
	return program->locals.compiler.in_kernel ? NULL : program->handler->ringbufs;
}

static bool sends_stacks(const struct program *program)
{
	return ringbufs_of(program) && program->handler->stacks.arch;
}

static void emit_pass(const struct program *program)
{
	struct code *code = program->code;
	const struct label none = code__label(code), release = code__label(code);

	if (program->locals.task_sampler)
		task_sampler__emit_send(program->locals.task_sampler, code, REG_CONTEXT,
					program->locals.buffer);
	if (program->request->event_emits) {
		code__return(code, 1);
		return;
	}
	emit_claim(program, none);
	cases__emit(&program->fetchers, code);
	code__load(code, R5, slot__at(REG_RECORD, offsetof(struct record_header, size)), 4);
	code__if(code, R5, BPF_JGT, program->record_capacity, release);
	if (sends_stacks(program))
		user_stacks__emit(&program->handler->stacks, code, program->record_capacity,
				  program->locals.buffer);
	if (ringbufs_of(program))
		ringbufs__emit_send(ringbufs_of(program), code, slot__at(REG_RECORD, 0));
	else
		emit_send(program, slot__at(REG_RECORD, 0));
	code__place(code, release);
	code__zero(code, slot__at(REG_RECORD, -RECORD_START), CLAIM_SIZE);
	code__return(code, 0);
	code__place(code, none);
	emit_count(program->handler, code, COUNTER_UNSENT);
}

static void emit_rejected(const struct program *program)
{
	struct code *code = program->code;
	const struct label done = code__label(code);

	code__map_value(code, R1, program->handler->counters.map,
			COUNTER_REJECTED * sizeof(uint64_t));
	code__load(code, R2, slot__at(R1, 0), 8);
	code__if(code, R2, BPF_JNE, 0, done);
	code__store_number(code, slot__at(R1, 0), 1, 8);
	code__place(code, done);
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
	if (program->gives[VERDICT_DROP])
		emit_rejected(program);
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
		else if (i == VERDICT_PASS)
			emit_pass(program);
	}
}

/* Programs at kernel sites do not nest, and the others need no exact sum, so it is not atomic. */
static struct error *emit_count_run(struct handler *handler, enum run_counter counter,
				    const struct locals *locals)
{
	struct code *code = locals->code;
	const struct label done = code__label(code);

	if (handler->runs < 0)
		TRY(kernel_map__create(BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
				       sizeof(uint64_t), RUN_COUNTERS, &handler->runs));
	code__store_number(code, locals->buffer, counter, sizeof(uint32_t));
	code__lookup(code, handler->runs, locals->buffer, done);
	code__load(code, R1, slot__at(R0, 0), 8);
	code__alu(code, R1, BPF_ADD, 1);
	code__store(code, slot__at(R0, 0), R1, 8);
	code__place(code, done);
	return NULL;
}

/* Sets REG_CONTEXT and REG_COOKIE, or returns 0, which drops the hit. */
static struct error *emit_dispatch(const struct program *program, bool filters_tasks)
{
	const struct program_request *request = program->request;
	struct handler *handler = program->handler;
	struct code *code = program->code;
	const struct label unknown = code__label(code), drop = code__label(code),
			   known = code__label(code);

	code__move(code, REG_CONTEXT, R1);
	if (request->run_counter && filters_tasks)
		TRY(emit_count_run(handler, request->run_counter, &program->locals));
	if (filters_tasks && (request->is_confined || request->probes->event->is_for_all_tasks)) {
		task_filter__emit_switch(handler->task_filter, code, drop);
	} else if (filters_tasks) {
		TRY(task_filter__learn_tasks(handler->task_filter));
		task_filter__emit(handler->task_filter, code, drop);
	}
	TRY(dispatch__emit(handler->dispatch, &program->sites, &program->locals.compiler,
			   program->wants_address, program->locals.buffer, unknown));
	code__goto(code, known);
	code__place(code, unknown);
	emit_count(handler, code, COUNTER_UNKNOWN_SITE);
	code__place(code, drop);
	code__return(code, 0);
	code__place(code, known);
	code__move(code, REG_COOKIE, R0);
	return NULL;
}

static void locals__init(struct locals *locals, struct code *code, const struct program *program)
{
	const struct program_request *request = program->request;
	const struct probe *probe = request->probes;

	locals->code = code;
	locals->task_sampler = program->handler->task_sampler;
	locals->lacks_stack_pointer = request->lacks_stack_pointer;
	compiler__init(&locals->compiler, code, probe->event->target->arch, probe__in_kernel(probe),
		       REG_CONTEXT);
	locals->buffer =
		code__reserve(code, MAX((int)SHORT_STRING_SIZE, (int)DISPATCH_BUFFER_SIZE));
	locals->saved = code__reserve(code, sizeof(struct saved));
	/* An entry is filled only once its call is closed. */
	locals->entry = locals->call_key =
		code__reserve(code, MAX(sizeof(struct aggregation_entry), sizeof(struct call_key)));
}

static struct error *write_trampolines(struct program *program, uint64_t *cookies)
{
	for (size_t i = 0; i < program->sites.count; i++) {
		const struct probe *probe = &program->sites.probes[i];

		/* Its program may drop an end, so calls that never return must make room. */
		if (probe->event->is_paired)
			TRY(call_table__need(&program->handler->calls, BPF_MAP_TYPE_LRU_HASH));
		trampoline__emit(&(struct site_code){ &program->site_locals, probe->offload },
				 &program->handler->calls);
		TRY(cases__add(&program->trampolines, program->site_locals.code, &cookies[i]));
	}
	return NULL;
}

static struct error *emit_report(struct program *program)
{
	struct handler *handler = program->handler;

	if (handler->outputs < 0 &&
	    ((program->record_capacity && !ringbufs_of(program)) || program->gives[VERDICT_ADD]))
		TRY(kernel_map__create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), sizeof(int),
				       libbpf_num_possible_cpus(), &handler->outputs));
	if (program->record_capacity)
		TRY(kernel_map__create(BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
				       RECORD_START + program->record_capacity +
					       (sends_stacks(program) ? USER_STACK_ROOM : 0),
				       record_count(program), &program->records));
	if (!program->locals.compiler.in_kernel && !handler->user_program)
		code__keep_task_stack(program->code);
	TRY(emit_dispatch(program, !handler->user_program));
	cases__emit(&program->classifiers, program->code);
	emit_verdicts(program);
	code__return(program->code, 0);
	return NULL;
}

static struct error *load_around_user_program(struct program *program, uint64_t *cookies, int *ret)
{
	const bool reports = !program->request->event_emits;
	autofree(code) code = code__new();
	autofree(code) case_code = code__new();
	struct program first;

	if (reports)
		TRY(write_sites(program, cookies));
	first = *program;
	first.code = code;
	locals__init(&first.locals, code, program);
	locals__init(&first.site_locals, case_code, program);
	TRY(write_trampolines(&first, cookies));
	code__move(code, REG_RECORD, R2);
	TRY(emit_dispatch(&first, true));
	cases__emit(&first.trampolines, code);
	code__emit(code, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
	if (reports)
		TRY(emit_report(program));
	return user_program__load(program->handler->user_program, code,
				  reports ? program->code : NULL, program->request->attach_type,
				  ret);
}

static uint64_t pair_of(struct handler *handler, const struct probe *probe)
{
	void *key = (void *)((uint64_t)probe->event->index << 32 | probe->site->copy);

	if (probe->site->shared && probe->offload->operand_count)
		key = (void *)~(uint64_t)probe->site->shared->group;
	if (probe->event->is_paired && !g_hash_table_contains(handler->pairs, key))
		g_hash_table_insert(handler->pairs, key,
				    GUINT_TO_POINTER(g_hash_table_size(handler->pairs)));
	return GPOINTER_TO_UINT(g_hash_table_lookup(handler->pairs, key));
}

static struct error *write_and_load(struct program *program, uint64_t *cookies, int *ret)
{
	const struct program_request *request = program->request;
	struct handler *handler = program->handler;
	const enum bpf_prog_type type = request->probes->site->tracepoint_id
						? BPF_PROG_TYPE_TRACEPOINT
						: BPF_PROG_TYPE_KPROBE;

	if (type == BPF_PROG_TYPE_TRACEPOINT)
		code__pass_all_hits(program->code);
	for (size_t i = 0; i < request->count; i++) {
		cookies[i] = (handler->probes->len + i) << COOKIE_PROBE.shift |
			     pair_of(handler, &request->probes[i]) << COOKIE_PAIR.shift;
		program->wants_address |= uses_static_data(&request->probes[i]);
	}
	if (handler->user_program)
		TRY(load_around_user_program(program, cookies, ret));
	else
		TRY(write_sites(program, cookies)
			    ?: emit_report(program)
			    ?: code__load_program(program->code, type,
						  request->attach_type, ret));
	g_array_append_val(handler->programs, *ret);
	g_array_append_vals(handler->probes, request->probes, request->count);
	return NULL;
}

struct error *program__load(struct handler *handler, const struct program_request *request,
			    uint64_t *cookies, int *ret)
{
	/* The switches that the program has share the rest of the cookie. */
	const unsigned int switches =
		!!handler->user_program + (handler->user_program && request->event_emits ? 0 : 2);
	const unsigned int width = COOKIE_CASES.width / switches, first = COOKIE_CASES.shift;
	autofree(code) code = code__new();
	autofree(code) case_code = code__new();
	struct program program = { handler,
				   request,
				   { request->probes, cookies, request->count, request->site_key },
				   code,
				   .records = -1 };
	struct error *err;

	locals__init(&program.locals, code, &program);
	locals__init(&program.site_locals, case_code, &program);
	cases__init(&program.classifiers, (struct cookie_field){ first, width });
	cases__init(&program.fetchers, (struct cookie_field){ first + width, width });
	cases__init(&program.trampolines, (struct cookie_field){ 64 - width, width });
	err = write_and_load(&program, cookies, ret);
	cases__exit(&program.classifiers);
	cases__exit(&program.fetchers);
	cases__exit(&program.trampolines);
	fd__close(&program.records);
	return err;
}

static struct error *write_pager(struct program *program, uint64_t *cookies)
{
	const struct label done = code__label(program->code);

	for (size_t i = 0; i < program->sites.count; i++) {
		cookies[i] &= (1ULL << COOKIE_CASES.shift) - 1;
		program->wants_address |= uses_static_data(&program->sites.probes[i]);
		record__emit_page_in(&(struct site_code){ &program->site_locals,
							  program->sites.probes[i].offload },
				     &program->handler->calls);
		TRY(cases__add(&program->fetchers, program->site_locals.code, &cookies[i]));
	}
	code__keep_task_stack(program->code);
	code__move(program->code, REG_CONTEXT, R1);
	TRY(dispatch__emit(program->handler->dispatch, &program->sites, &program->locals.compiler,
			   program->wants_address, program->locals.buffer, done));
	code__move(program->code, REG_COOKIE, R0);
	cases__emit(&program->fetchers, program->code);
	code__place(program->code, done);
	code__return(program->code, 0);
	return NULL;
}

static bool needs_pager(const struct program_request *request)
{
	if (request->event_emits || probe__in_kernel(request->probes))
		return false;
	for (size_t i = 0; i < request->count; i++)
		if (record__reads_memory(request->probes[i].offload))
			return running_kernel__has_sleepable_uprobes();
	return false;
}

struct error *program__load_pager(struct handler *handler, const struct program_request *request,
				  uint64_t *cookies, int *ret)
{
	autofree(code) code = code__new();
	autofree(code) case_code = code__new();
	struct program program = { handler,
				   request,
				   { request->probes, cookies, request->count, request->site_key },
				   code };
	struct error *err;

	*ret = -1;
	if (!needs_pager(request))
		return NULL;
	locals__init(&program.locals, code, &program);
	locals__init(&program.site_locals, case_code, &program);
	program.site_locals.compiler.may_sleep = true;
	cases__init(&program.fetchers, COOKIE_CASES);
	err = write_pager(&program, cookies)
		      ?: code__load_sleepable(code, request->attach_type, ret);
	cases__exit(&program.fetchers);
	if (!err)
		g_array_append_val(handler->programs, *ret);
	return err;
}

struct error *program__load_call_counter(struct handler *handler, int *ret)
{
	autofree(code) code = code__new();
	const struct label done = code__label(code);

	TRY(task_filter__learn_tasks(handler->task_filter));
	task_filter__emit(handler->task_filter, code, done);
	emit_count(handler, code, COUNTER_CALLS);
	code__place(code, done);
	code__return(code, 0);
	TRY(code__load_program(code, BPF_PROG_TYPE_KPROBE, 0, ret));
	g_array_append_val(handler->programs, *ret);
	return NULL;
}

struct error *program__load_for_tracepoint(const struct user_program *user_program,
					   const struct task_filter *task_filter, int *ret)
{
	autofree(code) code = code__new();
	const struct label outside = code__label(code);

	task_filter__emit(task_filter, code, outside);
	code__return(code, TRAMPOLINE_CALL);
	code__place(code, outside);
	code__return(code, TRAMPOLINE_PASS);
	return user_program__load(user_program, code, NULL, 0, ret);
}
