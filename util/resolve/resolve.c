#include "util/resolve/resolve.h"

#include "util/resolve/event/draft.h"
#include "util/resolve/event/shared_exits.h"
#include "util/resolve/point/points.h"

/* The definitions of one target. */
struct batch {
	struct resolver *resolver;
	GPtrArray *specs;
	GPtrArray *answers; /* a GArray of struct place for each spec */
	guint next; /* the first spec that has no events yet */
};

static struct batch *batch__new(struct target *target, const struct resolve_options *options,
				struct arena *arena)
{
	struct batch *batch = g_new(struct batch, 1);

	*batch = (struct batch){ resolver__new(target, options, arena), g_ptr_array_new(),
				 g_ptr_array_new() };
	return batch;
}

static void batch__free(struct batch *batch)
{
	resolver__free(batch->resolver);
	g_ptr_array_unref(batch->specs);
	g_ptr_array_unref(batch->answers);
	g_free(batch);
}

static struct error *check_count(const struct resolver *resolver, const struct spec *spec,
				 size_t count)
{
	const size_t limit = resolver->options->max_sites ?: RESOLVE_DEFAULT_MAX_SITES;

	if (count <= limit)
		return NULL;
	return error__new(
		ERROR_TOO_BIG,
		"Too many( > %zu) probe point found.\n%s has %zu sites. Narrow it, or raise --max-probes.",
		limit, spec->point.text, count);
}

static struct error *add_events(struct batch *batch, const struct spec *spec, const GArray *places,
				struct plan *plan)
{
	struct resolver *resolver = batch->resolver;
	g_autoptr(GArray) drafts = NULL;
	size_t count = 0;

	array_for_each (const struct place, place, places)
		count += !place->is_inlined ||
			 !(spec->point.is_return || resolver->options->pair_calls);
	TRY(check_count(resolver, spec, count));
	TRY(drafts__make(resolver, spec, places, &drafts));
	TRY(drafts__check_arguments(resolver, spec, drafts));
	return drafts__add_events(resolver, spec, drafts, resolver__plan_target(resolver), plan);
}

struct error *resolve__plan(struct targets *targets, const struct spec *specs, size_t spec_count,
			    const struct resolve_options *options, struct plan *plan)
{
	g_autoptr(GHashTable) batches =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)batch__free);
	g_autofree struct batch **batch_of = g_new(struct batch *, spec_count);
	autofree(shared_exits) shared_exits = shared_exits__new();

	for (size_t i = 0; i < spec_count; i++) {
		struct target *target;

		TRY(targets__get(targets, &specs[i].target, &target));
		batch_of[i] = g_hash_table_lookup(batches, target);
		if (!batch_of[i]) {
			batch_of[i] = batch__new(target, options, plan->arena);
			batch_of[i]->resolver->namespace_pid = specs[i].target.namespace_pid;
			batch_of[i]->resolver->shared_exits = shared_exits;
			g_hash_table_insert(batches, target, batch_of[i]);
		}
		g_ptr_array_add(batch_of[i]->specs, (void *)&specs[i]);
	}
	for (size_t i = 0; i < spec_count; i++) {
		struct batch *batch = batch_of[i];
		struct error *err;

		if (!batch->next)
			TRY(points__find(batch->resolver, batch->specs, batch->answers));
		err = add_events(batch, &specs[i], batch->answers->pdata[batch->next++], plan);
		if (err)
			return spec__blame(&specs[i], err);
	}
	shared_exits__add_events(shared_exits, plan);
	return NULL;
}
