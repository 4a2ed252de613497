/*
 * The back ends through tracefs. Closing an event costs a grace period, so `stacked` puts as many
 * sites as it can under each. `single` makes an event per site, for kernels that do not stack. Each
 * event is opened once per CPU, and may carry a BPF program, which runs for every task that hits a
 * site and keeps the event from emitting a hit by returning 0.
 */
#include <errno.h>
#include <string.h>

#include "util/attach/backends.h"
#include "util/attach/fetch_layout.h"
#include "util/attach/keepalive.h"
#include "util/attach/task_samples.h"
#include "util/base/array.h"
#include "util/base/file.h"
#include "util/bpf/load.h"
#include "util/bpf/program.h"
#include "util/bpf/record.h"
#include "util/perf/event_format.h"
#include "util/tracefs/live_group.h"
#include "util/tracefs/profile.h"
#include "util/tracefs/return_pool.h"

enum {
	/* The most that a site's records grow by the padding for others. */
	PADDING_LIMIT = 256,
	/* Return probes share this many calls in flight, within these bounds for each. */
	CALLS_BUDGET = 128 << 10,
	CALLS_MIN = 64,
	CALLS_MAX = 4096,
};

struct probe_events {
	struct batch batch;
	struct attachment *attachment;
	enum backend backend;
	struct live_group *group;
	struct handler *handler; /* NULL without BPF */
	GPtrArray *events; /* of struct probe_event */
	GHashTable *layouts; /* by site; one that the kernel has refused has none any more */
	unsigned int max_active;
	const char *verb; /* of the slow step at hand */
	size_t done, total;
	int64_t skipped_before;
};

/* The sites of one event are all in the kernel or all not, and all SITE_RETURN or all not. */
struct event_shape {
	struct probe_events *owner;
	bool is_return;
	bool is_silent; /* it emits nothing, since its program reports or adds up */
	struct slot_set slots;
	size_t least_size; /* of the slots that one of its sites fills */
	GArray *probes;
	enum probe_scope scope;
};

struct probe_event {
	struct sample_decoder decoder;
	struct event_shape shape; /* its probes are those that were written, by site number */
	GPtrArray *layouts; /* likewise */
	enum probe_kind kind;
	char *name;
	uint32_t id;
	struct evsel *evsel;
	uint32_t fixed_size, ip_offset, number_offset; /* in its records */
};

/* With no verb, the step is over. */
static void show_progress(struct probe_events *owner, size_t more)
{
	struct progress *progress = owner->attachment->options.progress;

	owner->done = MIN(owner->done + more, owner->total);
	if (progress)
		progress->show(progress, owner->verb, owner->done, owner->total);
}

static bool stacks_sites(const struct probe_events *owner)
{
	return owner->backend <= BACKEND_STACKED;
}

static struct error *probe_event__decode(struct sample_decoder *decoder, const void *raw,
					 size_t size, struct hit *hit, struct sink *sink)
{
	const struct probe_event *event = (const struct probe_event *)decoder;
	uint32_t number = 0;

	if (size >= event->fixed_size && stacks_sites(event->shape.owner))
		memcpy(&number, (const char *)raw + event->number_offset, sizeof(number));
	if (size < event->fixed_size || number >= event->layouts->len)
		return sink__lost(sink, 1, "damaged sample");
	memcpy(&hit->ip, (const char *)raw + event->ip_offset, sizeof(hit->ip));
	return fetch_layout__decode(event->layouts->pdata[number], &event->shape.slots, raw, size,
				    hit)
		       ? sink__hit(sink, hit)
		       : NULL;
}

static struct probe_event *probe_event__new(const struct event_shape *shape)
{
	struct probe_event event = { { probe_event__decode },
				     *shape,
				     g_ptr_array_new(),
				     shape->slots.in_kernel ? PROBE_KERNEL : PROBE_USER,
				     live_group__name_event(shape->owner->group) };

