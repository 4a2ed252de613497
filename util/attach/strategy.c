/* Each back end has a function here that says why it would not give the right answer for a site. */
#include "util/attach/strategy.h"

#include <string.h>

#include "util/attach/unsafe_functions.h"
#include "util/base/array.h"
#include "util/bpf/dispatch.h"

enum {
	/* So few are quickly stacked. */
	FEW_EVENTS = 16,
	/* Past this many, the back ends that follow a module by its name take too long. */
	MANY_EVENTS = 256,
	/* An ftrace instance takes about as long to make and delete as this many kprobes. */
	FEWEST_FTRACE_SITES = 32,
	/* An event may take so many descriptors beyond one for each CPU. */
	SPARE_DESCRIPTORS = 256,
};

struct planner {
	const struct strategy_input *input;
	struct strategy *strategy;
	bool needs_btf, pays_for_ftrace;
	size_t kernel_returns;
};

const char *backend__name(enum backend backend)
{
	static const char *const names[] = { "multi",	"link",	  "ftrace", "stacked",
					     "stacked", "single", "single" };

	return names[backend];
}

static const char *lacks(const struct planner *planner, enum feature feature)
{
	planner->strategy->consulted |= 1U << feature;
	return planner->input->features.missing[feature];
}

static bool only_bpf_has(const struct fetch *fetch)
{
	return fetch__has(fetch, FETCH_SAVED) || fetch__computes_address(fetch);
}

/* Of a buffer or a list of strings, tracefs has at most the start. */
static bool needs_bpf(const struct fetch *fetch)
{
	return fetch->op == FETCH_COUNTED || fetch->op == FETCH_STRINGS || only_bpf_has(fetch);
}

static bool is_static(const struct fetch *fetch)
{
	return fetch__has(fetch, FETCH_STATIC);
}

static bool prefers_bpf(const struct fetch *fetch)
{
	return fetch->op == FETCH_STRING || needs_bpf(fetch);
}

/*
 * On a tracefs event, BPF fetches at kernel sites. At user sites it takes a second program to wait
 * for pages, so the event fetches what it can. That leaves buffers, computed addresses such as that
 * of array[i], and strings, of which the event has no room for long ones.
 */
static bool bpf_fetches_on_event(const struct probe *probe)
{
	return !probe->event->user_program &&
	       (probe__in_kernel(probe) || probe->scope == SCOPE_INHERITED_BPF ||
		probe->has_unsafe_strings || probe->offload->operand_count ||
		event__has_fetch(probe->event, prefers_bpf) ||
		(probe->site->role == SITE_RETURN &&
		 site__has_fetch(probe->event, probe->site, is_static)));
}

enum worker probe__fetcher(const struct probe *probe, enum backend backend)
{
	const struct event *event = probe->event;

	if (!backend__runs_bpf(backend))
		return backend == BACKEND_FTRACE ? BY_FTRACE : BY_TRACEFS;
	if (backend <= BACKEND_LINK || bpf_fetches_on_event(probe))
		return BY_BPF;
	return probe->offload->is_aggregated && !probe->offload->test && !event->is_paired &&
			       !event->argument_count && !event->user_program
		       ? BY_NOBODY
		       : BY_TRACEFS;
}

static struct division divide(const struct query *query, const struct probe *probe,
			      enum backend backend)
{
	const struct offload *offload = probe->offload;
	/* On a tracefs event, a user's program is all the BPF that runs. */
	const bool offloads = backend__runs_bpf(backend) &&
			      (backend <= BACKEND_LINK || !probe->event->user_program);
	const enum worker adder = offloads && offload->is_aggregated ? BY_BPF : BY_PROBE;

	return (struct division){
		.fetches = probe__fetcher(probe, backend),
		.filters = !offload->query->condition  ? BY_NOBODY
			   : offloads && offload->test ? BY_BPF
						       : BY_PROBE,
		.pairs = probe->event->is_paired ? adder : BY_NOBODY,
		.aggregates = query->needs_hits ? BY_NOBODY : adder,
	};
}

