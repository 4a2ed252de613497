/*
 * A definition is looked up in one target or, as a function in modules or in a file with several
 * versions is, in more. Lookups are batched by target. Each batch's source locations are found in
 * one pass, and events are then added in the order of the definitions.
 */
#include "util/resolve/resolve.h"

#include "util/resolve/callees/callees.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/event/shared_exits.h"
#include "util/resolve/event/site_mover.h"
#include "util/resolve/point/namesakes.h"
#include "util/resolve/point/overlaps.h"
#include "util/resolve/point/points.h"
#include "util/resolve/point/shared_code.h"
#include "util/resolve/search.h"
#include "util/target/find/traced_files.h"

/* The definitions of one target. */
struct target_batch {
	struct resolver *resolver;
	GPtrArray *specs;
	GPtrArray *answers; /* a GArray of struct srcloc for each spec */
	GPtrArray *shares; /* what overlaps__settle() makes of them */
	GPtrArray *lookups; /* one for each spec */
	bool has_srclocs;
};

/* A definition in one target. */
struct lookup {
	struct definition *definition;
	const struct spec *spec;
	struct target_batch *batch;
	guint index; /* in the batch */
	bool is_spare; /* no process runs the file yet, so it cannot stand in for one that does */
	struct error *failure;
};

/* It fails only if all its lookups do. */
struct definition {
	const struct spec *spec;
	GPtrArray *lookups;
	bool is_nowhere; /* its function was searched for, in vain */
};

struct planner {
	struct targets *targets;
	const struct resolve_options *options;
	struct plan *plan;
	struct arena *arena;
	GHashTable *batches; /* by target */
	struct shared_exits *shared_exits;
	GPtrArray *identities, *resolvers;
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

/* Returns @err as the definition's own. */
static struct error *lookup__fail(const struct lookup *lookup, struct error *err)
{
	g_autofree char *namesake =
		search__describe_namesake(lookup->spec, lookup->batch->resolver->options);

	return spec__blame(lookup->spec, namesake ? error__hint(err, "%s", namesake) : err);
}

static struct error *target_batch__find_srclocs(struct target_batch *batch)
{
	struct resolver *resolver = batch->resolver;

	points__forgo_needless_dwarf(resolver, batch->specs);
	TRY(points__find_functions(resolver, batch->specs, batch->answers));
	ptr_array_for_each (struct lookup, lookup, batch->lookups) {
		const struct definition *definition = lookup->definition;
		GArray *srclocs = batch->answers->pdata[lookup->index];
		struct error *err;

		/* The kernel lacks the function, which was found elsewhere. */
		if (!g_ptr_array_find(definition->lookups, lookup, NULL))
			continue;
		err = definition->is_nowhere ? search__not_found(resolver, &lookup->spec->point)
					     : spec__find_srclocs(resolver, lookup->spec, srclocs);
		if (err && definition->lookups->len == 1)
			return lookup__fail(lookup, err);
		if (err)
			g_array_set_size(srclocs, 0);
		lookup->failure = arena__own(resolver->scratch, error__free, err);
	}
	if (!resolver->options->only_prints)
		TRY(shared_code__find(resolver, batch->answers));
	batch->has_srclocs = true;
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
	resolver->shared_exits = shared_exits__new(resolver->scratch, 0);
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

static struct error *add_events(const struct lookup *lookup, struct plan *plan)
{
	const struct target_batch *batch = lookup->batch;
	const struct spec *spec = lookup->spec;
	struct resolver *resolver = batch->resolver;
	const GArray *srclocs = batch->answers->pdata[lookup->index];
	const GArray *shares = batch->shares->pdata[lookup->index];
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

static struct target_batch *planner__batch(struct planner *planner, struct target *target)
{
	struct arena *arena = planner->arena;
	struct target_batch *batch = g_hash_table_lookup(planner->batches, target);
	struct resolver *resolver;

