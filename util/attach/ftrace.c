/*
 * The back end through the function tracer, for many kernel function entries that fetch nothing.
 * Where a kernel has no links, it is the only one that does not wait out a grace period for each
 * site. It has buffers of its own, which join the rings as queues.
 */
#include <fcntl.h>

#include "util/attach/backends.h"
#include "util/attach/ftrace_instance.h"
#include "util/attach/trace_pipe.h"
#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/perf/cpus.h"
#include "util/perf/event_format.h"

#define EXEC_EVENT "sched/sched_process_exec"

enum {
	BUFFERS_BUDGET = 32 << 20,
	BUFFER_MIN = 512 << 10,
	/* The tracer's call is at the entry, or after a branch-target mark or two instructions. */
	CALL_REACH = 8,
	CALL_STEP = 4,
};

struct common_fields {
	uint16_t type;
	uint8_t flags, preempt_count;
	uint32_t tid;
};

/* A kind of record in the tracer's buffers, and the values of the last one. */
struct record_kind {
	const struct event_format *format;
	struct value *values;
	int field; /* the one that the tracer needs */
};

struct tracer {
	struct batch batch;
	struct rings *rings;
	struct ftrace_instance *instance;
	GPtrArray *queues;
	GHashTable *probes; /* by address, a GSList of struct probe */
	struct plan *scratch;
	struct record_kind calls, execs;
	uint64_t lost_reported;
};

static const GSList *tracer__find(const struct tracer *tracer, uint64_t ip)
{
	const GSList *probes = NULL;

	for (size_t distance = 0; !probes && distance <= CALL_REACH; distance += CALL_STEP)
		probes = g_hash_table_lookup(tracer->probes, GSIZE_TO_POINTER(ip - distance));
	return probes;
}

static struct error *tracer__pass_call(struct tracer *tracer, const struct cpu_queue *queue,
				       uint32_t tid, uint64_t ip, struct sink *sink)
{
	const GSList *probes = tracer__find(tracer, ip);
	struct hit hit = { .origin = { queue->time, .tid = tid }, .values = tracer->calls.values };
	const enum task_state state = rings__identify(tracer->rings, queue, &hit);

	if (state == TASK_UNKNOWN)
		return sink__lost(sink, g_slist_length((GSList *)probes), LOST_UNKNOWN_TASK);
	if (state != TASK_TRACED)
		return NULL;
	for (; probes; probes = probes->next) {
		const struct probe *probe = probes->data;

		hit.event = probe->event;
		hit.site = probe->site;
		hit.ip = probe->site->address;
		TRY(sink__hit(sink, &hit));
	}
	return NULL;
}

/*
 * The kernel traces only the thread ID that it noted at the last context switch. A thread other
 * than the first takes a new ID in an exec, so its calls go unseen until the next switch.
 */
static struct error *tracer__pass_exec(struct tracer *tracer, const struct cpu_queue *queue,
				       uint32_t tid, uint64_t old_tid, struct sink *sink)
{
	struct hit hit = { .origin = { queue->time, .tid = tid } };

	if (tid == old_tid || rings__identify(tracer->rings, queue, &hit) == TASK_STRANGER)
		return NULL;
	return sink__lost(sink, 1, LOST_THREAD_EXEC);
}

static bool record_kind__decode(const struct record_kind *kind, uint16_t type, const void *record,
				size_t size, uint64_t *field)
{
	if (type != kind->format->id ||
	    !event_format__decode(kind->format, record, size, kind->values, &(uint64_t){ 0 }))
		return false;
	*field = kind->values[kind->field].number;
	return true;
}

static struct error *tracer__pass_record(void *context, const struct cpu_queue *queue,
					 const void *record, size_t size, struct sink *sink)
{
	struct tracer *tracer = context;
	struct common_fields common;
	uint64_t field;

	memcpy(&common, record, sizeof(common));
	if (record_kind__decode(&tracer->calls, common.type, record, size, &field))
		return tracer__pass_call(tracer, queue, common.tid, field, sink);
	if (record_kind__decode(&tracer->execs, common.type, record, size, &field))
		return tracer__pass_exec(tracer, queue, common.tid, field, sink);
	return NULL;
}

