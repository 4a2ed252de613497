#include "cmd/live/extras.h"

#include "util/attach/binding.h"
#include "util/base/array.h"
#include "util/bpf/load.h"
#include "util/bpf/syscalls.h"
#include "util/resolve/event/tracepoint.h"

struct extras {
	struct batch batch;
	struct existing_set *events;
	struct user_object *object;
	struct binding *binding;
};

DEFINE_AUTOFREE(extras)

static struct error *extras__start(struct batch *batch)
{
	const struct extras *extras = (const struct extras *)batch;

	TRY(existing_set__start(extras->events));
	return extras->object ? user_object__attach(extras->object) : NULL;
}

static void extras__stop(struct batch *batch)
{
	const struct extras *extras = (const struct extras *)batch;

	existing_set__stop(extras->events);
	if (extras->object)
		user_object__detach(extras->object);
}

static void extras__count_traps(const struct batch *batch, struct trap_counts *counts)
{
	existing_set__count_traps(((const struct extras *)batch)->events, counts);
}

static void extras__remove(struct batch *batch)
{
	existing_set__close(((struct extras *)batch)->events);
}

/* The probes' programs use the object's maps, so it outlives the attachment. */
static void extras__stay(struct batch *batch G_GNUC_UNUSED)
{
}

static struct error *extras__plan_object(struct extras *extras, const struct run *run,
					 const struct resolve_options *resolve_options,
					 struct binaries *binaries, struct plan *plan)
{
	const struct options *options = run->options;
	struct resolve_options unmoved = *resolve_options; /* its programs read the registers */
	/* Beside definitions, -x and -m are theirs. */
	const struct target_spec target = options->specs->len
						  ? (struct target_spec){ .kind = TARGET_KERNEL }
						  : options->target;

	TRY(user_object__open(options->bpf_object, &target, &options->log, &extras->object));
	array_for_each (struct object_program, program, extras->object->programs)
		binaries__watch(binaries, &program->section.spec.target);
	extras->binding = binding__new(extras->object, extras->events);
	TRY(binding__configure(extras->binding, options->settings));
	unmoved.site_mover = NULL;
	return binding__resolve(extras->binding, run->targets, &unmoved, plan);
}

/* Whether the query needs more than the fields, and sums of them. */
static bool implies_fetches(const struct spec *spec)
{
	for (const struct arg_spec *arg = spec->implied; arg < spec->implied + spec->implied_count;
	     arg++)
		if (arg->expr->op == EXPR_NAME ? arg->cast && arg->cast != &cast__string
					       : !expr__is_arithmetic(arg->expr))
			return true;
	return false;
}

/* Gives @tracepoints all their fields for arguments, and what @all implies. */
static struct error *fetch_fields(const struct run *run, const struct resolve_options *options,
				  const struct spec *all, GArray *tracepoints)
{
	array_for_each (struct tracepoint, tracepoint, tracepoints)
		tracepoint->is_untyped = !implies_fetches(all);
	return tracepoints->len
		       ? resolve__tracepoints(run->targets, all, options, tracepoints, run->plan)
		       : NULL;
}

static struct error *extras__add_spec(struct extras *extras, const struct run *run,
				      const struct resolve_options *options,
				      const struct spec *spec, const struct spec *all,
				      bool is_for_all_tasks, GPtrArray *events)
{
	g_autoptr(GArray) tracepoints = array__new(struct tracepoint);

	if (!spec->arg_count && !(is_for_all_tasks && running_kernel__has_bpf()))
		return existing_set__add(extras->events, spec, events);
	TRY(existing_set__add_fetching(extras->events, spec, tracepoints, events));
	array_for_each (const struct tracepoint, tracepoint, tracepoints)
		tracepoint->event->is_for_all_tasks = is_for_all_tasks;
	return spec->arg_count
		       ? resolve__tracepoints(run->targets, spec, options, tracepoints, run->plan)
		       : fetch_fields(run, options, all, tracepoints);
}

/* Beside a plain event, programs tell of its task. Where one is skipped, the hit is dropped too. */
static bool would_lose_hits(const struct run *run, const struct query_options *query)
{
	return (run->options->cgroup || query_options__name_task_info(query)) &&
	       running_kernel__preempts_syscall_programs();
}

/* A tracepoint without arguments needs BPF only to fetch what the query implies, or to add up. */
struct error *extras__add_event(struct extras *extras, const struct run *run,
				const struct resolve_options *options,
				const struct query_options *query, const char *text,
				bool is_for_all_tasks, GPtrArray *events)
{
	GArray *specs = arena__array(run->plan->arena, struct spec);
	g_autoptr(GArray) tracepoints = array__new(struct tracepoint);
	const struct spec *all;

	TRY(specs__add_events(run->plan->arena, text, specs));
	TRY(specs__add_events(run->plan->arena, "* $params", specs));
	TRY(query_options__imply(run->plan->arena, query, specs));
	all = &g_array_index(specs, struct spec, specs->len - 1);
	for (const struct spec *spec = (void *)specs->data; spec < all; spec++)
		TRY(extras__add_spec(extras, run, options, spec, all, is_for_all_tasks, events));
	if (!run->options->bpf_object && (implies_fetches(all) || would_lose_hits(run, query) ||
					  (!query_options__need_hits(query) &&
					   !run->options->spans->len && running_kernel__has_bpf())))
		existing_set__make_fetching(extras->events, tracepoints);
	return fetch_fields(run, options, all, tracepoints);
}

struct error *extras__new(const struct run *run, const struct query_options *query,
			  const struct resolve_options *options, struct binaries *binaries,
			  struct plan *plan, struct extras **ret)
{
	static const struct batch_ops ops = { extras__start,
					      extras__stop,
					      NULL,
					      extras__stay,
					      .count_traps = extras__count_traps,
					      .remove = extras__remove };
	autofree(extras) extras = g_new0(struct extras, 1);

	extras->batch.ops = &ops;
	extras->events = existing_set__new(plan);
	ptr_array_for_each (const char, text, run->options->events)
		TRY(extras__add_event(extras, run, options, query, text, false, NULL));
	if (run->options->bpf_object)
		TRY(extras__plan_object(extras, run, options, binaries, plan));
	TRY(existing_set__check(extras->events));
	*ret = g_steal_pointer(&extras);
	return NULL;
}

void extras__free(struct extras *extras)
{
	if (!extras)
		return;
	existing_set__free(extras->events);
	binding__free(extras->binding);
	user_object__free(extras->object);
	g_free(extras);
}

const struct user_object *extras__object(const struct extras *extras)
{
	return extras->object;
}

struct error *extras__open(struct extras *extras, struct attachment *attachment)
{
	if (extras->object)
		TRY(user_object__load(extras->object));
	TRY(existing_set__open(extras->events, attachment));
	attachment__add(attachment, &extras->batch);
	return extras->binding ? binding__attach(extras->binding, attachment) : NULL;
}

static void describe_count(size_t count, const char *noun, GString *text)
{
	if (!count)
		return;
	if (g_str_has_prefix(text->str, "0 "))
		g_string_truncate(text, 0);
	g_string_append_printf(text, "%s%zu %s%s", text->len ? ", " : "", count, noun,
			       count == 1 ? "" : "s");
}

void extras__describe(const struct extras *extras, GString *text)
{
	describe_count(existing_set__count(extras->events), "existing event", text);
	describe_count(extras->object ? extras->object->programs->len : 0, "BPF program", text);
}
