/* The `multi` and `link` ways: a handler's programs, put on their sites by bulk calls. */
#include "util/attach/multi_attach.h"
#include "util/attach/wrapper.h"
#include "util/base/array.h"
#include "util/base/proc.h"
#include "util/bpf/handler.h"
#include "util/bpf/load.h"
#include "util/bpf/task_filter.h"

enum {
	FEW_EVENTS = 16
};

struct bulk {
	struct batch batch;
	const struct multi_attach *call;
	struct attachment *attachment;
	struct handler *handler;
	bool lacks_stack_pointer; /* at kernel returns */
	GArray *fds;
	GArray *counted; /* those of @fds whose misses nothing else shows */
	uint64_t missed; /* the count at the start; after the stop, what the run has added */
};

/* Sites that share a program. */
struct group {
	struct bulk *bulk;
	struct program_request request;
	uint64_t *cookies;
	int program;
};

static uint64_t bulk__count_missed(const struct bulk *bulk)
{
	uint64_t missed = 0;

	array_for_each (const int, fd, bulk->counted)
		missed += bulk->call->count_missed(*fd);
	return missed;
}

static struct error *bulk__start(struct batch *batch)
{
	struct bulk *bulk = (struct bulk *)batch;

	bulk->missed = bulk__count_missed(bulk);
	return NULL;
}

static void bulk__stop(struct batch *batch)
{
	struct bulk *bulk = (struct bulk *)batch;

	bulk->missed = bulk__count_missed(bulk) - bulk->missed;
}

static struct error *bulk__collect(struct batch *batch, bool is_last, struct sink *sink)
{
	const struct bulk *bulk = (const struct bulk *)batch;

	return is_last ? sink__lost(sink, bulk->missed, LOST_KERNEL) : NULL;
}

static void bulk__free(struct batch *batch)
{
	struct bulk *bulk = (struct bulk *)batch;

	g_array_unref(bulk->fds);
	g_array_unref(bulk->counted);
	g_free(bulk);
}

/* A paired event's missed returns show as calls that never return. */
static bool is_paired_return(const struct probe *probe)
{
	return probe->event->is_paired && probe->site->role == SITE_RETURN;
}

static bool are_paired_returns(const struct probe *probes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!is_paired_return(&probes[i]))
			return false;
	return true;
}

static struct error *bulk__open(struct bulk *bulk, const struct probe_list *sites, int program)
{
	const size_t before = bulk->fds->len;

	TRY(bulk->call->open(sites, program, attachment__options(bulk->attachment)->traced,
			     bulk->fds));
	if (bulk->call->count_missed && !are_paired_returns(sites->probes, sites->count))
		g_array_append_vals(bulk->counted, &g_array_index(bulk->fds, int, before),
				    bulk->fds->len - before);
	return NULL;
}

/* Puts a counter on the entries of the functions whose returns @probes are. */
static struct error *bulk__count_calls(struct bulk *bulk, const struct probe *probes, size_t count)
{
	g_autofree struct site *sites = g_new(struct site, count);
	g_autofree struct probe *entries = g_new(struct probe, count);
	struct probe_list tagged = { entries, .site_key = bulk->call->site_key };
	int program;

	for (size_t i = 0; i < count; i++) {
		sites[i] = *probes[i].site;
		sites[i].role = SITE_PLAIN;
		if (!is_paired_return(&probes[i]))
			entries[tagged.count++] = (struct probe){ probes[i].event, &sites[i] };
	}
	if (!tagged.count)
		return NULL;
	TRY(handler__load_call_counter(bulk->handler, &program));
	return bulk__open(bulk, &tagged, program);
}

static struct error *group__attempt(void *context, const struct probe *probes, size_t count)
{
	const struct group *group = context;
	const struct probe_list sites = { probes, group->cookies + (probes - group->request.probes),
					  count, group->request.site_key };
	GArray *fds = group->bulk->fds;
	const size_t before = fds->len;
	struct error *err;

	TRY(bulk__open(group->bulk, &sites, group->program));
	err = group->request.counts_returns ? bulk__count_calls(group->bulk, probes, count) : NULL;
	if (err)
		g_array_set_size(fds, before);
	return err;
}

static struct program_request bulk__request(const struct bulk *bulk, const struct probe *probes,
					    size_t count)
{
	const bool in_kernel = probe__in_kernel(probes);

	return (struct program_request){
		.probes = probes,
		.count = count,
		.site_key = bulk->call->site_key,
		.attach_type =
			in_kernel ? bulk->call->kernel_attach_type : bulk->call->user_attach_type,
		.lacks_stack_pointer = in_kernel && bulk->lacks_stack_pointer,
		.counts_returns = in_kernel && probes->site->role == SITE_RETURN &&
				  !bulk->call->count_missed && !probes->event->wrapper,
	};
}