	event.shape.probes = array__new(struct probe);
	return g_memdup2(&event, sizeof(event));
}

/*
 * The kernel waits out a grace period for each kprobe that goes, under a lock that all tracing
 * takes. One write for each lets others in between, and lets progress show.
 */
static void probe_event__delete_site(const struct probe_event *event, const struct probe *probe)
{
	const struct live_group *group = event->shape.owner->group;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "-:%s/%s ", group->name, event->name);
	site__print_place(probe->site, probe->event->target, line);
	if (!probe->site->place)
		g_string_truncate(line, line->len - strlen("+0"));
	error__free(tracefs__write(group->tracefs, PROBE_KERNEL, line->str));
}

static void probe_event__free(struct probe_event *event)
{
	if (!event)
		return;
	evsel__free(event->evsel);
	array_for_each (const struct probe, probe, event->shape.probes) {
		if (event->kind == PROBE_KERNEL)
			probe_event__delete_site(event, probe);
		show_progress(event->shape.owner, 1);
	}
	live_group__delete(event->shape.owner->group, event->kind, event->name);
	g_array_unref(event->shape.probes);
	g_ptr_array_unref(event->layouts);
	g_free(event->name);
	g_free(event);
}
DEFINE_AUTOFREE(probe_event)

static struct error *probe_event__add_site(struct probe_event *event,
					   const struct fetch_layout *layout)
{
	const struct probe_events *owner = event->shape.owner;
	const struct probe *probe = &layout->probe;
	g_autoptr(GString) line = g_string_new(event->shape.is_return ? "r" : "p");
	const char *path = "";

	if (event->kind == PROBE_USER)
		TRY(tracefs__spell_path(owner->group->tracefs, probe->event->target->path, &path));
	else if (event->shape.is_return)
		g_string_append_printf(line, "%u", owner->max_active);
	g_string_append_printf(line, ":%s/%s %s", owner->group->name, event->name, path);
	site__print_place(probe->site, probe->event->target, line);
	if (stacks_sites(owner) && !event->shape.is_silent)
		g_string_append_printf(line, " site=\\%u:u32", event->layouts->len);
	fetch_layout__print(layout, &event->shape.slots, line);
	log__debug(owner->attachment->options.log, "Writing event: %s", line->str);
	TRY(tracefs__write(owner->group->tracefs, event->kind, line->str));
	g_ptr_array_add(event->layouts, (void *)layout);
	g_array_append_val(event->shape.probes, *probe);
	return NULL;
}

/* The slots end the fixed part of a record, without gaps, and the site's number comes before. */
static struct error *probe_event__read_format(struct probe_event *event)
{
	const struct live_group *group = event->shape.owner->group;
	g_autoptr(GString) text = g_string_new(NULL);
	autofree(plan) scratch = plan__new();
	const struct event_format *format;

	TRY(tracefs__event_format(group->tracefs, group->name, event->name, text));
	TRY(event_format__parse(scratch, group->name, text->str, text->len, &format));
	event->id = format->id;
	event->fixed_size = format->fixed_size;
	event->ip_offset = format->ip_offset;
	event->number_offset =
		slot_set__place(&event->shape.slots, format->fixed_size) - sizeof(uint32_t);
	return NULL;
}

/*
 * The kernel runs a uprobe's program only in the processes that its event follows, but that of a
 * return probe in any. Until its exec, the command runs the files of probe itself, and the child
 * of a vfork() has its parent's memory.
 */
static bool probe_event__is_confined(const struct probe_event *event)
{
	const struct traced_tasks *traced = event->shape.owner->attachment->options.traced;
	const struct plan_target *latest = NULL;

	if (traced->kind != TRACED_COMMAND || traced->no_children ||
	    event->shape.scope < SCOPE_INHERITED || event->shape.is_return)
		return false;
	array_for_each (const struct probe, probe, event->shape.probes) {
		if (probe->event->target != latest && path__is_loaded(probe->event->target->path))
			return false;
		latest = probe->event->target;
	}
	return true;
}

