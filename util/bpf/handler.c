#include "util/bpf/handler.h"

#include <bpf/bpf.h>
#include <string.h>

#include "util/base/array.h"
#include "util/bpf/record.h"

struct error *handler__new(const struct query *query, const struct task_sampler *task_sampler,
			   const struct probe *probes, size_t count, struct handler **ret)
{
	struct handler *handler = *ret = g_new0(struct handler, 1);
	size_t most_arguments = 0;

	for (size_t i = 0; i < count; i++)
		most_arguments = MAX(most_arguments, probes[i].event->argument_count);
	handler->task_sampler = task_sampler;
	handler->dispatch = dispatch__new();
	handler->probes = array__new(struct probe);
	handler->pairs = g_hash_table_new(NULL, NULL);
	handler->programs = fd_list__new();
	handler->calls.map = handler->calls.last_returns = handler->outputs = handler->runs = -1;
	handler->values = g_new(struct value, most_arguments);
	if (count >> COOKIE_PROBE.width)
		return error__new(ERROR_TOO_BIG, "BPF cannot take more than a million sites.");
	TRY(shared_memory__init(&handler->counters, COUNTER_KINDS * sizeof(uint64_t)));
	if (!query__fits_map(query))
		return NULL;
	return aggregation_map__new(query, task_sampler, probes, count, handler->probes,
				    &handler->aggregation);
}

void handler__free(struct handler *handler)
{
	g_array_unref(handler->programs);
	fd__close(&handler->outputs);
	ringbufs__free(handler->ringbufs);
	fd__close(&handler->runs);
	call_table__exit(&handler->calls);
	aggregation_map__free(handler->aggregation);
	shared_memory__exit(&handler->counters);
	g_hash_table_unref(handler->pairs);
	g_array_unref(handler->probes);
	dispatch__free(handler->dispatch);
	g_free(handler->values);
	g_free(handler);
}

struct error *handler__decode(struct handler *handler, const void *raw, size_t size,
			      struct hit *hit, struct sink *sink)
{
	uint32_t number;

	memcpy(&number, raw, sizeof(number));
	if (number == (uint32_t)AGGREGATION_MARK)
		return aggregation_map__decode(handler->aggregation, raw, size, sink);
	if (number >= handler->probes->len ||
	    !record__decode(&g_array_index(handler->probes, struct probe, number), raw, size, hit,
			    handler->values))
		return error__new(ERROR_DAMAGED, "A BPF program sent a damaged packet.");
	if (handler->stacks.arch && hit->event->target->kind == TARGET_BINARY)
		user_stacks__decode(&handler->stacks, raw,
				    ((const struct record_header *)raw)->size, size, hit);
	return sink__hit(sink, hit);
}

static uint64_t take(struct handler *handler, enum counter counter)
{
	return __atomic_exchange_n((uint64_t *)handler->counters.data + counter, 0,
				   __ATOMIC_RELAXED);
}

static struct error *pass_missed_returns(struct handler *handler, struct sink *sink)
{
	const int64_t unreturned = take(handler, COUNTER_CALLS) - take(handler, COUNTER_RETURNS);
	uint64_t missed = 0;

	if (handler->aggregation)
		TRY(call_table__count_missed(&handler->calls, &missed));
	return sink__lost(sink, missed + MAX(unreturned, 0), LOST_RETURN);
}

struct error *handler__collect(struct handler *handler, bool is_last, struct sink *sink)
{
	if (handler->aggregation)
		TRY(aggregation_map__collect(handler->aggregation, sink));
	if (take(handler, COUNTER_REJECTED))
		TRY(sink__rejected(sink));
	TRY(sink__lost(sink, take(handler, COUNTER_DROPPED_CALLS), LOST_RETURN));
	TRY(sink__lost(sink, take(handler, COUNTER_UNSENT), "no buffer free"));
	TRY(sink__lost(sink, take(handler, COUNTER_UNKNOWN_SITE), "unknown site"));
	if (is_last && handler->ringbufs)
		TRY(ringbufs__pass_lost(handler->ringbufs, sink));
	return is_last ? pass_missed_returns(handler, sink) : NULL;
}

uint64_t handler__count_runs(const struct handler *handler, enum run_counter counter)
{
	const int cpus = libbpf_num_possible_cpus();
	g_autofree uint64_t *runs = g_new0(uint64_t, cpus);
	uint64_t sum = 0;

	if (handler->runs >= 0)
		bpf_map_lookup_elem(handler->runs, &(uint32_t){ counter }, runs);
	for (int cpu = 0; cpu < cpus; cpu++)
		sum += runs[cpu];
	return sum;
}