static bool is_shared(const struct kernel_features *features, const struct plan_target *target)
{
	return features->shared_files &&
	       g_ptr_array_find((GPtrArray *)features->shared_files, target, NULL);
}

/*
 * CPU-wide events miss no task, whatever it does. But at a user site they patch every process that
 * maps the file, so a file that others use gets inherited events, which a link cannot be.
 */
static enum probe_scope choose_scope(const struct strategy_input *input, const struct probe *probe)
{
	const struct kernel_features *features = &input->features;
	const struct traced_tasks *traced = input->traced;

	if (traced->kind == TRACED_MACHINE)
		return traced->comm || traced->cgroup ? SCOPE_FILTERED : SCOPE_CPU_WIDE;
	if (probe__in_kernel(probe) || traced->is_privileged)
		return SCOPE_FILTERED;
	if (!is_shared(features, probe->event->target))
		return SCOPE_CPU_WIDE;
	if (!g_strcmp0(input->backend, backend__name(BACKEND_LINK)) ||
	    !g_strcmp0(input->backend, backend__name(BACKEND_MULTI)))
		return SCOPE_FILTERED;
	return features->thread_count * features->cpu_count >
			       features->cpu_count + SPARE_DESCRIPTORS
		       ? SCOPE_INHERITED_BPF
		       : SCOPE_INHERITED;
}

/* A link keeps a module from being unloaded, and an address is wrong once it is loaded again. */
static const char *check_address(const struct planner *planner, const struct probe *probe,
				 bool is_forced)
{
	const GPtrArray *idle = planner->input->features.idle_modules;

	if (!probe->site->address)
		return "its address is hidden, or its module is not loaded";
	if (!is_forced && idle && planner->input->plan->events->len <= MANY_EVENTS &&
	    probe->event->target->kind == TARGET_MODULE &&
	    g_ptr_array_find_with_equal_func((GPtrArray *)idle, probe->event->target->name,
					     g_str_equal, NULL))
		return "its module is not in use, and may be unloaded";
	return NULL;
}

static const char *check_btf(const struct planner *planner, const struct probe *probe)
{
	return planner->needs_btf && !probe__in_kernel(probe) ? lacks(planner, FEATURE_BTF) : NULL;
}

static const char *check_multi_attach_user(const struct planner *planner, const struct probe *probe,
					   enum backend backend)
{
	const bool is_forced = planner->strategy->forced;

	if (probe->scope >= SCOPE_INHERITED)
		return "it would slow down other processes that run the file";
	if (backend == BACKEND_LINK)
		return lacks(planner, FEATURE_UPROBE_MULTI);
	if (!is_forced && (probe->offload->operand_count ||
			   site__has_fetch(probe->event, probe->site, fetch__reads_memory)))
		return "memory that is not paged in would take a second probe";
	return lacks(planner, FEATURE_PROBE_CNT_UPROBES)
		       ?: is_forced ? NULL
				    : check_btf(planner, probe);
}

static bool reads_other_registers(const struct fetch *fetch, uint64_t registers)
{
	return fetch && ((fetch->op == FETCH_REGISTER && !(registers >> fetch->number & 1)) ||
			 reads_other_registers(fetch->left, registers) ||
			 reads_other_registers(fetch->right, registers));
}

/* From Linux 6.14 a link saves only what a call passes, and the rest holds whatever was there. */
static const char *check_link_registers(const struct planner *planner, const struct probe *probe)
{
	const struct kernel_traits *kernel = &probe->event->target->arch->kernel;
	const struct site *site = probe->site;
	const bool is_return = site->role == SITE_RETURN;
	const uint64_t saved =
		is_return ? kernel->link_return_registers : kernel->link_entry_registers;
	bool needs_others = false;

	for (size_t i = 0; i < probe->event->argument_count; i++)
		needs_others |= event__fetches_at(probe->event, site, i) &&
				reads_other_registers(site->fetches[i], saved);
	for (size_t i = 0; site->saved && i < SAVED_LIMIT; i++)
		needs_others |= reads_other_registers(site->saved[i], saved);
	if (needs_others && lacks(planner, FEATURE_RETHOOK))
		return "this kernel's links do not save a register that it reads";
	/* Mended in about 6.18, which nothing shows beforehand. */
	if (is_return && planner->input->query->needs_stacks && !planner->strategy->forced &&
	    lacks(planner, FEATURE_RETHOOK))
		return "this kernel's links may give no stack at a return";
	return NULL;
}

