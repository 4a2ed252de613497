/*
 * The live source of hits: one perf ring per CPU, into which every back end delivers. So
 * time order, loss accounting, task names and stacks are written once.
 */
#pragma once

#include "util/base/log.h"
#include "util/hit/records.h"
#include "util/hit/task_table.h"
#include "util/perf/cpu_queue.h"

struct rings_options {
	const struct traced_tasks *traced; /* it must outlive the rings */
	bool stacks; /* sample call chains, user registers and user stacks */
	bool mappings; /* pass on MMAP2 records, also for what is mapped already */
	bool bpf_events; /* pass on the whole machine's KSYMBOL and BPF_EVENT records */
	const struct log *log;
	bool user_chains; /* with stacks: also follow user frame pointers, for other readers */
};

struct rings;

must_check struct error *rings__new(const struct rings_options *options, struct rings **ret);
/* Its evsels must have been freed. */
void rings__free(struct rings *rings);
DEFINE_AUTOFREE(rings)

/* The attribute that all samples share. An evsel adds its type and config. */
struct perf_event_attr rings__attr(const struct rings *rings);

/* Opens the sideband events. Call it before any evsel is enabled. */
must_check struct error *rings__start(struct rings *rings, struct sink *sink);
/* A descriptor that polls readable when a ring is filling up. */
int rings__fd(const struct rings *rings);
/* How long to wait for that before reading anyway. The newest records are held back as long. */
int rings__pause_ms(const struct rings *rings);
/* Passes to @sink, in time order, all records but the newest. */
must_check struct error *rings__read(struct rings *rings, struct sink *sink);
/* With -p: sets *@ret once all traced processes have ended. It may pass on records to be sure. */
must_check struct error *rings__check_end(struct rings *rings, struct sink *sink, bool *ret);
/* Once the evsels are disabled: passes on all that is left, and the last losses. */
must_check struct error *rings__drain(struct rings *rings, struct sink *sink);

/* Merges in records from outside perf, before the start. @fd polls readable when they pile up. */
must_check struct error *rings__add_queue(struct rings *rings, struct cpu_queue *queue, int fd);
void rings__remove_queue(struct rings *rings, struct cpu_queue *queue);
/* The size for each of @count buffers that hold a machine's hits. */
size_t rings__size_among(const struct rings *rings, size_t count);
/* Whether user stacks must come with the kernel's walk by frame pointers too. */
bool rings__follow_frame_pointers(const struct rings *rings);
/* Gives a traced task's hit of such a queue, which has both IDs, its time, CPU and comm. */
void rings__complete(struct rings *rings, const struct cpu_queue *queue, struct hit *hit);
/* Gives any other hit of such a queue, which has its thread's ID, the rest of its origin and its
 * comm. */
enum task_state rings__identify(struct rings *rings, const struct cpu_queue *queue,
				struct hit *hit);

/* Turns samples into hits. It is embedded in the struct that implements it. */
struct sample_decoder {
	/*
	 * @hit comes with its origin, comm and raw stack, and is otherwise zero. Fills in the rest
	 * from the @size bytes of PERF_SAMPLE_RAW, which are only 4-aligned and last as long as the
	 * hit does, and passes it to @sink: once as a rule, but it may be more often or never.
	 */
	struct error *(*decode)(struct sample_decoder *decoder, const void *raw, size_t size,
				struct hit *hit, struct sink *sink);
};

/* A perf event with its descriptors, one for each CPU, or for each CPU and thread. */
struct evsel;

enum evsel_scope {
	EVSEL_TRACED_TASKS, /* once per CPU; the rings drop the samples of tasks that are not traced
			     */
	EVSEL_EVERY_CPU, /* the same, and all samples count: a BPF program has chosen them */
	EVSEL_TRACED_THREADS, /* inherited; the exec of a setuid program ends it */
};

/*
 * Opens @attr, which came from rings__attr(), disabled. A failure of perf_event_open() is an
 * ERROR_SYSTEM with its errno. Samples that find a ring full are counted and reported by the
 * rings, those of bpf_perf_event_output() too.
 */
must_check struct error *evsel__open(struct rings *rings, const struct perf_event_attr *attr,
				     enum evsel_scope scope, struct sample_decoder *decoder,
				     struct evsel **ret);
/* Arms the event for a BPF program. It needs no ring, and no descriptor for each CPU. */
must_check struct error *evsel__open_silent(struct rings *rings, const struct perf_event_attr *attr,
					    enum evsel_scope scope, struct evsel **ret);
void evsel__free(struct evsel *evsel);
DEFINE_AUTOFREE(evsel)

/* The descriptor on @cpu, or on any CPU if that is -1. Returns -1 for a CPU that is offline. */
int evsel__fd(const struct evsel *evsel, int cpu);

/* Keeps the descriptor on @cpu at that index of a BPF perf event array, across CPU hotplug. */
must_check struct error *evsel__put_in_map(struct evsel *evsel, int map, int cpu);

/* Puts a BPF program on the evsel's trace event, where it runs for every task that hits it. */
must_check struct error *evsel__set_program(struct evsel *evsel, int program);

/* An EVSEL_TRACED_THREADS of a command needs no enabling, and ignores it: the exec does that. */
must_check struct error *evsel__enable(struct evsel *evsel);
void evsel__disable(struct evsel *evsel);
/* On any thread: how often it has fired. */
uint64_t evsel__count(const struct evsel *evsel);
/* On any thread, once it is disabled: lets go of its trace event. Its samples can still be read. */
void evsel__close(struct evsel *evsel);
