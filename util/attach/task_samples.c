#include "util/attach/task_samples.h"

#include <bpf/libbpf.h>

struct task_samples {
	struct batch batch;
	struct sample_decoder decoder;
	struct task_sampler *sampler;
	struct evsel *output;
};

static struct error *task_samples__decode(struct sample_decoder *decoder, const void *raw,
					  size_t size, struct hit *hit, struct sink *sink)
{
	const struct task_samples *own =
		(void *)((char *)decoder - offsetof(struct task_samples, decoder));

	return task_sampler__decode(own->sampler, raw, size, &hit->origin, sink);
}

static struct error *task_samples__start(struct batch *batch)
{
	return evsel__enable(((struct task_samples *)batch)->output);
}

static void task_samples__free(struct batch *batch)
{
	struct task_samples *own = (struct task_samples *)batch;

	task_sampler__free(own->sampler);
	evsel__free(own->output);
	g_free(own);
}

struct error *task_samples__open(struct attachment *attachment)
{
	static const struct batch_ops ops = { task_samples__start, .free = task_samples__free };
	struct perf_event_attr attr = rings__attr(attachment->options.rings);
	struct task_samples *own;
	struct error *err;

	if (!attachment->options.query->needs_task_info)
		return NULL;
	own = g_new(struct task_samples, 1);
	*own = (struct task_samples){ { &ops }, { task_samples__decode } };
	attachment__add(attachment, &own->batch);
	err = task_sampler__new(&own->sampler);
	if (err)
		return error__prefix(err, "uid, ppid and cgroup need BPF: ");
	attachment->task_sampler = own->sampler;
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.read_format = 0; /* a lost sample is no lost hit */
	attr.sample_stack_user = 0;
	TRY(evsel__open(attachment->options.rings, &attr, EVSEL_EVERY_CPU, &own->decoder,
			&own->output));
	for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++)
		TRY(evsel__put_in_map(own->output, task_sampler__outputs(own->sampler), cpu));
	return NULL;
}

struct error *task_samples__add_event(struct attachment *attachment, struct evsel *evsel,
				      bool is_probe)
{
	struct task_filter *task_filter;
	int program;

	if (!attachment->task_sampler)
		return NULL;
	TRY(attachment__task_filter(attachment, &task_filter));
	TRY(task_sampler__program(attachment->task_sampler, task_filter, is_probe, &program));
	return evsel__set_program(evsel, program);
}