static bool bpf_fetches(const struct probe *probe)
{
	return probe__fetcher(probe, BACKEND_STACKED_BPF) == BY_BPF;
}

static struct error *probe_event__add_program(const struct probe_event *event)
{
	const struct probe *probes = (const struct probe *)(void *)event->shape.probes->data;
	const struct program_request request = {
		probes,
		event->shape.probes->len,
		SITE_KEY_OFFSET,
		.event_emits = !bpf_fetches(probes),
		.is_confined = probe_event__is_confined(event),
		.run_counter = event->kind == PROBE_KERNEL && event->shape.is_silent
				       ? RUNS_ON_KPROBE_EVENTS
				       : RUNS_UNCOUNTED
	};
	g_autofree uint64_t *cookies = g_new(uint64_t, request.count);
	int program, pager;

	TRY(program__load(event->shape.owner->handler, &request, cookies, &program));
	TRY(program__load_pager(event->shape.owner->handler, &request, cookies, &pager));
	/* An event runs its programs in the order that it got them. */
	if (pager >= 0)
		TRY(evsel__set_program(event->evsel, pager));
	return evsel__set_program(event->evsel, program);
}

static enum evsel_scope event_shape__evsel_scope(const struct event_shape *shape)
{
	if (shape->scope >= SCOPE_INHERITED)
		return EVSEL_TRACED_THREADS;
	return shape->owner->handler ? EVSEL_EVERY_CPU : EVSEL_TRACED_TASKS;
}

/* Arms all its sites. */
static struct error *probe_event__open(struct probe_event *event)
{
	struct rings *rings = event->shape.owner->attachment->options.rings;
	const enum evsel_scope scope = event_shape__evsel_scope(&event->shape);
	struct perf_event_attr attr = rings__attr(rings);

	TRY(probe_event__read_format(event));
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = event->id;
	if (event->shape.is_silent)
		TRY(evsel__open_silent(rings, &attr, scope, &event->evsel));
	else
		TRY(evsel__open(rings, &attr, scope, &event->decoder, &event->evsel));
	if (!event->shape.owner->handler || event->shape.owner->handler->user_program)
		TRY(task_samples__add_event(event->shape.owner->attachment, event->evsel, true));
	return event->shape.owner->handler ? probe_event__add_program(event) : NULL;
}

static bool blames_site(const struct error *err)
{
	return error__may_blame_site(err) || err->errnum == EEXIST || err->errnum == E2BIG;
}

/* The kernel names a site that it refuses to define, but not one that it then fails to arm. */
static struct error *event_shape__attempt(void *context, const struct probe *probes, size_t count)
{
	struct probe_events *owner = ((const struct event_shape *)context)->owner;
	autofree(probe_event) event = probe_event__new(context);

	for (const struct probe *probe = probes; probe < probes + count; probe++) {
		const struct fetch_layout *layout =
			g_hash_table_lookup(owner->layouts, probe->site);
		struct error *err;

		TRY(attachment__check_cancelled(owner->attachment));
		err = layout ? probe_event__add_site(event, layout) : NULL;
		if (err && !blames_site(err))
			return err;
		if (err) {
			attachment__refuse(owner->attachment, probe, err);
			g_hash_table_remove(owner->layouts, probe->site);
		}
		show_progress(owner, 1);
	}
	if (!event->layouts->len)
		return NULL;
	TRY(probe_event__open(event));
	g_ptr_array_add(owner->events, g_steal_pointer(&event));
	return NULL;
}

