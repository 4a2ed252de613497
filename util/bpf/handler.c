#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/bpf/handler_private.h"
#include "util/bpf/record.h"
#include "util/hit/calls.h"

static struct handler *handler_of(struct batch *batch)
{
	return (struct handler *)batch;
}

static struct error *decode(struct sample_decoder *decoder, const void *raw, size_t size,
			    struct hit *hit, struct sink *sink)
{
	struct handler *handler = (void *)((char *)decoder - offsetof(struct handler, decoder));
	uint32_t number;

	memcpy(&number, raw, sizeof(number));
	if (number == (uint32_t)AGGREGATION_MARK)
		return aggregation_map__decode(handler->aggregation, raw, size, sink);
	if (number >= handler->probes->len ||
	    !record__decode(&g_array_index(handler->probes, struct probe, number), raw, size, hit,
			    handler->values))
		return error__new(ERROR_DAMAGED, "A BPF program sent a damaged packet.");
	return sink__hit(sink, hit);
}

struct error *handler__open_outputs(struct handler *handler)
{
	struct perf_event_attr attr = rings__attr(handler->rings);
	int cpus;

	if (handler->evsel)
		return NULL;
	cpus = libbpf_num_possible_cpus();
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	TRY(kernel_map__create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), sizeof(int), cpus,
			       &handler->outputs));
	TRY(evsel__open(handler->rings, &attr, EVSEL_EVERY_CPU, &handler->decoder,
			&handler->evsel));
	for (int cpu = 0; cpu < cpus; cpu++) {
		const int fd = evsel__fd(handler->evsel, cpu);

		if (fd >= 0 && bpf_map_update_elem(handler->outputs, &cpu, &fd, BPF_ANY))
			return error__system(errno, "Cannot connect BPF to the ring of CPU %d",
					     cpu);
	}
	return NULL;
}

/* The kernel skips a program while another runs on that CPU, whichever task's hit it is. */
static uint64_t count_misses(const struct handler *handler)
{
	uint64_t misses = 0;

	array_for_each (const int, program, handler->programs) {
		struct bpf_prog_info info = { 0 };

		if (!bpf_obj_get_info_by_fd(*program, &info, &(uint32_t){ sizeof(info) }))
			misses += info.recursion_misses;
	}
	return misses;
}

/* Programs at kernel sites do not nest, so the sum need not be atomic. */
struct error *handler__emit_count_run(struct handler *handler, const struct locals *locals)
{
	struct code *code = locals->code;
	const struct label done = code__label(code);

	if (handler->runs < 0)
		TRY(kernel_map__create(BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
				       sizeof(uint64_t), 1, &handler->runs));
	code__zero(code, locals->buffer, 8);
	code__lookup(code, handler->runs, locals->buffer, done);
	code__load(code, R1, slot__at(R0, 0), 8);
	code__alu(code, R1, BPF_ADD, 1);
	code__store(code, slot__at(R0, 0), R1, 8);
	code__place(code, done);
	return NULL;
}

uint64_t handler__count_runs(const struct handler *handler)
{
	const int cpus = libbpf_num_possible_cpus();
	g_autofree uint64_t *runs = g_new0(uint64_t, cpus);
	uint64_t sum = 0;

	bpf_map_lookup_elem(handler->runs, &(uint32_t){ 0 }, runs);
	for (int cpu = 0; cpu < cpus; cpu++)
		sum += runs[cpu];
	return sum + count_misses(handler);
}

static struct error *start(struct batch *batch)
{
	struct handler *handler = handler_of(batch);

	handler->misses = count_misses(handler);
	return handler->evsel ? evsel__enable(handler->evsel) : NULL;
}

static void stop(struct batch *batch)
{
	struct handler *handler = handler_of(batch);

	handler->misses = count_misses(handler) - handler->misses;
}

void handler__emit_count(const struct handler *handler, struct code *code, enum counter counter)
{
	shared_memory__emit_increment(&handler->counters, code, counter * sizeof(uint64_t));
}

static uint64_t take(struct handler *handler, enum counter counter)
{
	return __atomic_exchange_n((uint64_t *)handler->counters.data + counter, 0,
				   __ATOMIC_RELAXED);
}

static struct error *pass_open_calls(struct handler *handler, struct sink *sink)
{
	const int64_t unreturned = take(handler, COUNTER_CALLS) - take(handler, COUNTER_RETURNS);
	struct open_call_counts open = { 0 };

	if (handler->aggregation)
		TRY(call_table__count_open(&handler->calls, &open));
	TRY(sink__lost(sink, open.missed + MAX(unreturned, 0), LOST_RETURN));
	return sink__lost(sink, open.unfinished, LOST_UNFINISHED);
}

static struct error *collect(struct batch *batch, bool is_last, struct sink *sink)
{
	struct handler *handler = handler_of(batch);

