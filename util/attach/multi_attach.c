/* The `multi` and `link` back ends: generated programs, each put on many sites by one system call.
 */
#include "util/attach/multi_attach.h"

#include "util/attach/backends.h"
#include "util/attach/link_release.h"
#include "util/base/array.h"
#include "util/base/file.h"
#include "util/bpf/program.h"

/* What the kernel has missed at some of a batch's descriptors. */
struct misses {
	GArray *fds;
	uint64_t count; /* at the start; after the stop, what the run has added */
};

struct multi_batch {
	struct batch batch;
	const struct multi_attach *call;
	struct attachment *attachment;
	struct handler *handler;
	GArray *fds;
	struct misses hits, paired_returns;
	GArray *last_probes; /* of each call */
};

/* Sites that share a program. */
struct loaded_list {
	struct multi_batch *multi;
	struct program_request request;
	uint64_t *cookies;
	int program;
	uint64_t *pager_cookies;
	int pager; /* or -1 */
};

static void misses__update(struct misses *misses, const struct multi_attach *call)
{
	misses->count = -misses->count;
	array_for_each (const int, fd, misses->fds)
		misses->count += call->count_missed(*fd);
}

static void multi_batch__update_misses(struct batch *batch)
{
	struct multi_batch *multi = (struct multi_batch *)batch;

	misses__update(&multi->hits, multi->call);
	misses__update(&multi->paired_returns, multi->call);
}

static struct error *multi_batch__start(struct batch *batch)
{
	multi_batch__update_misses(batch);
	return NULL;
}

static struct error *multi_batch__collect(struct batch *batch, bool is_last, struct sink *sink)
{
	const struct multi_batch *multi = (const struct multi_batch *)batch;

	if (!is_last)
		return NULL;
	TRY(sink__lost(sink, multi->paired_returns.count, LOST_PAIRED_RETURN));
	return sink__lost(sink, multi->hits.count, LOST_KERNEL);
}

static void multi_batch__count_traps(const struct batch *batch, struct trap_counts *counts)
{
	const struct handler *handler = ((const struct multi_batch *)batch)->handler;

	counts->kernel += handler__count_runs(handler, RUNS_IN_KERNEL);
	counts->user += handler__count_runs(handler, RUNS_IN_PROGRAMS);
}

static void multi_batch__remove(struct batch *batch)
{
	array_for_each (const int, fd, ((struct multi_batch *)batch)->fds)
		fd__revoke(*fd);
}

static void multi_batch__free(struct batch *batch)
{
	struct multi_batch *multi = (struct multi_batch *)batch;

	if (multi->call == &link_attach)
		links__release(multi->fds, multi->last_probes);
	g_array_unref(multi->last_probes);
	g_array_unref(multi->fds);
	g_array_unref(multi->hits.fds);
	g_array_unref(multi->paired_returns.fds);
	g_free(multi);
}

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

static struct error *multi_batch__open(struct multi_batch *multi, const struct probe_list *sites,
				       int program)
{
	const size_t before = multi->fds->len;
	const struct misses *misses = are_paired_returns(sites->probes, sites->count)
					      ? &multi->paired_returns
					      : &multi->hits;

	TRY(multi->call->open(sites, program, multi->fds));
	g_array_append_val(multi->last_probes, sites->probes[sites->count - 1]);
	if (multi->call->count_missed)
		g_array_append_vals(misses->fds, &g_array_index(multi->fds, int, before),
				    multi->fds->len - before);
	return NULL;
}

/* Puts a counter on the entries of the functions whose returns @probes are. */
static struct error *multi_batch__count_calls(struct multi_batch *multi, const struct probe *probes,
					      size_t count)
{
	g_autofree struct site *sites = g_new(struct site, count);
	g_autofree struct probe *entries = g_new(struct probe, count);
	struct probe_list tagged = { entries, .site_key = multi->call->site_key };
	int program;

	for (size_t i = 0; i < count; i++) {
		sites[i] = *probes[i].site;
		sites[i].role = SITE_PLAIN;
		if (!is_paired_return(&probes[i]))
			entries[tagged.count++] = (struct probe){ probes[i].event, &sites[i] };
	}
	if (!tagged.count)
		return NULL;
	TRY(program__load_call_counter(multi->handler, &program));
	return multi_batch__open(multi, &tagged, program);
}

