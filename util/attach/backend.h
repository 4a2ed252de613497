/*
 * A way of attaching. Each site goes to the first way in ways.c's table that serves it, and the
 * sites of a paired event all go the same way. A way gets all its sites in one call.
 */
#pragma once

#include "util/attach/attach.h"

struct probe {
	const struct event *event;
	const struct site *site;
};

static inline bool probe__in_kernel(const struct probe *probe)
{
	return probe->event->target->kind != TARGET_BINARY;
}

static inline bool probes__include(const struct probe *probes, size_t count, bool in_kernel)
{
	for (size_t i = 0; i < count; i++)
		if (probe__in_kernel(&probes[i]) == in_kernel)
			return true;
	return false;
}

static inline bool probe__reads_memory(const struct probe *probe)
{
	for (size_t i = 0; i < probe->event->argument_count; i++)
		if (event__fetches_at(probe->event, probe->site, i) &&
		    fetch__reads_memory(probe->site->fetches[i]))
			return true;
	return false;
}

/* Probes that are in place. It is the first member of a way's own state. */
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
};

struct way {
	const char *name; /* for --attach and the "Attached" line; several ways may share one */

	/*
	 * Tries whether this kernel and user can take @in_kernel or user sites this way, and says
	 * why not. It leaves nothing behind, and is asked at most once a run for each kind, after
	 * @obstacle has passed a site. --check prints the answers. NULL if it always can.
	 */
	struct error *(*check)(bool in_kernel);
	/*
	 * Returns NULL if it gives the right answer for @probe, or else why not, as a constant
	 * clause such as "it is not a function's entry". If @is_forced by --attach, it must not
	 * decline merely because a later way does better. NULL if it serves all.
	 */
	const char *(*obstacle)(const struct attach_options *options, const struct probe *probe,
				bool is_forced);
	/*
	 * Attaches @probes, which are in the plan's order, mix all targets and roles, and outlive
	 * the batches. It hands over its batches with attachment__add(), and the sites that the
	 * kernel will not take with attachment__refuse(). After an error the batches that it added
	 * are freed, and the next way gets all the probes.
	 */
	struct error *(*attach)(struct attachment *attachment, const struct probe *probes,
				size_t count);
};

extern const struct way way_multi, way_link, way_ftrace, way_stacked, way_single;
extern const struct way way_assisted_stacked, way_assisted_single;

enum {
	WAY_LIMIT = 16
};

/* Best first, and NULL at the end. */
extern const struct way *const ways[];
bool ways__is_first_of_its_name(size_t index);

const struct attach_options *attachment__options(const struct attachment *attachment);

/* The run's own group of tracefs events, made on first use. */
struct live_group;
must_check struct error *attachment__group(struct attachment *attachment, struct live_group **ret);

struct task_filter;

/* The task filter that all BPF programs of the run share. It is open from the start to the stop. */
must_check struct error *attachment__task_filter(struct attachment *attachment,
						 struct task_filter **ret);

/* Takes over @batch. Batches start in the order of adding, and stop and are freed in reverse. */
void attachment__add(struct attachment *attachment, struct batch *batch);

/*
 * Takes over @why, the kernel's reason. The next way gets @probe. If there is none, a glob goes on
 * without it, and any other probe fails the run under its name.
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

/* Whether the kernel gives this error for a site that it will not take. */
bool error__may_blame_site(const struct error *err);

must_check struct error *attachment__bisect(struct attachment *attachment,
					    const struct bisection *bisection,
					    const struct probe *probes, size_t count);

/* How probes become tracefs events: what `stacked` and `single` are made of. */
struct stacking {
	bool one_per_site;
	/* Fetch nothing and emit no hits, because @program reports or adds up by itself. */
	bool is_silent;
	/*
	 * NULL, or gives the BPF_PROG_TYPE_KPROBE program to put on the event that holds @probes,
	 * or -1 for none. They are all in the kernel or all not, and all SITE_RETURN or all not.
	 * The descriptor stays the user program's. The program runs for every task that hits a
	 * site, from now on and not only from the start; if it returns 0, the event emits no hit.
	 */
	struct error *(*program)(void *context, const struct probe *probes, size_t count, int *ret);
	void *context;
};

/* Attaches @probes as a way does. Probes of different calls never share an event. */
must_check struct error *stacks__attach(struct attachment *attachment,
					const struct stacking *stacking, const struct probe *probes,
					size_t count);

/* The @check of every way through tracefs. */
struct error *stacks__check(bool in_kernel);
