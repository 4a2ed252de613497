/*
 * A strategy says how each site of a live plan is attached, what comes next if that fails, and who
 * does which part of the work on its hits. It is a pure function of the plan, the query and the
 * kernel's features, and the back ends only carry it out.
 */
#pragma once

#include "util/bpf/offload.h"
#include "util/hit/traced_tasks.h"

/* The back ends, best first. Those through tracefs come with a BPF program on each event, and
 * without. */
enum backend {
	BACKEND_MULTI,
	BACKEND_LINK,
	BACKEND_FTRACE,
	BACKEND_STACKED_BPF,
	BACKEND_STACKED,
	BACKEND_SINGLE_BPF,
	BACKEND_SINGLE,
	BACKEND_COUNT
};

/* For --attach and the "Attached" line. With or without BPF, the name is the same. */
const char *backend__name(enum backend backend);

static inline bool backend__runs_bpf(enum backend backend)
{
	return backend != BACKEND_FTRACE && backend != BACKEND_STACKED && backend != BACKEND_SINGLE;
}

/* For a site in the kernel. The others go through ftrace. */
static inline bool backend__uses_kprobes(enum backend backend)
{
	return backend != BACKEND_LINK && backend != BACKEND_FTRACE;
}

enum feature {
	FEATURE_PROBE_CNT_KPROBES,
	FEATURE_PROBE_CNT_UPROBES,
	FEATURE_KPROBE_MULTI,
	FEATURE_UPROBE_MULTI,
	FEATURE_FUNCTION_TRACER,
	FEATURE_FTRACE_ENABLED,
	FEATURE_KPROBES_ARMED,
	FEATURE_BPF,
	FEATURE_BTF,
	FEATURE_SLEEPABLE_UPROBES,
	FEATURE_FUNC_IP,
	/* Without it, a uprobe's strings that add up to a page overwrite the kernel's memory. */
	FEATURE_BOUNDED_STRINGS,
	FEATURE_RETHOOK, /* behind kernel links, until Linux 6.14; they then have all registers */
	FEATURE_COUNT
};

/* All zeros are a kernel that can do everything. */
struct kernel_features {
	const char *missing[FEATURE_COUNT]; /* why it lacks each, or NULL */
	bool is_in_pid_namespace; /* so BPF sees other IDs than reports show */
	const GPtrArray *idle_modules; /* of char: those that nothing uses; may be NULL */
	/* The targets for which traced_tasks__share_file() holds; may be NULL. */
	const GPtrArray *shared_files;
	size_t thread_count, cpu_count; /* with shared files: the traced threads, and all CPUs */
};

enum worker {
	BY_NOBODY,
	BY_FTRACE,
	BY_TRACEFS,
	BY_BPF,
	BY_PROBE, /* in user space */
};

/* Who does what with a site's hits. What BPF finds no room or no page for, it leaves to probe. */
struct division {
	enum worker fetches, filters, pairs, aggregates;
};

/* Sites that fare alike. The first back end that is not ruled out is theirs, and the rest fall
 * back. */
struct site_group {
	bool in_kernel;
	enum probe_scope scope;
	const char *unsupported[BACKEND_COUNT]; /* why not, or NULL */
	struct division divisions[BACKEND_COUNT];
	size_t probe_count;
};

struct planned_probe {
	struct probe probe;
	const struct site_group *group; /* NULL for one of a glob's that is unsafe to trace */
};

struct strategy {
	const struct planned_probe
		*probes; /* those that are left out, and then the rest in the plan's order */
	size_t probe_count;
	const struct site_group *const *groups;
	size_t group_count;
	const char *forced; /* the name that --attach gave, or NULL */
	bool lacks_stack_pointer; /* at a link's kernel returns, so its calls pair by their order */
	uint32_t consulted; /* a bit for each feature on which it depends */
};

struct strategy_input {
	const struct plan *plan; /* events without a spec exist already, and are left alone */
	const struct query *query;
	const struct traced_tasks *traced;
	const char *backend; /* --attach; NULL or "auto" to choose */
	struct kernel_features features;
};

/* The result lives in @arena. */
const struct strategy *strategy__new(struct arena *arena, const struct strategy_input *input);
/* Appends some lines for each group. */
void strategy__print(const struct strategy *strategy, GString *out);

/* Whether @backend leaves the hits of @probe to its tracefs event, sends them itself, or has none.
 */
enum worker probe__fetcher(const struct probe *probe, enum backend backend);

/* Users count a call that is paired with its return as one probe. */
static inline size_t probe__weight(const struct probe *probe)
{
	return !probe->event->is_paired || probe->site->role == SITE_CALL;
}
