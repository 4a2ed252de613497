#include "util/attach/task_marks.h"

#include <bpf/libbpf.h>

#include "util/bpf/load.h"

/* An interrupt can bring a mark and its sample between another mark and its own. */
struct open_marks {
	uint32_t tid, count;
};

struct task_marks {
	struct batch batch;
	struct sample_decoder decoder;
	struct task_filter *task_filter;
	struct evsel *output;
	int outputs, programs[2]; /* for tracepoints, and for probes */
	struct open_marks open[]; /* by CPU */
};

static struct error *task_marks__decode(struct sample_decoder *decoder,
					G_GNUC_UNUSED const void *raw, G_GNUC_UNUSED size_t size,
					struct hit *hit, G_GNUC_UNUSED struct sink *sink)
{
	struct task_marks *marks = (void *)((char *)decoder - offsetof(struct task_marks, decoder));
	struct open_marks *open = &marks->open[hit->origin.cpu];

	*open = (struct open_marks){ hit->origin.tid,
				     open->tid == hit->origin.tid ? open->count + 1 : 1 };
	return NULL;
}

/* A mark lacks the ID of a thread that has given it up, or is outside the PID namespace. */
bool task_marks__take(struct task_marks *marks, const struct origin *origin)
{
	struct open_marks *open = &marks->open[origin->cpu];

	if (!open->count || (open->tid != origin->tid && (int32_t)open->tid > 0))
		return false;
	open->count--;
	return true;
}

static void task_marks__free(struct batch *batch)
{
	struct task_marks *marks = (struct task_marks *)batch;

	evsel__free(marks->output);
	fd__close(&marks->outputs);
	fd__close(&marks->programs[0]);
	fd__close(&marks->programs[1]);
	g_free(marks);
}

struct error *task_marks__new(struct attachment *attachment, struct task_marks **ret)
{
	static const struct batch_ops ops = { .free = task_marks__free };
	const int cpu_count = libbpf_num_possible_cpus();
	struct task_marks *marks = g_malloc0(sizeof(*marks) + cpu_count * sizeof(*marks->open));
	struct perf_event_attr attr = rings__attr(attachment->options.rings);

	*marks = (struct task_marks){
		{ &ops }, { task_marks__decode }, .outputs = -1, .programs = { -1, -1 }
	};
	attachment__add(attachment, &marks->batch);
	TRY(attachment__task_filter(attachment, &marks->task_filter));
	TRY(task_filter__learn_tasks(marks->task_filter));
	TRY(kernel_map__create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), sizeof(int), cpu_count,
			       &marks->outputs));
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	TRY(evsel__open(attachment->options.rings, &attr, EVSEL_EVERY_CPU, &marks->decoder,
			&marks->output));
	for (int cpu = 0; cpu < cpu_count; cpu++)
		TRY(evsel__put_in_map(marks->output, marks->outputs, cpu));
	*ret = marks;
	return evsel__enable(marks->output);
}

static struct error *task_marks__load(struct task_marks *marks, bool is_probe)
{
	autofree(code) code = code__new();
	const struct slot nothing = code__reserve(code, 8);
	const struct label done = code__label(code);

	code__move(code, R6, R1);
	task_filter__emit(marks->task_filter, code, done);
	code__zero(code, nothing, 8);
	code__move(code, R1, R6);
	code__map(code, R2, marks->outputs);
	code__set(code, R3, BPF_F_CURRENT_CPU);
	code__address(code, R4, nothing);
	code__set(code, R5, sizeof(uint32_t));
	code__call(code, BPF_FUNC_perf_event_output);
	code__place(code, done);
	code__return(code, 1);
	return code__load_program(code, is_probe ? BPF_PROG_TYPE_KPROBE : BPF_PROG_TYPE_TRACEPOINT,
				  0, &marks->programs[is_probe]);
}

struct error *task_marks__watch(struct task_marks *marks, struct evsel *evsel, bool is_probe)
{
	if (marks->programs[is_probe] < 0)
		TRY(task_marks__load(marks, is_probe));
	return evsel__set_program(evsel, marks->programs[is_probe]);
}