static struct error *tracer__add_queue(struct tracer *tracer, int cpu)
{
	g_autofree char *file = g_strdup_printf("per_cpu/cpu%d/trace_pipe_raw", cpu);
	struct cpu_queue *queue;
	int fd;

	TRY(ftrace_instance__open(tracer->instance, file, O_RDONLY | O_NONBLOCK, &fd));
	queue = trace_pipe__new(fd, cpu, tracer__pass_record, tracer);
	g_ptr_array_add(tracer->queues, queue);
	return rings__add_queue(tracer->rings, queue, fd);
}

static struct error *tracer__start(struct batch *batch)
{
	return ftrace_instance__write(((struct tracer *)batch)->instance, "tracing_on", "1");
}

static void tracer__stop(struct batch *batch)
{
	error__free(ftrace_instance__write(((struct tracer *)batch)->instance, "tracing_on", "0"));
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static struct error *tracer__collect(struct batch *batch, G_GNUC_UNUSED bool is_last,
				     struct sink *sink)
{
	struct tracer *tracer = (struct tracer *)batch;
	const uint64_t before = tracer->lost_reported;

	tracer->lost_reported = 0;
	ptr_array_for_each (const struct cpu_queue, queue, tracer->queues) {
		g_autofree char *file = g_strdup_printf("per_cpu/cpu%u/stats", queue->cpu);
		g_autoptr(GString) stats = g_string_new(NULL);

		TRY(ftrace_instance__read(tracer->instance, file, stats));
		tracer->lost_reported += number_after(stats->str, "dropped events:") +
					 number_after(stats->str, "commit overrun:");
	}
	return sink__lost(sink, tracer->lost_reported - before, LOST_RING_FULL);
}

/* Other tasks' calls leave no count, and cost far less. */
static void tracer__count_traps(const struct batch *batch, struct trap_counts *counts)
{
	const struct tracer *tracer = (const struct tracer *)batch;

	ptr_array_for_each (const struct cpu_queue, queue, tracer->queues) {
		g_autofree char *file = g_strdup_printf("per_cpu/cpu%d/stats", queue->cpu);
		g_autoptr(GString) stats = g_string_new(NULL);

		error__free(ftrace_instance__read(tracer->instance, file, stats));
		counts->kernel += number_after(stats->str, "entries:") +
				  number_after(stats->str, "dropped events:") +
				  number_after(stats->str, "read events:");
	}
}

/* The tracer cannot be changed while its buffers are open, and an empty filter takes all. */
static void tracer__remove(struct batch *batch)
{
	error__free(ftrace_instance__write(((struct tracer *)batch)->instance, "set_ftrace_notrace",
					   "*"));
}

static void tracer__free(struct batch *batch)
{
	struct tracer *tracer = (struct tracer *)batch;

	ptr_array_for_each (struct cpu_queue, queue, tracer->queues)
		rings__remove_queue(tracer->rings, queue);
	g_ptr_array_unref(tracer->queues);
	ftrace_instance__free(tracer->instance);
	g_hash_table_unref(tracer->probes);
	plan__free(tracer->scratch);
	g_free(tracer);
}

static char *probe__listed_name(const struct probe *probe)
{
	const struct plan_target *target = probe->event->target;

	return target->kind == TARGET_MODULE
		       ? g_strdup_printf("%s [%s]", probe->site->symbol, target->name)
		       : g_strdup(probe->site->symbol);
}

static void tracer__add_probe(struct tracer *tracer, const struct probe *probe)
{
	void *address = GSIZE_TO_POINTER(probe->site->address);
	GSList *others = g_hash_table_lookup(tracer->probes, address);
	GSList *all = g_slist_append(others, (void *)probe);

	if (!others)
		g_hash_table_insert(tracer->probes, address, all);
}

static struct error *tracer__take(struct tracer *tracer, struct attachment *attachment,
				  const struct probe *probes, size_t count)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < count; i++)
		g_hash_table_add(names, probe__listed_name(&probes[i]));
	TRY(ftrace_instance__trace(tracer->instance, names));
	for (size_t i = 0; i < count; i++) {
		g_autofree char *name = probe__listed_name(&probes[i]);

		if (g_hash_table_contains(names, name))
			tracer__add_probe(tracer, &probes[i]);
		else
			attachment__refuse(attachment, &probes[i],
					   error__new(ERROR_NO_POINT,
						      "The function tracer does not list it."));
	}
	return NULL;
}

