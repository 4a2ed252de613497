/* The probes of a live run while they are in place, and what the back ends share to put them there.
 */
#pragma once

#include <stdatomic.h>

#include "util/attach/strategy.h"
#include "util/bpf/handler.h"
#include "util/bpf/object/object.h"
#include "util/perf/rings.h"

/* How a slow step shows that it is getting on. */
struct progress {
	/* @verb is "Attaching" or "Removing". It is NULL once the step is over. */
	void (*show)(struct progress *progress, const char *verb, size_t done, size_t total);
};

/* All that it points to must outlive the attachment. */
struct attach_options {
	const struct strategy *strategy;
	const struct query *query;
	const struct traced_tasks *traced;
	const struct user_object *object; /* loaded; or NULL */
	struct rings *rings;
	struct progress *progress; /* or NULL */
	const atomic_bool *is_cancelled; /* set by another thread to end a slow attach; or NULL */
	const struct log *log;
};

/* How often sites have fired, for any task. */
struct trap_counts {
	uint64_t kernel, user;
};

/* Probes that are in place. It is the first member of a back end's own state. */
struct batch {
	const struct batch_ops *ops;
};

/* Only @free is required. */
struct batch_ops {
	/* Hits count from the start to the stop. A command is released after all have started. */
	struct error *(*start)(struct batch *batch);
	void (*stop)(struct batch *batch); /* maybe on another thread, during a collect */
	/*
	 * Passes on totals, and losses other than a full ring's. It is called a few times a second
	 * while a report is being redrawn, and with @is_last once the rings are drained.
	 */
	struct error *(*collect)(struct batch *batch, bool is_last, struct sink *sink);
	void (*free)(struct batch *batch);
	/* Once all programs are loaded, and before the rings start. */
	struct error *(*open_output)(struct batch *batch);
	/* These two may be on another thread too. The first adds to @counts. */
	void (*count_traps)(const struct batch *batch, struct trap_counts *counts);
	void (*remove)(struct batch *batch); /* after the stop */
};

struct attachment {
	struct attach_options options;
	struct arena *arena;
	GPtrArray *batches; /* they start in this order, and stop and are freed in reverse */
	GHashTable *refusals; /* from a site to the struct error of the back end at hand */
	size_t served[BACKEND_COUNT];
	uint32_t watched_switches; /* a bit for each enum kernel_switch */
	struct live_group *group;
	struct task_filter *task_filter;
	struct graph_filter graph_filter;
	bool has_unfiltered_root; /* a function that should open the graph filter runs no BPF */
	struct task_sampler *task_sampler; /* a batch's; NULL unless the query needs one */
};

struct attachment *attachment__new(const struct attach_options *options);
/* Removes the probes, which can take long: print the results first. */
void attachment__free(struct attachment *attachment);

/* Appends "1000 probes (link 900, stacked 100)". */
void attachment__describe(const struct attachment *attachment, GString *out);
size_t attachment__count(const struct attachment *attachment);

must_check struct error *attachment__start(struct attachment *attachment);
/* Another thread may call it, so that a report that is stuck does not prolong the run. */
void attachment__stop(struct attachment *attachment);
/* After the stop, on any thread: the sites cost nothing more, and their hits can still be read. */
void attachment__remove_probes(struct attachment *attachment);
/* On any thread, until then. */
struct trap_counts attachment__count_traps(const struct attachment *attachment);
/* Passes on the kernel's totals and misses so far. @is_last after the stop and the drain. */
must_check struct error *attachment__collect(struct attachment *attachment, bool is_last,
					     struct sink *sink);

/* The rest is for back ends. */

/* Takes over @batch. */
void attachment__add(struct attachment *attachment, struct batch *batch);
/* Frees all but the first @keep. */
void attachment__free_batches(struct attachment *attachment, size_t keep);
must_check struct error *attachment__check_cancelled(const struct attachment *attachment);

/* Each is made on first use. All BPF programs share the filter, which is open during the run. */
must_check struct error *attachment__group(struct attachment *attachment, struct live_group **ret);
must_check struct error *attachment__task_filter(struct attachment *attachment,
						 struct task_filter **ret);

/* Adds a batch that owns a handler for @probes, and brings what it sends into the rings. */
must_check struct error *attachment__add_handler(struct attachment *attachment,
						 enum backend backend, const struct probe *probes,
						 size_t count, struct handler **ret);

/*
 * Takes over @why, the kernel's reason. The next back end gets @probe. If there is none, a glob
 * goes on without it, and any other probe fails the run under its name.
 */
void attachment__refuse(struct attachment *attachment, const struct probe *probe,
			struct error *why);

/*
 * For calls that fail as a whole and do not say at which site. Calls @attempt on all of @probes,
 * and where that fails with an error that @blames_site, on each half, down to single sites, which
 * it refuses. Parts that succeed stay as @attempt left them. Any other error is returned.
 */
struct bisection {
	struct error *(*attempt)(void *context, const struct probe *probes, size_t count);
	bool (*blames_site)(const struct error *err);
	void *context;
};

must_check struct error *attachment__bisect(struct attachment *attachment,
					    const struct bisection *bisection,
					    const struct probe *probes, size_t count);
/* Whether the kernel gives this error for a site that it will not take. */
bool error__may_blame_site(const struct error *err);