static bool event_shape__take(struct event_shape *shape, const struct fetch_layout *layout)
{
	const size_t least_size = MIN(shape->least_size, slot_set__size(&layout->slots));
	struct slot_set merged;

	if (shape->slots.in_kernel != layout->slots.in_kernel ||
	    shape->scope != layout->probe.scope ||
	    shape->is_return != (layout->probe.site->role == SITE_RETURN))
		return false;
	merged = slot_set__merge(&shape->slots, &layout->slots);
	if (shape->probes->len &&
	    (!slot_set__fits(&merged) || slot_set__size(&merged) > least_size + PADDING_LIMIT))
		return false;
	shape->slots = merged;
	shape->least_size = least_size;
	g_array_append_val(shape->probes, layout->probe);
	return true;
}

static void event_shape__exit(void *shape)
{
	g_array_unref(((struct event_shape *)shape)->probes);
}

static void find_shape(struct probe_events *owner, GArray *shapes,
		       const struct fetch_layout *layout, bool is_silent)
{
	struct event_shape shape = { owner,
				     layout->probe.site->role == SITE_RETURN,
				     is_silent,
				     layout->slots,
				     .least_size = SIZE_MAX,
				     .scope = layout->probe.scope };

	if (stacks_sites(owner) && !(shape.is_return && layout->slots.in_kernel && owner->handler &&
				     shapes->len && !running_kernel__has_func_ip()))
		array_for_each (struct event_shape, known, shapes)
			if (event_shape__take(known, layout))
				return;
	shape.probes = array__new(struct probe);
	event_shape__take(&shape, layout);
	g_array_append_val(shapes, shape);
}

/* Strings that add up to a page make a uprobe warn, which some machines take as fatal. */
static bool panics_on_warning(void)
{
	g_autofree char *text = NULL;

	return g_file_get_contents("/proc/sys/kernel/panic_on_warn", &text, NULL, NULL) &&
	       *text != '0';
}

/* Puts @probes, which could share a program, in as few events as their arguments allow. */
static struct error *attach_list(void *context, const struct probe *probes, size_t count)
{
	struct probe_events *owner = context;
	struct fetch_layout_options options = { .is_silent = true, panics_on_warning() };
	g_autoptr(GArray) shapes = array__new(struct event_shape);
	const struct event *crowded = NULL;

	g_array_set_clear_func(shapes, event_shape__exit);
	for (size_t i = 0; i < count && options.is_silent; i++)
		options.is_silent = probe__fetcher(&probes[i], owner->backend) != BY_TRACEFS;
	/* Where BPF cannot wait for a page, the event's own fetches come before it, and do. */
	for (size_t i = 0; i < count && options.is_silent && !probe__in_kernel(probes); i++)
		options.pages_in |= record__reads_memory(probes[i].offload);
	options.pages_in = options.pages_in && !running_kernel__has_sleepable_uprobes();
	for (const struct probe *probe = probes; probe < probes + count; probe++) {
		const struct fetch_layout *layout =
			fetch_layout__new(owner->attachment->arena, probe, &options);

		g_hash_table_insert(owner->layouts, (void *)probe->site, (void *)layout);
		find_shape(owner, shapes, layout, options.is_silent);
		crowded = layout->dropped_count ? probe->event : crowded;
	}
	if (crowded)
		log__note(owner->attachment->options.log,
			  "%s has more values than one probe can fetch; some show as unavailable.",
			  crowded->name);
	array_for_each (struct event_shape, shape, shapes) {
		TRY(tracefs__require(owner->group->tracefs,
				     shape->slots.in_kernel ? PROBE_KERNEL : PROBE_USER));
		TRY(attachment__bisect(
			owner->attachment,
			&(struct bisection){ event_shape__attempt, blames_site, shape },
			(const struct probe *)(void *)shape->probes->data, shape->probes->len));
	}
	return NULL;
}

/* What kprobe_profile has counted at the kernel sites, for all tasks. */
struct kprobe_counts {
	uint64_t missed, missed_paired_returns;
	uint64_t hits_for_bpf; /* which the kernel skips while another program runs on that CPU */
};

/* An event's rows, " NAME HITS MISSES", follow its sites. */
static struct error *read_profile(const struct probe_events *owner, struct kprobe_counts *ret)
{
	g_autoptr(GString) profile = g_string_new(NULL);