/* Of the consumers at one place, a uprobe runs the newest first. */
static struct error *loaded_list__add_pager(const struct loaded_list *list, struct probe_list sites)
{
	sites.cookies = list->pager_cookies + (sites.cookies - list->cookies);
	return list->pager < 0 ? NULL : multi_batch__open(list->multi, &sites, list->pager);
}

static struct error *loaded_list__attempt(void *context, const struct probe *probes, size_t count)
{
	const struct loaded_list *list = context;
	const struct probe_list sites = { probes, list->cookies + (probes - list->request.probes),
					  count, list->request.site_key };
	GArray *fds = list->multi->fds;
	const size_t before = fds->len;
	struct error *err;

	TRY(multi_batch__open(list->multi, &sites, list->program));
	err = list->request.counts_returns ? multi_batch__count_calls(list->multi, probes, count)
					   : loaded_list__add_pager(list, sites);
	if (err)
		g_array_set_size(fds, before);
	return err;
}

static struct program_request multi_batch__request(const struct multi_batch *multi,
						   const struct probe *probes, size_t count)
{
	const bool in_kernel = probe__in_kernel(probes);

	return (struct program_request){
		.probes = probes,
		.count = count,
		.site_key = multi->call->site_key,
		.attach_type =
			in_kernel ? multi->call->kernel_attach_type : multi->call->user_attach_type,
		.lacks_stack_pointer = in_kernel && multi->call == &link_attach &&
				       multi->attachment->options.strategy->lacks_stack_pointer,
		.run_counter = in_kernel ? RUNS_IN_KERNEL : RUNS_IN_PROGRAMS,
		.counts_returns = in_kernel && probes->site->role == SITE_RETURN &&
				  !multi->call->count_missed && !probes->event->user_program,
	};
}

static struct error *multi_batch__attach_list(void *context, const struct probe *probes,
					      size_t count)
{
	g_autofree uint64_t *cookies = g_new(uint64_t, count);
	struct multi_batch *multi = context;
	struct loaded_list list = { multi, multi_batch__request(multi, probes, count), cookies,
				    -1 };
	const struct bisection bisection = { loaded_list__attempt, error__may_blame_site, &list };
	struct error *err = program__load(multi->handler, &list.request, cookies, &list.program);
	g_autofree uint64_t *pager_cookies = g_memdup2(cookies, count * sizeof(*cookies));

	list.pager_cookies = pager_cookies;
	err = err ?: program__load_pager(multi->handler, &list.request, pager_cookies, &list.pager);
	if (!err)
		return attachment__bisect(multi->attachment, &bisection, probes, count);
	if (err->kind != ERROR_TOO_BIG)
		return err;
	if (count == 1) {
		attachment__refuse(multi->attachment, probes, err);
		return NULL;
	}
	error__free(err);
	TRY(multi_batch__attach_list(multi, probes, count / 2));
	return multi_batch__attach_list(multi, probes + count / 2, count - count / 2);
}

struct error *multi_attach__attach(struct attachment *attachment, enum backend backend,
				   const struct probe *probes, size_t count)
{
	static const struct batch_ops ops = { multi_batch__start,
					      multi_batch__update_misses,
					      multi_batch__collect,
					      multi_batch__free,
					      .count_traps = multi_batch__count_traps,
					      .remove = multi_batch__remove };
	const struct multi_attach *call =
		backend == BACKEND_LINK ? &link_attach : &probe_cnt_attach;
	struct handler *handler;
	struct multi_batch *multi;

	TRY(attachment__add_handler(attachment, backend, probes, count, &handler));
	multi = g_new(struct multi_batch, 1);
	*multi = (struct multi_batch){ { &ops },
				       call,
				       attachment,
				       handler,
				       fd_list__new(),
				       { array__new(int) },
				       { array__new(int) },
				       array__new(struct probe) };
	attachment__add(attachment, &multi->batch);
	return probes__for_each_list(probes, count,
				     &(struct list_visitor){ call->site_key, call->compare,
							     multi_batch__attach_list, multi });
}