static const char *check_multi_attach(const struct planner *planner, const struct probe *probe,
				      enum backend backend)
{
	const bool is_forced = planner->strategy->forced;

	if (probe->event->user_program && probe->event->is_paired)
		return "a BPF object may drop one end of a call";
	if (!probe__in_kernel(probe))
		return check_multi_attach_user(planner, probe, backend);
	if (backend == BACKEND_LINK && !probe->site->is_ftrace_entry)
		return "it is not a function's entry";
	if (backend == BACKEND_LINK && !lacks(planner, FEATURE_KPROBE_MULTI) &&
	    check_link_registers(planner, probe))
		return check_link_registers(planner, probe);
	/* probe_cnt cannot size a return probe's pool. */
	if (backend == BACKEND_MULTI && probe->site->role == SITE_RETURN && !is_forced &&
	    planner->input->plan->events->len <= FEW_EVENTS)
		return "it catches the returns of only a few calls at a time";
	return check_address(planner, probe, is_forced)
		       ?: lacks(planner, backend == BACKEND_LINK ? FEATURE_KPROBE_MULTI
								 : FEATURE_PROBE_CNT_KPROBES);
}

static const char *check_ftrace_site(const struct planner *planner, const struct probe *probe)
{
	const struct site *site = probe->site;

	if (probe->event->user_program || planner->input->query->needs_task_info)
		return "the function tracer runs no BPF program";
	if (planner->input->traced->cgroup)
		return "the function tracer knows no cgroups";
	if (!probe__in_kernel(probe) || !site->is_ftrace_entry || !site->symbol)
		return "it is not the entry of a kernel function";
	if (site->role != SITE_PLAIN || probe->event->argument_count ||
	    planner->input->query->needs_stacks)
		return "the function tracer gives no returns, arguments or stacks";
	return site->address ? NULL : "its address is not known";
}

/*
 * BPF adds up, tests, reads a string again at the return, or tells a zero from a fault. Or the
 * scope calls for it.
 */
static const char *check_bpf_on_event(const struct planner *planner, const struct probe *probe)
{
	const struct offload *offload = probe->offload;

	if (probe->event->user_program)
		return NULL;
	if (!offload->is_aggregated && !offload->test && !offload->graph_role &&
	    probe->scope != SCOPE_FILTERED && probe->scope != SCOPE_INHERITED_BPF &&
	    !(bpf_fetches_on_event(probe) && (offload->saved_count || offload->operand_count ||
					      event__has_fetch(probe->event, fetch__reads_memory))))
		return "a BPF program has nothing to add";
	if (!probe__in_kernel(probe) && !probe->has_unsafe_strings &&
	    event__has_fetch(probe->event, prefers_bpf) &&
	    !event__has_fetch(probe->event, needs_bpf) && lacks(planner, FEATURE_SLEEPABLE_UPROBES))
		return lacks(planner, FEATURE_SLEEPABLE_UPROBES);
	/* What only BPF can fetch matters more than following a module that is loaded again. */
	return (probe__in_kernel(probe) ? check_address(planner, probe, event__has_fetch(probe->event, only_bpf_has)) : NULL)
		       ?: lacks(planner, FEATURE_BPF) ?: check_btf(planner, probe);
}

/* Where BPF cannot tell kernel returns apart, each takes an event, which is slow to remove. */
static const char *check_stacked_returns(const struct planner *planner, const struct probe *probe)
{
	return probe__in_kernel(probe) && probe->site->role == SITE_RETURN &&
			       planner->kernel_returns > FEW_EVENTS && !probe->event->user_program
		       ? lacks(planner, FEATURE_FUNC_IP)
		       : NULL;
}

