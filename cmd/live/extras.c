#include "cmd/live/extras.h"

#include "cmd/reports.h"
#include "util/attach/binding.h"
#include "util/base/array.h"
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
	/* Beside definitions, -x and -m are theirs. */
	const struct target_spec target = options->specs->len
						  ? (struct target_spec){ .kind = TARGET_KERNEL }
						  : options->target;

	TRY(user_object__open(options->bpf_object, &target, &options->log, &extras->object));
	array_for_each (struct object_program, program, extras->object->programs)
		binaries__watch(binaries, &program->section.spec.target);
	extras->binding = binding__new(extras->object, extras->events);
	TRY(binding__configure(extras->binding, options->settings));
	return binding__resolve(extras->binding, run->targets, resolve_options, plan);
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

/* Tracepoints without arguments take all their fields for such, if they must fetch besides. */
static struct error *extras__plan_implied(struct extras *extras, const struct run *run,
					  const struct resolve_options *options,
					  const struct query_options *query)
{
	struct plan *plan = run->plan;
	g_autoptr(GArray) tracepoints = array__new(struct tracepoint);
	g_autoptr(GArray) specs = array__new(struct spec);
	const struct spec *all;

	TRY(specs__add_events(plan->arena, "* $params", specs));
	TRY(query_options__imply(plan->arena, query, specs));
	all = &g_array_index(specs, struct spec, 0);
	if (implies_fetches(all) && !run->options->bpf_object)
		existing_set__make_fetching(extras->events, tracepoints);
	return tracepoints->len
		       ? resolve__tracepoints(run->targets, all, options, tracepoints, plan)
		       : NULL;
}

struct error *extras__add_event(struct extras *extras, const struct run *run,
				const struct resolve_options *options,
				const struct query_options *query, const char *text,
				GPtrArray *events)
{
	GArray *specs = arena__array(run->plan->arena, struct spec);

	TRY(specs__add_events(run->plan->arena, text, specs));
	TRY(query_options__imply(run->plan->arena, query, specs));
	array_for_each (const struct spec, spec, specs) {
		g_autoptr(GArray) tracepoints = array__new(struct tracepoint);

		if (spec->arg_count)
			TRY(existing_set__add_fetching(extras->events, spec, tracepoints)
				    ?: resolve__tracepoints(run->targets, spec, options,
							    tracepoints, run->plan));
		else
			TRY(existing_set__add(extras->events, spec, events));
		for (guint i = 0; events && i < tracepoints->len; i++)
			g_ptr_array_add(events,
					g_array_index(tracepoints, struct tracepoint, i).event);
	}
	return extras__plan_implied(extras, run, options, query);
}

struct error *extras__new(const struct run *run, const struct resolve_options *options,
			  struct binaries *binaries, struct plan *plan, struct extras **ret)
{
	static const struct batch_ops ops = { extras__start,
					      extras__stop,
					      NULL,
					      extras__stay,
					      .count_traps = extras__count_traps,
					      .remove = extras__remove };
	const struct query_options query = reports__query(run->options);
	autofree(extras) extras = g_new0(struct extras, 1);

	extras->batch.ops = &ops;
	extras->events = existing_set__new(plan);
	ptr_array_for_each (const char, text, run->options->events)
		TRY(extras__add_event(extras, run, options, &query, text, NULL));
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