	*ret = (struct kprobe_counts){ 0 };
	ptr_array_for_each (const struct probe_event, event, owner->events) {
		g_autofree char *label = g_strdup_printf(" %s ", event->name);
		char *row;

		if (event->kind != PROBE_KERNEL)
			continue;
		if (!profile->len)
			TRY(tracefs__read(owner->group->tracefs, "kprobe_profile", profile));
		row = profile->str;
		array_for_each (const struct probe, probe, event->shape.probes) {
			uint64_t hits;

			row = strstr(row, label);
			if (!row)
				break;
			hits = strtoull(row + strlen(label), &row, 10);
			ret->hits_for_bpf += event->shape.is_silent ? hits : 0;
			*(probe__weight(probe) ? &ret->missed : &ret->missed_paired_returns) +=
				strtoull(row, NULL, 10);
		}
	}
	return NULL;
}

static bool counts_runs(const struct probe_events *owner)
{
	return owner->handler && owner->handler->runs >= 0;
}

static uint64_t count_runs(const struct probe_events *owner)
{
	return handler__count_runs(owner->handler, RUNS_ON_KPROBE_EVENTS) +
	       programs__count_misses(owner->handler->programs);
}

/* Hits go on between two readings. Their order, here and at the end, keeps those from counting. */
static struct error *probe_events__start(struct batch *batch)
{
	struct probe_events *owner = (struct probe_events *)batch;

	if (counts_runs(owner)) {
		const uint64_t runs = count_runs(owner);
		struct kprobe_counts counts;

		TRY(read_profile(owner, &counts));
		owner->skipped_before = counts.hits_for_bpf - runs;
	}
	ptr_array_for_each (const struct probe_event, event, owner->events)
		if (!event->shape.is_silent)
			TRY(evsel__enable(event->evsel));
	return NULL;
}

static void probe_events__stop(struct batch *batch)
{
	ptr_array_for_each (const struct probe_event, event, ((struct probe_events *)batch)->events)
		evsel__disable(event->evsel);
}

static bool probe_events__may_fault(const struct probe_events *owner)
{
	ptr_array_for_each (const struct probe_event, event, owner->events)
		array_for_each (const struct probe, probe, event->shape.probes)
			if (probe__in_kernel(probe) &&
			    (probe->event->user_program || record__reads_memory(probe->offload)))
				return true;
	return owner->attachment->options.query->needs_stacks;
}

static struct error *probe_events__collect(struct batch *batch, bool is_last, struct sink *sink)
{
	const struct probe_events *owner = (const struct probe_events *)batch;
	struct kprobe_counts counts;
	int64_t skipped = 0;

	if (!is_last)
		return NULL;
	TRY(read_profile(owner, &counts));
	if (counts_runs(owner))
		skipped = counts.hits_for_bpf - count_runs(owner) - owner->skipped_before;
	/* Until just before BPF got that helper, Linux counted a handler's page fault as a miss. */
	if (counts.missed + counts.missed_paired_returns && probe_events__may_fault(owner) &&
	    !running_kernel__has_func_ip()) {
		log__note(
			owner->attachment->options.log,
			"Up to %" G_GUINT64_FORMAT
			" hits may have been missed: this kernel counts misses and failed reads alike.",
			counts.missed + counts.missed_paired_returns);
		counts.missed = counts.missed_paired_returns = 0;
	}
	TRY(sink__lost(sink, counts.missed_paired_returns, LOST_PAIRED_RETURN));
	return sink__lost(sink, counts.missed + MAX(skipped, 0), LOST_KERNEL);
}

