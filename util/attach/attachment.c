#include "util/attach/attachment.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "util/base/array.h"
#include "util/bpf/record.h"
#include "util/tracefs/live_group.h"

struct attachment *attachment__new(const struct attach_options *options)
{
	struct attachment *attachment = g_new(struct attachment, 1);

	*attachment = (struct attachment){ *options, arena__new(), g_ptr_array_new(),
					   g_hash_table_new_full(NULL, NULL, NULL,
								 (GDestroyNotify)error__free) };
	return attachment;
}

void attachment__free(struct attachment *attachment)
{
	if (!attachment)
		return;
	attachment__free_batches(attachment, 0);
	task_filter__free(attachment->task_filter);
	graph_filter__exit(&attachment->graph_filter);
	live_group__free(attachment->group);
	g_ptr_array_unref(attachment->batches);
	g_hash_table_unref(attachment->refusals);
	arena__free(attachment->arena);
	g_free(attachment);
}

size_t attachment__count(const struct attachment *attachment)
{
	size_t count = 0;

	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++)
		count += attachment->served[backend];
	return count;
}

void attachment__describe(const struct attachment *attachment, GString *out)
{
	const size_t total = attachment__count(attachment);
	const char *separator = " (";

	g_string_append_printf(out, "%zu %s", total, total == 1 ? "probe" : "probes");
	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++) {
		size_t count = attachment->served[backend];

		if (backend > BACKEND_LINK && backend__runs_bpf(backend))
			count += attachment->served[++backend];
		if (!count)
			continue;
		g_string_append_printf(out, "%s%s", separator, backend__name(backend));
		if (count < total)
			g_string_append_printf(out, " %zu", count);
		separator = ", ";
	}
	if (total)
		g_string_append_c(out, ')');
}

struct error *attachment__start(struct attachment *attachment)
{
	if (!attachment->has_unfiltered_root)
		graph_filter__enable(&attachment->graph_filter);
	ptr_array_for_each (struct batch, batch, attachment->batches)
		if (batch->ops->start)
			TRY(batch->ops->start(batch));
	if (attachment->task_filter)
		task_filter__set_open(attachment->task_filter, true);
	return NULL;
}

void attachment__stop(struct attachment *attachment)
{
	if (attachment->task_filter)
		task_filter__set_open(attachment->task_filter, false);
	for (size_t i = attachment->batches->len; i--;) {
		struct batch *batch = attachment->batches->pdata[i];

		if (batch->ops->stop)
			batch->ops->stop(batch);
	}
}

void attachment__remove_probes(struct attachment *attachment)
{
	ptr_array_for_each (struct batch, batch, attachment->batches)
		if (batch->ops->remove)
			batch->ops->remove(batch);
}

struct trap_counts attachment__count_traps(const struct attachment *attachment)
{
	struct trap_counts counts = { 0 };

	ptr_array_for_each (const struct batch, batch, attachment->batches)
		if (batch->ops->count_traps)
			batch->ops->count_traps(batch, &counts);
	return counts;
}

struct error *attachment__collect(struct attachment *attachment, bool is_last, struct sink *sink)
{
	ptr_array_for_each (struct batch, batch, attachment->batches)
		if (batch->ops->collect)
			TRY(batch->ops->collect(batch, is_last, sink));
	return attachment->task_filter ? task_filter__collect(attachment->task_filter, sink) : NULL;
}

struct error *attachment__group(struct attachment *attachment, struct live_group **ret)
{
	if (!attachment->group)
		TRY(live_group__new(&attachment->group));
	*ret = attachment->group;
	return NULL;
}

struct error *attachment__task_filter(struct attachment *attachment, struct task_filter **ret)
{
	if (!attachment->task_filter)
		TRY(task_filter__new(attachment->options.traced, &attachment->task_filter));
	*ret = attachment->task_filter;
	return NULL;
}

void attachment__add(struct attachment *attachment, struct batch *batch)
{
	g_ptr_array_add(attachment->batches, batch);
}

void attachment__free_batches(struct attachment *attachment, size_t keep)
{
	while (attachment->batches->len > keep) {
		struct batch *batch =
			g_ptr_array_steal_index(attachment->batches, attachment->batches->len - 1);

		batch->ops->free(batch);
	}
}

struct error *attachment__check_cancelled(const struct attachment *attachment)
{
	const atomic_bool *is_cancelled = attachment->options.is_cancelled;

	return is_cancelled && *is_cancelled ? error__system(ECANCELED, "Attaching") : NULL;
}

struct handler_batch {
	struct batch batch;
	struct sample_decoder decoder;
	struct handler *handler;
	struct rings *rings;
	struct evsel *output; /* NULL if no program sends anything */
	uint64_t misses; /* the kernel's count at the start; after the stop, what the run has added
			  */
};

