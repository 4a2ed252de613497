/*
 * `stacked` and `single` with a handler's program on each event, for the probes that gain by one:
 * it adds up, tests, reads a string again at the return, or tells a zero from a fault, which
 * tracefs does slowly and not always. If BPF is not to be had, the plain ways of the same names
 * come next.
 *
 * At kernel sites the program does everything. At user sites the event still fetches, for the hits
 * that the program passes on, since only the event can wait for a page. The exception is memory
 * at a computed address, such as array[i], which tracefs has no way to say.
 */
#include "util/attach/multi_attach.h"
#include "util/attach/skips.h"
#include "util/attach/wrapper.h"
#include "util/base/array.h"
#include "util/base/file.h"
#include "util/base/proc.h"
#include "util/bpf/offload.h"
#include "util/bpf/task_filter.h"

struct assistant {
	struct attachment *attachment;
	struct handler *handler; /* NULL for probes that have a wrapper, which gives the program */
	bool one_per_site;
};

/*
 * The kernel runs a uprobe's program only in the processes that its event follows, but that of a
 * return probe in any. Until its exec, the command runs the files of probe itself.
 */
static bool is_confined(const struct assistant *assistant, const struct probe *probes, size_t count)
{
	if (attachment__options(assistant->attachment)->traced->kind != TRACED_COMMAND ||
	    probe__in_kernel(probes) || probes->site->role == SITE_RETURN)
		return false;
	for (size_t i = 0; i < count; i++)
		if ((!i || probes[i].event->target != probes[i - 1].event->target) &&
		    path__is_loaded(probes[i].event->target->path))
			return false;
	return true;
}

static bool event__computes_address(const struct event *event)
{
	array_for_each (const struct site, site, event->sites)
		for (size_t i = 0; i < event->argument_count; i++)
			if (event__fetches_at(event, site, i) &&
			    fetch__computes_address(site->fetches[i]))
				return true;
	return false;
}

/* Whether the program fetches the values, and not the event. */
static bool program_fetches(const struct probe *probe)
{
	return probe__in_kernel(probe) || event__computes_address(probe->event);
}

static struct error *load_program(void *context, const struct probe *probes, size_t count, int *ret)
{
	const struct assistant *assistant = context;
	const bool in_kernel = probe__in_kernel(probes);
	const struct program_request request = { probes,
						 count,
						 SITE_KEY_OFFSET,
						 .event_emits = !program_fetches(probes),
						 .is_confined =
							 is_confined(assistant, probes, count),
						 .counts_runs = in_kernel };
	struct wrapper *wrapper = probes->event->wrapper;
	g_autofree uint64_t *cookies = g_new0(uint64_t, count);

	if (wrapper)
		return wrapper->wrap(
			wrapper, &(struct probe_list){ probes, cookies, count, SITE_KEY_OFFSET }, 0,
			ret);
	return handler__load(assistant->handler, &request, cookies, ret);
}

static struct error *attach_group(void *context, const struct probe *probes, size_t count)
{
	const struct assistant *assistant = context;
	const struct stacking stacking = {
		.one_per_site = assistant->one_per_site,
		.is_silent = assistant->handler &&
			     (program_fetches(probes) ||
			      handler__only_counts(assistant->handler, probes, count)),
		.program = load_program,
		.context = context,
	};

	return stacks__attach(assistant->attachment, &stacking, probes, count);
}

static struct error *attach_groups(struct assistant assistant, const struct probe *probes,
				   size_t count)
{
	static const struct multi_attach stack = { .site_key = SITE_KEY_OFFSET };
	const struct group_visitor visitor = { attach_group, &assistant };

	for (int by_program = 0; by_program <= 1; by_program++) {
		g_autoptr(GArray) part = array__new(struct probe);

		for (size_t i = 0; i < count; i++)
			if (program_fetches(&probes[i]) == by_program)
				g_array_append_val(part, probes[i]);
		if (part->len)
			TRY(multi_attach__for_each_group(&stack, (const struct probe *)part->data,
							 part->len, &visitor));
	}
	return NULL;
}

struct error *wrapped_stacks__attach(struct attachment *attachment, bool one_per_site,
				     const struct probe *probes, size_t count)
{
	return attach_groups((struct assistant){ attachment, NULL, one_per_site }, probes, count);
}

static struct error *attach(struct attachment *attachment, const struct probe *probes, size_t count,
			    bool one_per_site)
{
	struct live_group *group;
	struct handler *handler;
	unsigned int first_event;

	TRY(attachment__group(attachment, &group));
	first_event = group->events_made;
	TRY(handler__add(attachment, probes, count, &handler));
	TRY(attach_groups((struct assistant){ attachment, handler, one_per_site }, probes, count));
	if (probes__include(probes, count, true))
		skips__add(attachment, handler, group, first_event);
	return NULL;
}

/* The answer is the event's, since the two sides of a pair must go the same way. */
static bool event__reads_memory(const struct event *event)
{
	array_for_each (const struct site, site, event->sites)
		if (probe__reads_memory(&(struct probe){ event, site }))
			return true;
	return false;
}

static bool gains(const struct query *query, const struct probe *probe)
{
	struct offload offload;

	offload__init(&offload, query, probe, pid_namespace__is_initial());
	return offload.is_aggregated || offload.test ||
	       (program_fetches(probe) &&
		(offload.saved_count || event__reads_memory(probe->event)));
}

static const char *obstacle(const struct attach_options *options, const struct probe *probe,
			    bool is_forced G_GNUC_UNUSED)
{
	if (probe->event->wrapper || !gains(options->query, probe))
		return "a BPF program has nothing to add";
	return probe__in_kernel(probe) ? probe__address_obstacle(probe, options, false) : NULL;
}

static struct error *attach_stacked(struct attachment *attachment, const struct probe *probes,
				    size_t count)
{
	return attach(attachment, probes, count, false);
}

static struct error *attach_single(struct attachment *attachment, const struct probe *probes,
				   size_t count)
{
	return attach(attachment, probes, count, true);
}

const struct way way_assisted_stacked = { "stacked", stacks__check, obstacle, attach_stacked };
const struct way way_assisted_single = { "single", stacks__check, obstacle, attach_single };