static void probe_events__count_traps(const struct batch *batch, struct trap_counts *counts)
{
	const struct probe_events *owner = (const struct probe_events *)batch;
	g_autoptr(GHashTable) kprobes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) uprobes = g_hash_table_new(g_str_hash, g_str_equal);

	ptr_array_for_each (const struct probe_event, event, owner->events)
		g_hash_table_add(event->kind == PROBE_KERNEL ? kprobes : uprobes, event->name);
	counts->kernel += profile__count_hits(owner->group->tracefs, PROBE_KERNEL, kprobes);
	counts->user += profile__count_hits(owner->group->tracefs, PROBE_USER, uprobes);
}

static void probe_events__remove(struct batch *batch)
{
	ptr_array_for_each (const struct probe_event, event, ((struct probe_events *)batch)->events)
		evsel__close(event->evsel);
}

static void probe_events__free(struct batch *batch)
{
	struct probe_events *owner = (struct probe_events *)batch;

	owner->verb = "Removing";
	owner->done = owner->total = 0;
	ptr_array_for_each (const struct probe_event, event, owner->events)
		owner->total += event->layouts->len;
	g_ptr_array_unref(owner->events);
	owner->verb = NULL;
	show_progress(owner, 0);
	g_hash_table_unref(owner->layouts);
	g_free(owner);
}

static struct error *choose_max_active(const struct probe *probes, size_t count, unsigned int *ret)
{
	size_t returns = 0;

	for (const struct probe *probe = probes; probe < probes + count; probe++)
		returns += probe->site->role == SITE_RETURN && probe__in_kernel(probe);
	*ret = CLAMP(CALLS_BUDGET / MAX(returns, 1), MAX(CALLS_MIN, 2 * g_get_num_processors()),
		     CALLS_MAX);
	return kretprobes__fit_memory(returns, ret);
}

static int compare_fetchers(const struct probe *a, const struct probe *b)
{
	return COMPARE(bpf_fetches(a), bpf_fetches(b));
}

/* In a tree, a line may have the same instruction as the start or the end of its call. */
static bool must_fire_in_order(const struct probe *probes, size_t count)
{
	bool has_calls = false, has_lines = false;

	for (const struct probe *probe = probes; probe < probes + count; probe++) {
		has_calls |= probe->site->role == SITE_CALL;
		has_lines |= probe->site->role == SITE_PLAIN;
	}
	return has_calls && has_lines;
}

static struct error *keep_alive(struct probe_events *owner)
{
	g_autoptr(GArray) ids = array__new(uint32_t);

	ptr_array_for_each (const struct probe_event, event, owner->events)
		if (event->shape.scope >= SCOPE_INHERITED)
			g_array_append_val(ids, event->id);
	return keepalive__add(owner->attachment, ids);
}

struct error *probe_events__attach(struct attachment *attachment, enum backend backend,
				   const struct probe *probes, size_t count)
{
	static const struct batch_ops ops = { probe_events__start,
					      probe_events__stop,
					      probe_events__collect,
					      probe_events__free,
					      .count_traps = probe_events__count_traps,
					      .remove = probe_events__remove };
	struct probe_events state = {
		{ &ops }, attachment, backend, .verb = "Attaching", .total = count
	};
	struct list_visitor visitor = { SITE_KEY_OFFSET,
					backend__runs_bpf(backend) ? compare_fetchers : NULL,
					attach_list };
	struct probe_events *owner;
	struct error *err;

	TRY(attachment__group(attachment, &state.group));
	TRY(choose_max_active(probes, count, &state.max_active));
	if (backend__runs_bpf(backend))
		TRY(attachment__add_handler(attachment, backend, probes, count, &state.handler));
	state.events = g_ptr_array_new_with_free_func((GDestroyNotify)probe_event__free);
	state.layouts = g_hash_table_new(NULL, NULL);
	visitor.context = owner = g_memdup2(&state, sizeof(state));
	attachment__add(attachment, &owner->batch);
	err = owner->handler || must_fire_in_order(probes, count)
		      ? probes__for_each_list(probes, count, &visitor)
		      : attach_list(owner, probes, count);
	owner->verb = NULL;
	show_progress(owner, 0);
	return err ?: keep_alive(owner);
}