	if (batch)
		return batch;
	resolver = arena__own(arena, resolver__free,
			      resolver__new(target, planner->options, planner->plan->arena));
	resolver->shared_exits = planner->shared_exits;
	resolver->identities = planner->identities;
	g_ptr_array_add(planner->resolvers, resolver);
	batch = arena__struct(arena, target_batch, resolver, arena__ptr_array(arena),
			      arena__ptr_array(arena), .lookups = arena__ptr_array(arena));
	g_hash_table_insert(planner->batches, target, batch);
	return batch;
}

static struct error *planner__add_lookup(struct planner *planner, struct definition *definition,
					 const struct target_spec *place, bool is_spare)
{
	const struct spec *spec = definition->spec;
	struct target_batch *batch;
	struct lookup *lookup;
	struct target *target;

	TRY(targets__get(planner->targets, place, &target));
	batch = planner__batch(planner, target);
	ptr_array_for_each (const struct lookup, other, definition->lookups)
		if (other->batch == batch)
			return NULL;
	if (place->name != spec->target.name ||
	    place->namespace_pid != spec->target.namespace_pid) {
		struct spec *copy = arena__copy(planner->plan->arena, spec, sizeof(*spec));

		copy->target = *place;
		copy->target.name = arena__strdup(planner->plan->arena, place->name);
		spec = copy;
	}
	lookup = arena__struct(planner->arena, lookup, definition, spec, batch, batch->specs->len,
			       is_spare);
	g_ptr_array_add(batch->specs, (void *)spec);
	g_ptr_array_add(batch->lookups, lookup);
	g_ptr_array_add(definition->lookups, lookup);
	return NULL;
}

static struct error *planner__add_named(struct planner *planner, struct definition *definition)
{
	g_autoptr(GArray) places = array__new(struct target_spec);
	const size_t running = traced_files__match(planner->options->traced_files,
						   &definition->spec->target, places);

	for (guint i = 0; i < places->len; i++)
		TRY(planner__add_lookup(planner, definition,
					&g_array_index(places, struct target_spec, i),
					i >= running));
	return NULL;
}

static bool definition__is_in_kernel(const struct definition *definition)
{
	const struct lookup *lookup = definition->lookups->pdata[0];

	return ((const GArray *)lookup->batch->answers->pdata[lookup->index])->len;
}

/* @places comes with the modules that have the function. */
static struct error *planner__add_found(struct planner *planner, struct definition *definition,
					GArray *places)
{
	if (!definition__is_in_kernel(definition)) {
		if (!places->len)
			search__traced_files(&definition->spec->point, planner->options, places);
		definition->is_nowhere = !places->len;
		if (places->len)
			g_ptr_array_set_size(definition->lookups, 0);
	}
	array_for_each (const struct target_spec, place, places)
		TRY(planner__add_lookup(planner, definition, place, false));
	return NULL;
}

/*
 * Looks beyond the kernel for the functions that name no target. Reading the modules' symbols takes
 * longer than a whole lookup, so of what the kernel has, only a live run's globs go there too.
 */
static struct error *planner__search(struct planner *planner, const GPtrArray *definitions)
{
	struct arena *arena = planner->arena;
	GPtrArray *sought = arena__ptr_array(arena), *points = arena__ptr_array(arena);
	GPtrArray *found = arena__ptr_array(arena);
	struct target_batch *kernel = NULL;

	ptr_array_for_each (struct definition, definition, definitions) {
		const struct spec *spec = definition->spec;

		if (!spec->target.is_implied || spec->point.kind != POINT_FUNCTION)
			continue;
		kernel = ((struct lookup *)definition->lookups->pdata[0])->batch;
		if (!kernel->answers->len)
			TRY(points__find_functions(kernel->resolver, kernel->specs,
						   kernel->answers));
		if (definition__is_in_kernel(definition) &&
		    !(planner->options->live && spec__is_glob(spec)))
			continue;
		g_ptr_array_add(sought, definition);
		g_ptr_array_add(points, (void *)&spec->point);
		g_ptr_array_add(found, arena__array(arena, struct target_spec));
	}
	if (kernel && points->len)
		search__modules(kernel->resolver->target, points, arena, found);
	for (guint i = 0; i < sought->len; i++)
		TRY(planner__add_found(planner, sought->pdata[i], found->pdata[i]));
	return NULL;
}

static void lookup__note_failure(const struct lookup *lookup)
{
	const struct resolver *resolver = lookup->batch->resolver;
	const char *text = lookup->failure->text;

	log__write(resolver->options->log, lookup->is_spare ? LOG_LEVEL_VERBOSE : LOG_LEVEL_NOTE,
		   "%s is not probed in %s: %.*s", lookup->spec->point.text,
		   resolver->identity->name, (int)strcspn(text, "\n"), text);
}

/* Two modules may each have a function of one name. */
static void number_namesakes(struct plan *plan, guint first)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = first; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i];
		const char *wanted = event->name;

		for (unsigned int copy = 1; g_hash_table_contains(names, event->name); copy++)
			event->name = identifier__make(plan->arena, wanted,
						       arena__printf(plan->arena, "_%u", copy),
						       SPEC_NAME_LIMIT);
		g_hash_table_add(names, (void *)event->name);
	}
}

static struct error *definition__add_events(const struct definition *definition, struct plan *plan)
{
	const struct lookup *first = definition->lookups->pdata[0];
	const guint before = plan->events->len;
	bool has_succeeded = false, suits_spare = false;