static struct error *tracer__read_kind(struct tracer *tracer, struct tracefs *tracefs,
				       const char *event, const char *field,
				       struct record_kind *kind)
{
	g_autofree char *path = g_strdup_printf("events/%s/format", event);
	g_autoptr(GString) text = g_string_new(NULL);

	TRY(tracefs__read(tracefs, path, text));
	TRY(event_format__parse(tracer->scratch, "ftrace", text->str, text->len, &kind->format));
	kind->field = event__find_argument(kind->format->event, field);
	if (kind->field < 0)
		return error__new(ERROR_UNSUPPORTED, "The records of %s are unknown.", event);
	kind->values = arena__make(tracer->scratch->arena, struct value,
				   kind->format->event->argument_count);
	return NULL;
}

struct error *ftrace__attach(struct attachment *attachment, enum backend backend G_GNUC_UNUSED,
			     const struct probe *probes, size_t count)
{
	static const struct batch_ops ops = { tracer__start,
					      tracer__stop,
					      tracer__collect,
					      tracer__free,
					      .count_traps = tracer__count_traps,
					      .remove = tracer__remove };
	const struct attach_options *options = &attachment->options;
	g_autoptr(GArray) online = cpus__online();
	g_autoptr(GArray) cpus = cpus__possible(); /* each gets a buffer when it comes online */
	struct live_group *group;
	struct tracer *tracer;

	TRY(attachment__group(attachment, &group));
	tracer = g_new(struct tracer, 1);
	*tracer = (struct tracer){
		.batch = { &ops },
		.rings = options->rings,
		.queues = g_ptr_array_new_with_free_func((GDestroyNotify)trace_pipe__free),
		.probes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free),
		.scratch = plan__new(),
	};
	attachment__add(attachment, &tracer->batch);
	TRY(tracer__read_kind(tracer, group->tracefs, "ftrace/function", "ip", &tracer->calls));
	TRY(tracer__read_kind(tracer, group->tracefs, EXEC_EVENT, "old_pid", &tracer->execs));
	TRY(ftrace_instance__new(group, MAX(BUFFERS_BUDGET / online->len, BUFFER_MIN),
				 &tracer->instance));
	TRY(ftrace_instance__follow(tracer->instance, options->traced));
	TRY(ftrace_instance__write(tracer->instance, "events/" EXEC_EVENT "/enable", "1"));
	TRY(tracer__take(tracer, attachment, probes, count));
	/* The tracer cannot be changed while its buffers are open. */
	array_for_each (const int, cpu, cpus)
		TRY(tracer__add_queue(tracer, *cpu));
	return NULL;
}

struct error *ftrace__check(bool in_kernel)
{
	autofree(tracefs) tracefs = NULL;
	g_autoptr(GString) merges = g_string_new(NULL);

	if (!in_kernel)
		return error__new(ERROR_UNSUPPORTED,
				  "The function tracer is for the kernel alone.");
	if (access("/proc/sys/kernel/ftrace_enabled", F_OK))
		return error__new(ERROR_UNSUPPORTED, "The function tracer is missing.");
	if (!pid_namespace__is_initial())
		return error__new(ERROR_UNSUPPORTED,
				  "The function tracer cannot name tasks in a PID namespace.");
	TRY(tracefs__open(&tracefs));
	TRY(tracefs__require(tracefs, PROBE_KERNEL));
	error__free(tracefs__read(tracefs, "options/func-no-repeats", merges));
	if (*merges->str == '1')
		return error__new(ERROR_UNSUPPORTED,
				  "The function tracer is set to merge repeats.");
	return NULL;
}