	if (handler->aggregation)
		TRY(aggregation_map__collect(handler->aggregation, sink));
	TRY(sink__lost(sink, take(handler, COUNTER_DROPPED_CALLS), LOST_RETURN));
	TRY(sink__lost(sink, take(handler, COUNTER_UNSENT), "no buffer free"));
	TRY(sink__lost(sink, take(handler, COUNTER_UNKNOWN_SITE), "unknown site"));
	if (!is_last)
		return NULL;
	TRY(pass_open_calls(handler, sink));
	return sink__lost(sink, handler->misses, LOST_KERNEL);
}

static void release(struct batch *batch)
{
	struct handler *handler = handler_of(batch);

	g_array_unref(handler->programs);
	fd__close(&handler->outputs);
	fd__close(&handler->runs);
	evsel__free(handler->evsel);
	call_table__exit(&handler->calls);
	aggregation_map__free(handler->aggregation);
	shared_memory__exit(&handler->counters);
	g_hash_table_unref(handler->pairs);
	g_array_unref(handler->probes);
	dispatch__free(handler->dispatch);
	g_free(handler->values);
	g_free(handler);
}

static struct handler *handler__new(struct rings *rings, const struct probe *probes, size_t count)
{
	static const struct batch_ops ops = { start, stop, collect, release };
	struct handler *handler = g_new0(struct handler, 1);
	size_t most_arguments = 0;

	for (size_t i = 0; i < count; i++)
		most_arguments = MAX(most_arguments, probes[i].event->argument_count);
	handler->batch.ops = &ops;
	handler->decoder.decode = decode;
	handler->rings = rings;
	handler->dispatch = dispatch__new();
	handler->probes = array__new(struct probe);
	handler->pairs = g_hash_table_new(NULL, NULL);
	handler->programs = fd_list__new();
	handler->calls.map = handler->outputs = handler->runs = -1;
	handler->values = g_new(struct value, most_arguments);
	return handler;
}

struct error *handler__add(struct attachment *attachment, const struct probe *probes, size_t count,
			   struct handler **ret)
{
	const struct attach_options *options = attachment__options(attachment);
	struct handler *handler = *ret = handler__new(options->rings, probes, count);

	attachment__add(attachment, &handler->batch);
	if (count >> COOKIE_PROBE.width)
		return error__new(ERROR_TOO_BIG, "BPF cannot take more than a million sites.");
	TRY(attachment__task_filter(attachment, &handler->task_filter));
	handler->query = options->query;
	handler->knows_ids = pid_namespace__is_initial();
	TRY(shared_memory__init(&handler->counters, COUNTER_KINDS * sizeof(uint64_t)));
	if (!query__fits_map(handler->query))
		return NULL;
	return aggregation_map__new(handler->query, probes, count, handler->probes,
				    &handler->aggregation);
}

bool handler__only_counts(const struct handler *handler, const struct probe *probes, size_t count)
{
	for (const struct probe *probe = probes; probe < probes + count; probe++) {
		struct offload offload;

		offload__init(&offload, handler->query, probe, handler->knows_ids);
		if (!offload.is_aggregated || offload.test || probe->event->is_paired ||
		    probe->event->argument_count)
			return false;
	}
	return true;
}

static uint64_t pair_of(struct handler *handler, const struct probe *probe)
{
	void *key = (void *)((uint64_t)probe->event->index << 32 | probe->site->copy);

	if (probe->event->is_paired && !g_hash_table_contains(handler->pairs, key))
		g_hash_table_insert(handler->pairs, key,
				    GUINT_TO_POINTER(g_hash_table_size(handler->pairs)));
	return GPOINTER_TO_UINT(g_hash_table_lookup(handler->pairs, key));
}

struct error *handler__load(struct handler *handler, const struct program_request *request,
			    uint64_t *cookies, int *ret)
{
	for (size_t i = 0; i < request->count; i++)
		cookies[i] = (handler->probes->len + i) << COOKIE_PROBE.shift |
			     pair_of(handler, &request->probes[i]) << COOKIE_PAIR.shift;
	TRY(program__load(handler, request, cookies, ret));
	g_array_append_val(handler->programs, *ret);
	g_array_append_vals(handler->probes, request->probes, request->count);
	return NULL;
}

struct error *handler__load_call_counter(struct handler *handler, int *ret)
{
	autofree(code) code = code__new();
	const struct label done = code__label(code);

	TRY(task_filter__learn_tasks(handler->task_filter));
	task_filter__emit(handler->task_filter, code, done);
	handler__emit_count(handler, code, COUNTER_CALLS);
	code__place(code, done);
	code__return(code, 0);
	TRY(code__load_program(code, BPF_PROG_TYPE_KPROBE, 0, ret));
	g_array_append_val(handler->programs, *ret);
	return NULL;
}