static struct error *bulk__attach_group(void *context, const struct probe *probes, size_t count)
{
	g_autofree uint64_t *cookies = g_new(uint64_t, count);
	struct bulk *bulk = context;
	struct wrapper *wrapper = probes->event->wrapper;
	struct group group = { bulk, bulk__request(bulk, probes, count), cookies, -1 };
	const struct bisection bisection = { group__attempt, error__may_blame_site, &group };
	struct error *err = handler__load(bulk->handler, &group.request, cookies, &group.program);

	if (!err && wrapper)
		err = wrapper->wrap(
			wrapper,
			&(struct probe_list){ probes, cookies, count, group.request.site_key },
			group.request.attach_type, &group.program);
	if (!err)
		return attachment__bisect(bulk->attachment, &bisection, probes, count);
	if (err->kind != ERROR_TOO_BIG)
		return err;
	if (count == 1) {
		attachment__refuse(bulk->attachment, probes, err);
		return NULL;
	}
	error__free(err);
	TRY(bulk__attach_group(bulk, probes, count / 2));
	return bulk__attach_group(bulk, probes + count / 2, count - count / 2);
}

static bool has_kernel_pairs(const struct probe *probes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (probes[i].event->is_paired && probe__in_kernel(&probes[i]))
			return true;
	return false;
}

/* Such a call finds a process's memory through its first thread. */
static struct error *check_first_threads(const struct traced_tasks *traced)
{
	for (size_t i = 0; i < traced->pid_count; i++)
		if (proc__field("Threads", "/proc/%d/status", traced->pids[i]) > 1 &&
		    proc__field("VmSize", "/proc/%d/status", traced->pids[i]) < 0)
			return error__new(ERROR_UNSUPPORTED,
					  "The first thread of process %d has ended.",
					  traced->pids[i]);
	return NULL;
}

static struct error *attach(const struct multi_attach *call, struct attachment *attachment,
			    const struct probe *probes, size_t count)
{
	static const struct batch_ops ops = { bulk__start, bulk__stop, bulk__collect, bulk__free };
	const struct traced_tasks *traced = attachment__options(attachment)->traced;
	const bool needs_first_threads =
		probes__include(probes, count, false) && call->spares_others(traced);
	struct handler *handler;
	struct task_filter *task_filter;
	struct bulk *bulk;

	if (needs_first_threads)
		TRY(check_first_threads(traced));
	TRY(handler__add(attachment, probes, count, &handler));
	bulk = g_new(struct bulk, 1);
	*bulk = (struct bulk){ { &ops }, call, attachment, handler, .fds = fd_list__new() };
	bulk->counted = array__new(int);
	bulk->lacks_stack_pointer = call == &link_attach && has_kernel_pairs(probes, count) &&
				    !link_attach__returns_by_rethook();
	attachment__add(attachment, &bulk->batch);
	TRY(multi_attach__for_each_group(call, probes, count,
					 &(struct group_visitor){ bulk__attach_group, bulk }));
	TRY(attachment__task_filter(attachment, &task_filter));
	return needs_first_threads ? task_filter__watch_thread_execs(task_filter) : NULL;
}

static const char *user_obstacle(const struct multi_attach *call, const struct traced_tasks *traced,
				 const struct probe *probe)
{
	if (traced->kind != TRACED_MACHINE && !call->spares_others(traced))
		return "it would slow down other processes that run the file";
	return probe__reads_memory(probe) ? "BPF cannot read memory that is not paged in" : NULL;
}

#define DROPS_AN_END "a BPF object may drop one end of a call"

static const char *multi_obstacle(const struct attach_options *options, const struct probe *probe,
				  bool is_forced)
{
	if (probe->event->wrapper && probe->event->is_paired)
		return DROPS_AN_END;
	/* The call cannot size a return probe's pool, and a few probes are quickly stacked. */
	if (probe__in_kernel(probe) && probe->site->role == SITE_RETURN && !is_forced &&
	    options->plan->events->len <= FEW_EVENTS)
		return "it catches the returns of only a few calls at a time";
	if (probe__in_kernel(probe))
		return probe__address_obstacle(probe, options, is_forced);
	return is_forced ? NULL : user_obstacle(&probe_cnt_attach, options->traced, probe);
}

static const char *link_obstacle(const struct attach_options *options, const struct probe *probe,
				 bool is_forced)
{
	if (probe->event->wrapper && probe->event->is_paired)
		return DROPS_AN_END;
	if (probe__in_kernel(probe))
		return probe->site->is_ftrace_entry
			       ? probe__address_obstacle(probe, options, is_forced)
			       : "it is not a function's entry";
	return is_forced ? NULL : user_obstacle(&link_attach, options->traced, probe);
}

static struct error *attach_multi(struct attachment *attachment, const struct probe *probes,
				  size_t count)
{
	return attach(&probe_cnt_attach, attachment, probes, count);
}

static struct error *attach_link(struct attachment *attachment, const struct probe *probes,
				 size_t count)
{
	return attach(&link_attach, attachment, probes, count);
}

const struct way way_multi = { "multi", probe_cnt_attach__check, multi_obstacle, attach_multi };
const struct way way_link = { "link", link_attach__check, link_obstacle, attach_link };
