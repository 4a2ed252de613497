/*
 * Definitions are batched by target. Each batch's source locations are found in one pass, and
 * events are then added in the order of the definitions.
 */
#include "util/resolve/resolve.h"

#include "util/resolve/event/candidate.h"
#include "util/resolve/event/shared_exits.h"
#include "util/resolve/point/namesakes.h"
#include "util/resolve/point/overlaps.h"
#include "util/resolve/point/points.h"
#include "util/resolve/point/shared_code.h"

/* The definitions of one target. */
struct target_batch {
	struct resolver *resolver;
	GPtrArray *specs;
	GPtrArray *answers; /* a GArray of struct srcloc for each spec */
	GPtrArray *shares; /* what overlaps__settle() makes of them */
	guint next; /* the first spec that has no events yet */
};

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

static struct error *target_batch__find_srclocs(struct target_batch *batch)
{
	struct resolver *resolver = batch->resolver;

	TRY(points__find(resolver, batch->specs, batch->answers));
	if (!resolver->options->only_prints)
		TRY(shared_code__find(resolver, batch->answers));
	batch->shares = overlaps__settle(resolver, batch->specs, batch->answers);
	return NULL;
}

/* A definition is as right or wrong as it would be alone. Its shares make the remarks. */
static struct error *check_alone(struct resolver *resolver, const struct spec *spec,
				 const GArray *srclocs)
{
	const struct resolve_options *options = resolver->options;
	struct shared_exits *exits = resolver->shared_exits;
	struct resolve_options quiet = *options;
	g_autoptr(GArray) candidates = NULL;
	struct error *err;

	quiet.log = NULL;
	resolver->options = &quiet;
	resolver->shared_exits = shared_exits__new(resolver->scratch);
	err = candidates__make(resolver, spec, srclocs, &candidates)
		      ?: candidates__check_arguments(resolver, spec, candidates);
	resolver->options = options;
	resolver->shared_exits = exits;
	return err;
}

static struct error *add_share(struct resolver *resolver, const struct share *share,
			       bool may_be_empty, struct plan *plan)
{
	g_autoptr(GArray) candidates = NULL;
	struct error *err = candidates__make(resolver, share->spec, share->srclocs, &candidates);

	if (may_be_empty &&
	    (error__dismiss(&err, ERROR_NO_POINT) || error__dismiss(&err, ERROR_NOT_FOUND)))
		return NULL;
	return err
		       ?: candidates__add_events(resolver, share->spec, candidates,
						 resolver__plan_target(resolver), plan);
}

static struct error *add_events(struct target_batch *batch, const struct spec *spec,
				struct plan *plan)
{
	struct resolver *resolver = batch->resolver;
	const GArray *srclocs = batch->answers->pdata[batch->next];
	const GArray *shares = batch->shares->pdata[batch->next++];
	const guint before = plan->events->len;
	g_autoptr(GArray) candidates = NULL;
	size_t count = 0;

	array_for_each (const struct srcloc, srcloc, srclocs)
		count += !srcloc->is_inlined ||
			 !(spec->point.is_return || resolver->options->pair_calls);
	TRY(check_count(resolver, spec, count));
	if (!shares) {
		TRY(candidates__make(resolver, spec, srclocs, &candidates));
		TRY(candidates__check_arguments(resolver, spec, candidates));
		return candidates__add_events(resolver, spec, candidates,
					      resolver__plan_target(resolver), plan);
	}
	if (spec->arg_count)
		TRY(check_alone(resolver, spec, srclocs));
	array_for_each (const struct share, share, shares)
		TRY(add_share(resolver, share, share->srclocs->len < srclocs->len, plan));
	/* Without an event, it lost all its srclocs to others, or none takes a probe. */
	return plan->events->len == before && !spec->arg_count
		       ? check_alone(resolver, spec, srclocs)
		       : NULL;
}

struct error *resolve__plan(struct targets *targets, const struct spec *specs, size_t spec_count,
			    const struct resolve_options *options, struct plan *plan)
{
	autofree(arena) arena = arena__new();
	GHashTable *batches = arena__table(arena);
	struct target_batch **batch_of = arena__make(arena, struct target_batch *, spec_count);
	struct shared_exits *shared_exits = shared_exits__new(arena);
	GPtrArray *identities = arena__ptr_array(arena);

	for (size_t i = 0; i < spec_count; i++) {
		struct target *target;

		TRY(targets__get(targets, &specs[i].target, &target));
		batch_of[i] = g_hash_table_lookup(batches, target);
		if (!batch_of[i]) {
			struct resolver *resolver = arena__own(
				arena, resolver__free, resolver__new(target, options, plan->arena));

			resolver->shared_exits = shared_exits;
			resolver->identities = identities;
			batch_of[i] =
				arena__struct(arena, target_batch, resolver,
					      arena__ptr_array(arena), arena__ptr_array(arena));
			g_hash_table_insert(batches, target, batch_of[i]);
		}
		g_ptr_array_add(batch_of[i]->specs, (void *)&specs[i]);
	}
	for (size_t i = 0; i < spec_count; i++) {
		struct target_batch *batch = batch_of[i];
		struct error *err;

		if (!batch->next)
			TRY(target_batch__find_srclocs(batch));
		err = add_events(batch, &specs[i], plan);
		if (err)
			return spec__blame(&specs[i], err);
	}
	shared_exits__add_events(shared_exits, plan);
	if (!options->live)
		return NULL;
	namesakes__name_events(identities);
	plan__qualify_events(plan);
	return NULL;
}