	ptr_array_for_each (struct lookup, lookup, definition->lookups) {
		struct resolver *resolver = lookup->batch->resolver;

		if (!lookup->batch->has_srclocs)
			TRY(target_batch__find_srclocs(lookup->batch));
		if (!lookup->failure)
			lookup->failure = arena__own(resolver->scratch, error__free,
						     add_events(lookup, plan));
		if (lookup->failure && lookup->failure->kind == ERROR_TOO_BIG)
			return spec__blame(definition->spec, error__copy(lookup->failure));
		has_succeeded |= !lookup->failure && !lookup->is_spare;
		suits_spare |= !lookup->failure && lookup->is_spare;
	}
	if (!has_succeeded && suits_spare)
		return lookup__fail(
			first,
			error__hint(
				error__copy(first->failure),
				"That is the version of %s that is being run. The one on disk would take the probe.",
				first->batch->resolver->identity->name));
	if (!has_succeeded)
		return lookup__fail(first, error__copy(first->failure));
	ptr_array_for_each (const struct lookup, lookup, definition->lookups)
		if (lookup->failure)
			lookup__note_failure(lookup);
	if (definition->lookups->len > 1 && !first->batch->resolver->options->live)
		number_namesakes(plan, before);
	return NULL;
}

static void definition__list_entries(const struct definition *definition, GArray *entries)
{
	ptr_array_for_each (const struct lookup, lookup, definition->lookups) {
		struct resolver *resolver = lookup->batch->resolver;
		const GArray *srclocs = lookup->batch->answers->pdata[lookup->index];

		array_for_each (const struct srcloc, srcloc, srclocs)
			if (!lookup->failure && srcloc->is_entry && !srcloc->is_inlined &&
			    !srcloc->line && !srcloc->marker)
				array__push(entries, code_address, resolver,
					    srcloc__start(resolver, srcloc));
	}
}

static int callee_entry__compare(const void *left, const void *right)
{
	const struct callee_entry *a = left, *b = right;

	return COMPARE(target__identity(a->target)->number, target__identity(b->target)->number)
		       ?: COMPARE(a->address, b->address);
}

/* The callees in each target are probed as if a glob had matched them. */
static struct error *planner__add_callees(struct planner *planner, const GPtrArray *definitions)
{
	static const struct spec spec = {
		"--depth", .point = { POINT_FUNCTION, "--depth", "*", .echo = "--depth" },
		.is_callee = true
	};
	GArray *roots = arena__array(planner->arena, struct code_address);
	GArray *callees = arena__array(planner->arena, struct callee_entry);
	GArray *srclocs = arena__array(planner->arena, struct srcloc);

	ptr_array_for_each (const struct definition, definition, definitions)
		definition__list_entries(definition, roots);
	TRY(callees__find(planner->targets, roots, planner->arena, callees));
	g_array_sort(callees, callee_entry__compare);
	array_for_each (const struct callee_entry, callee, callees) {
		struct resolver *resolver = planner__batch(planner, callee->target)->resolver;
		struct srcloc srcloc = srcloc__at(resolver, callee->address);

		srcloc.name = resolver->in_kernel && srcloc.name ? srcloc.name : callee->name;
		srcloc.is_entry |= !srcloc.has_dwarf;
		srcloc.stands_for_call = true;
		g_array_append_val(srclocs, srcloc);
		if (callee + 1 < callee_end && callee[1].target == callee->target)
			continue;
		TRY(check_count(resolver, &spec, srclocs->len));
		TRY(add_share(resolver, &(struct share){ &spec, srclocs }, true, planner->plan));
		g_array_set_size(srclocs, 0);
	}
	return NULL;
}

struct error *resolve__plan(struct targets *targets, const struct spec *specs, size_t spec_count,
			    const struct resolve_options *options, struct plan *plan)
{
	autofree(arena) arena = arena__new();
	GPtrArray *definitions = arena__ptr_array(arena);
	struct planner planner = { targets,
				   options,
				   plan,
				   arena,
				   arena__table(arena),
				   shared_exits__new(arena, plan__count_sites(plan)),
				   arena__ptr_array(arena),
				   arena__ptr_array(arena) };

	for (size_t i = 0; i < spec_count; i++) {
		g_ptr_array_add(definitions, arena__struct(arena, definition, &specs[i],
							   arena__ptr_array(arena)));
		TRY(planner__add_named(&planner, definitions->pdata[i]));
	}
	TRY(planner__search(&planner, definitions));
	ptr_array_for_each (const struct definition, definition, definitions)
		TRY(definition__add_events(definition, plan));
	if (options->callee_depth)
		TRY(planner__add_callees(&planner, definitions));
	shared_exits__add_events(planner.shared_exits, plan);
	if (!options->live)
		return NULL;
	namesakes__name_events(planner.identities);
	plan__qualify_events(plan);
	if (options->site_mover)
		site_mover__adopt(options->site_mover, g_steal_pointer(&arena), planner.resolvers);
	return NULL;
}