static struct error *handler_batch__decode(struct sample_decoder *decoder, const void *raw,
					   size_t size, struct hit *hit, struct sink *sink)
{
	const struct handler_batch *own =
		(void *)((char *)decoder - offsetof(struct handler_batch, decoder));

	return handler__decode(own->handler, raw, size, hit, sink);
}

static struct error *handler_batch__open_output(struct batch *batch)
{
	struct handler_batch *own = (struct handler_batch *)batch;
	struct perf_event_attr attr = rings__attr(own->rings);

	if (own->handler->outputs < 0)
		return NULL;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	TRY(evsel__open(own->rings, &attr, EVSEL_EVERY_CPU, &own->decoder, &own->output));
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++)
		TRY(evsel__put_in_map(own->output, own->handler->outputs, cpu));
	return NULL;
}

static struct error *handler_batch__start(struct batch *batch)
{
	struct handler_batch *own = (struct handler_batch *)batch;

	own->misses = programs__count_misses(own->handler->programs);
	return own->output ? evsel__enable(own->output) : NULL;
}

static void handler_batch__stop(struct batch *batch)
{
	struct handler_batch *own = (struct handler_batch *)batch;

	own->misses = programs__count_misses(own->handler->programs) - own->misses;
}

static struct error *handler_batch__collect(struct batch *batch, bool is_last, struct sink *sink)
{
	const struct handler_batch *own = (const struct handler_batch *)batch;

	TRY(handler__collect(own->handler, is_last, sink));
	return sink__lost(sink, is_last ? own->misses : 0, LOST_KERNEL);
}

static void handler_batch__free(struct batch *batch)
{
	struct handler_batch *own = (struct handler_batch *)batch;

	handler__free(own->handler);
	evsel__free(own->output);
	g_free(own);
}

/* Only links are sure to come with a kernel that has all that ring buffers need. */
static bool suits_ringbufs(const struct attach_options *options, enum backend backend,
			   const struct probe *probes, size_t count)
{
	const struct query *query = options->query;
	bool is_in_programs = false;

	if (backend != BACKEND_LINK || !query->needs_hits || query->needs_task_info ||
	    rings__follow_frame_pointers(options->rings) || !probes->offload->knows_ids ||
	    probes->event->user_program)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (probe__in_kernel(&probes[i]))
			continue;
		if (query->needs_stacks &&
		    record__capacity(probes[i].offload) + USER_STACK_ROOM > RECORD_LIMIT)
			return false;
		is_in_programs = true;
	}
	return is_in_programs;
}

struct error *attachment__add_handler(struct attachment *attachment, enum backend backend,
				      const struct probe *probes, size_t count,
				      struct handler **ret)
{
	static const struct batch_ops ops = { handler_batch__start, handler_batch__stop,
					      handler_batch__collect, handler_batch__free,
					      handler_batch__open_output };
	const struct attach_options *options = &attachment->options;
	const uint32_t program = probes->event->user_program;
	struct handler_batch *own = g_new(struct handler_batch, 1);

	*own = (struct handler_batch){ { &ops },
				       { handler_batch__decode },
				       .rings = options->rings };
	attachment__add(attachment, &own->batch);
	TRY(handler__new(options->query, attachment->task_sampler, probes, count, &own->handler));
	*ret = own->handler;
	own->handler->graph_filter = &attachment->graph_filter;
	if (suits_ringbufs(options, backend, probes, count))
		TRY(ringbufs__new(own->rings, &own->decoder, &own->handler->ringbufs));
	if (own->handler->ringbufs && options->query->needs_stacks)
		user_stacks__init(&own->handler->stacks);
	if (program)
		own->handler->user_program = &g_array_index(options->object->programs,
							    struct object_program, program - 1)
						      .user_program;
	return attachment__task_filter(attachment, &own->handler->task_filter);
}

void attachment__refuse(struct attachment *attachment, const struct probe *probe, struct error *why)
{
	g_hash_table_insert(attachment->refusals, (void *)probe->site, why);
}

bool error__may_blame_site(const struct error *err)
{
	/* The last is the kernel's own ENOTSUPP, for an instruction that takes no uprobe. */
	static const int errnums[] = {
		EINVAL, ENOENT, EILSEQ, EBUSY, ENOEXEC, ERANGE, EIO, EADDRNOTAVAIL, 524,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(errnums); i++)
		if (err->kind == ERROR_SYSTEM && err->errnum == errnums[i])
			return true;
	return false;
}

struct error *attachment__bisect(struct attachment *attachment, const struct bisection *bisection,
				 const struct probe *probes, size_t count)
{
	struct error *err = count ? bisection->attempt(bisection->context, probes, count) : NULL;

	if (!err || !bisection->blames_site(err))
		return err;
	if (count == 1) {
		attachment__refuse(attachment, probes, err);
		return NULL;
	}
	error__free(err);
	TRY(attachment__bisect(attachment, bisection, probes, count / 2));
	return attachment__bisect(attachment, bisection, probes + count / 2, count - count / 2);
}