static const char *check(const struct planner *planner, const struct probe *probe,
			 enum backend backend)
{
	const char *forced = planner->strategy->forced;
	const enum feature needed =
		backend__uses_kprobes(backend) ? FEATURE_KPROBES_ARMED : FEATURE_FTRACE_ENABLED;
	const char *switched_off = probe__in_kernel(probe) ? lacks(planner, needed) : NULL;

	if (forced && strcmp(forced, backend__name(backend)) != 0)
		return "--attach names another";
	if (switched_off)
		return switched_off;
	if (backend <= BACKEND_LINK)
		return check_multi_attach(planner, probe, backend);
	if (backend == BACKEND_FTRACE)
		return check_ftrace_site(planner, probe)
			       ?: forced || planner->pays_for_ftrace ||
					  lacks(planner, FEATURE_KPROBES_ARMED)
				  ? lacks(planner, FEATURE_FUNCTION_TRACER)
				  : "so few sites are quicker as kprobes";
	if (backend == BACKEND_STACKED_BPF)
		return check_bpf_on_event(planner, probe) ?: check_stacked_returns(planner, probe);
	if (backend__runs_bpf(backend))
		return check_bpf_on_event(planner, probe);
	return probe->event->user_program ? "it runs no BPF program" : NULL;
}

/* Counts the sites that would come to ftrace, or else those that might fall back on it. */
static bool pays_for_ftrace(const struct planner *planner, const GArray *probes)
{
	size_t able = 0, waiting = 0;

	array_for_each (const struct probe, probe, probes) {
		if (check_ftrace_site(planner, probe))
			continue;
		able++;
		waiting +=
			check(planner, probe, BACKEND_MULTI) && check(planner, probe, BACKEND_LINK);
	}
	return (waiting ?: able) >= FEWEST_FTRACE_SITES;
}

static struct site_group *intern(struct arena *arena, GPtrArray *groups,
				 const struct site_group *wanted)
{
	ptr_array_for_each (struct site_group, group, groups)
		if (group->in_kernel == wanted->in_kernel && group->scope == wanted->scope &&
		    !memcmp(group->unsupported, wanted->unsupported, sizeof(group->unsupported)) &&
		    !memcmp(group->divisions, wanted->divisions, sizeof(group->divisions)))
			return group;
	g_ptr_array_add(groups, arena__copy(arena, wanted, sizeof(*wanted)));
	return groups->pdata[groups->len - 1];
}

/* Finds the group of the first of @count probes. All the sites of a paired event go the same way.
 */
static struct site_group describe(const struct planner *planner, const struct probe *probes,
				  size_t count)
{
	struct site_group group = { probe__in_kernel(probes), probes->scope };

	for (enum backend backend = 0; backend < BACKEND_COUNT; backend++) {
		for (size_t i = 0; i < count && !group.unsupported[backend]; i++)
			group.unsupported[backend] = check(planner, &probes[i], backend);
		if (!group.unsupported[backend])
			group.divisions[backend] = divide(planner->input->query, probes, backend);
	}
	return group;
}

/* Appends the probes that are safe to @safe, and the others to @planned. */
static void list_probes(struct arena *arena, const struct planner *planner, GArray *safe,
			GArray *planned)
{
	const struct strategy_input *input = planner->input;
	autofree(name_set) unsafe = unsafe_functions__new();

	ptr_array_for_each (const struct event, event, input->plan->events) {
		const bool has_unsafe_strings = event->spec &&
						event->target->kind == TARGET_BINARY &&
						event__has_fetch(event, fetch__reads_memory) &&
						lacks(planner, FEATURE_BOUNDED_STRINGS);

		for (guint i = 0; event->spec && i < event->sites->len; i++) {
			struct offload *offload = arena__make(arena, struct offload, 1);
			struct probe probe = { event, &g_array_index(event->sites, struct site, i),
					       offload };

			probe.scope = choose_scope(input, &probe);
			probe.has_unsafe_strings = has_unsafe_strings;
			offload__init(offload, input->query, &probe,
				      !input->features.is_in_pid_namespace);
			if (probe__is_unsafe(&probe, unsafe))
				g_array_append_vals(planned, &(struct planned_probe){ probe }, 1);
			else
				g_array_append_val(safe, probe);
		}
	}
}

