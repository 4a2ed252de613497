/*
 * `stacked` and `single` with a handler's program on each event, for the probes that gain by one:
 * it adds up, tests, reads a string again at the return, or tells a zero from a fault, which
 * tracefs does slowly and not always. If BPF is not to be had, the plain ways of the same names
 * come next.
 *
 * At kernel sites the program does everything. At user sites the event still fetches, for the hits
 * that the program passes on, since only the event can wait for a page.
 */
#include "util/attach/bulk.h"
#include "util/base/array.h"
#include "util/bpf/handler.h"
#include "util/bpf/treatment.h"

struct assistant {
	struct attachment *attachment;
	struct handler *handler;
	bool one_per_site;
};

static struct error *load_program(void *context, const struct probe *probes, size_t count, int *ret)
{
	const struct assistant *assistant = context;
	const struct program_request request = { probes, count, CLUE_PLACE,
						 .event_emits = !probe__in_kernel(probes) };
	g_autofree uint64_t *tags = g_new(uint64_t, count);

	return handler__load(assistant->handler, &request, tags, ret);
}

static struct error *attach_group(void *context, const struct probe *probes, size_t count)
{
	const struct assistant *assistant = context;
	const struct stacking stacking = {
		.one_per_site = assistant->one_per_site,
		.is_silent = probe__in_kernel(probes),
		.program = load_program,
		.context = context,
	};

	return stacks__attach(assistant->attachment, &stacking, probes, count);
}

static struct error *attach(struct attachment *attachment, const struct probe *probes, size_t count,
			    bool one_per_site)
{
	static const struct bulk_call stack = { .clue = CLUE_PLACE };
	struct assistant assistant = { attachment, .one_per_site = one_per_site };

	TRY(handler__add(attachment, probes, count, &assistant.handler));
	return bulk_call__for_each_group(&stack, probes, count,
					 &(struct group_visitor){ attach_group, &assistant });
}

/* The answer is the event's, since the two sides of a pair must go the same way. */
static bool reads_memory_in_kernel(const struct probe *probe)
{
	array_for_each (const struct site, site, probe->event->sites)
		if (probe__in_kernel(probe) &&
		    probe__reads_memory(&(struct probe){ probe->event, site }))
			return true;
	return false;
}

static bool gains(const struct policy *policy, const struct probe *probe)
{
	struct treatment treatment;

	treatment__init(&treatment, policy, probe);
	return treatment.is_summed || treatment.test || reads_memory_in_kernel(probe) ||
	       (treatment.saved_count && probe__in_kernel(probe));
}

static const char *obstacle(const struct attach_options *options, const struct probe *probe,
			    bool is_forced G_GNUC_UNUSED)
{
	struct policy policy;
	struct error *err = policy__init(&policy, options);
	const bool is_useful = !err && !probe->event->wrapper && gains(&policy, probe);

	error__free(err);
	policy__exit(&policy);
	if (!is_useful)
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