const struct strategy *strategy__new(struct arena *arena, const struct strategy_input *input)
{
	struct strategy *strategy = arena__make(arena, struct strategy, 1);
	struct planner planner = { input, strategy };
	g_autoptr(GArray) safe = array__new(struct probe);
	GArray *planned = array__new(struct planned_probe);
	GPtrArray *groups = g_ptr_array_new();
	const struct probe *probes;

	strategy->forced = g_strcmp0(input->backend, "auto") ? input->backend : NULL;
	list_probes(arena, &planner, safe, planned);
	probes = (const struct probe *)(void *)safe->data;
	planner.needs_btf = safe->len > 1 && probes__need_btf(probes, safe->len);
	for (guint i = 0; i < safe->len; i++)
		planner.kernel_returns +=
			probe__in_kernel(&probes[i]) && probes[i].site->role == SITE_RETURN;
	planner.pays_for_ftrace = pays_for_ftrace(&planner, safe);
	for (size_t first = 0, end = 1; first < safe->len; first = end++) {
		const struct event *event = probes[first].event;
		struct site_group described, *group;

		while (event->is_paired && end < safe->len && probes[end].event == event)
			end++;
		described = describe(&planner, probes + first, end - first);
		group = intern(arena, groups, &described);
		if (event->is_paired && group->in_kernel && !group->unsupported[BACKEND_LINK])
			strategy->lacks_stack_pointer = lacks(&planner, FEATURE_RETHOOK);
		for (size_t i = first; i < end; i++) {
			group->probe_count += probe__weight(&probes[i]);
			g_array_append_vals(planned, &(struct planned_probe){ probes[i], group },
					    1);
		}
	}
	strategy->probe_count = planned->len;
	strategy->probes = arena__adopt(arena, g_array_free(planned, false));
	strategy->group_count = groups->len;
	strategy->groups = arena__adopt(arena, g_ptr_array_free(groups, false));
	return strategy;
}

static void division__print(const struct division *division, GString *out)
{
	static const char *const names[] = { NULL, "ftrace", "tracefs", "BPF", "probe" };
	static const char *const verbs[] = { "fetches", "filters", "pairs", "adds up" };
	const enum worker workers[] = { division->fetches, division->filters, division->pairs,
					division->aggregates };
	const char *separator = ": ";

	for (size_t i = 0; i < G_N_ELEMENTS(workers); i++) {
		if (workers[i] == BY_NOBODY)
			continue;
		g_string_append_printf(out, "%s%s %s", separator, names[workers[i]], verbs[i]);
		separator = ", ";
	}
}

void strategy__print(const struct strategy *strategy, GString *out)
{
	static const char *const scopes[] = {
		[SCOPE_CPU_WIDE] = "on every CPU",
		[SCOPE_FILTERED] = "on every CPU, with other tasks' hits dropped",
		[SCOPE_INHERITED] = "on each traced thread and CPU, as others map the file",
		[SCOPE_INHERITED_BPF] = "on each traced thread, as others map the file",
	};

	for (size_t i = 0; i < strategy->group_count; i++) {
		const struct site_group *group = strategy->groups[i];
		const char *lead = "by";

		g_string_append_printf(out, "%s%zu probe%s in %s:", i ? "\n" : "",
				       group->probe_count, group->probe_count == 1 ? "" : "s",
				       group->in_kernel ? "the kernel" : "programs");
		g_string_append_printf(out, "\n  %s", scopes[group->scope]);
		for (enum backend backend = 0; backend < BACKEND_COUNT; backend++) {
			const char *why_not = group->unsupported[backend];

			if (strategy->forced &&
			    strcmp(strategy->forced, backend__name(backend)) != 0)
				continue;
			g_string_append_printf(
				out, "\n  %s %s%s", why_not ? "not" : lead, backend__name(backend),
				backend > BACKEND_LINK && backend__runs_bpf(backend) ? " with BPF"
										     : "");
			if (why_not)
				g_string_append_printf(out, ": %s", why_not);
			else
				division__print(&group->divisions[backend], out);
			lead = why_not ? lead : "else";
		}
	}
}
