/*
 * Definitions of a live run that name the same source location. Two probes there would count each
 * hit twice, and make a function seem to call itself. So one definition gets the source location,
 * and fetches for all.
 */
#include "util/resolve/point/overlaps.h"

#include <string.h>

/* The first definition to ask for a srcloc. */
struct claim {
	const struct srcloc *srcloc;
	const struct spec *owner, *spec;
	const struct resolve_options *options;
};

static guint claim__hash(const void *claim)
{
	return (guint)((const struct claim *)claim)->srcloc->address;
}

static bool is_same_srcloc(const struct srcloc *a, const struct srcloc *b)
{
	if (a->address != b->address || a->is_inlined != b->is_inlined || a->line != b->line ||
	    !a->marker != !b->marker)
		return false;
	return (a->is_entry && !a->is_inlined) ||
	       (a->view == b->view && a->function.addr == b->function.addr);
}

static bool is_same_function(const struct srcloc *a, const struct srcloc *b)
{
	for (size_t i = 0; a->sharers && b->sharers && (a->sharers[i] || b->sharers[i]); i++)
		if (g_strcmp0(a->sharers[i], b->sharers[i]))
			return false;
	return true;
}

static gboolean claim__equal(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;
	const struct spec *one = a->owner, *other = b->owner;

	if (one == other || !is_same_srcloc(a->srcloc, b->srcloc))
		return a == b;
	/* Timed calls nest. So a tree, which adds results, takes only one for shared code too. */
	if (a->options->pair_calls && !a->srcloc->line && !a->srcloc->marker)
		return a->options->add_result || is_same_function(a->srcloc, b->srcloc);
	/* Events that were given names are wanted apart. A bare marker fetches all its operands. */
	return one->point.is_return == other->point.is_return &&
	       a->srcloc->stands_for_call == b->srcloc->stands_for_call &&
	       is_same_function(a->srcloc, b->srcloc) && !g_strcmp0(one->event, other->event) &&
	       !g_strcmp0(one->group, other->group) &&
	       (!a->srcloc->marker || !one->arg_count == !other->arg_count);
}

static bool has_text(const struct spec *spec, const char *text)
{
	for (size_t i = 0; i < spec->arg_count; i++)
		if (!strcmp(spec->args[i].text, text))
			return true;
	return false;
}

static bool has_name(const struct spec *spec, const char *name)
{
	for (size_t i = 0; i < spec->arg_count; i++)
		if (!g_strcmp0(spec->args[i].name, name))
			return true;
	return false;
}

/* Returns @spec, or a copy with the arguments that only @other has. */
static const struct spec *add_arguments(struct arena *arena, const struct spec *spec,
					const struct spec *other)
{
	struct spec merged = *spec;
	struct arg_spec *args = NULL;

	for (size_t i = 0; i < other->arg_count; i++) {
		struct arg_spec arg = other->args[i];

		if (has_text(spec, arg.text))
			continue;
		if (!args) {
			args = arena__make(arena, struct arg_spec,
					   spec->arg_count + other->arg_count);
			for (size_t j = 0; j < spec->arg_count; j++)
				args[j] = spec->args[j];
			merged.args = args;
		}
		for (unsigned int copy = 1; arg.name && has_name(&merged, arg.name); copy++)
			arg.name = arena__printf(arena, "%s_%u", other->args[i].name, copy);
		args[merged.arg_count++] = arg;
		/* A %return reads a global variable after the call. */
		merged.point.is_return |= other->point.is_return && arg.kind == ARG_EXPRESSION;
	}
	return args ? arena__copy(arena, &merged, sizeof(merged)) : spec;
}

/* Fills in one of @own for each of @srclocs. It has no spec if the srcloc was taken. */
static void make_claims(struct resolver *resolver, const struct spec *spec, const GArray *srclocs,
			GHashTable *claims, struct claim *own)
{
	g_autoptr(GHashTable) merged = g_hash_table_new(NULL, NULL);
	bool has_told = spec__is_glob(spec);

	array_for_each (const struct srcloc, srcloc, srclocs) {
		struct claim *claim = own++, *first;
		const struct spec *both;

		*claim = (struct claim){ srcloc, spec, spec, resolver->options };
		first = g_hash_table_lookup(claims, claim);
		if (!first) {
			g_hash_table_add(claims, claim);
			continue;
		}
		both = g_hash_table_lookup(merged, first->spec)
			       ?: add_arguments(resolver->arena, first->spec, spec);
		g_hash_table_insert(merged, (void *)first->spec, (void *)both);
		first->spec = both;
		claim->spec = NULL;
		if (has_told || (!g_strcmp0(first->owner->point.name, spec->point.name) &&
				 !g_strcmp0(first->owner->event, spec->event)))
			continue;
		log__note(resolver->options->log,
			  "%s is at the same place as %s, and is reported as that.", spec->text,
			  first->owner->text);
		has_told = true;
	}
}

static GArray *list_shares(struct arena *arena, const struct claim *claims, size_t count)
{
	GArray *shares;
	size_t untouched = 0;

	while (untouched < count && claims[untouched].spec == claims[untouched].owner)
		untouched++;
	if (untouched == count)
		return NULL;
	shares = arena__array(arena, struct share);
	for (const struct claim *claim = claims; claim < claims + count; claim++) {
		guint i = 0;

		if (!claim->spec)
			continue;
		while (i < shares->len &&
		       g_array_index(shares, struct share, i).spec != claim->spec)
			i++;
		if (i == shares->len)
			array__push(shares, share, claim->spec, arena__array(arena, struct srcloc));
		g_array_append_vals(g_array_index(shares, struct share, i).srclocs, claim->srcloc,
				    1);
	}
	return shares;
}

GPtrArray *overlaps__settle(struct resolver *resolver, const GPtrArray *specs,
			    const GPtrArray *answers)
{
	GPtrArray *all = arena__ptr_array(resolver->scratch);
	autofree(arena) arena = arena__new();
	g_autoptr(GHashTable) claims = g_hash_table_new(claim__hash, claim__equal);
	struct claim **own = arena__make(arena, struct claim *, specs->len);

	g_ptr_array_set_size(all, (int)specs->len);
	if (!resolver->options->live || specs->len < 2)
		return all;
	/* A name goes before a glob, since the run must fail if that function cannot be probed. */
	for (int globs = 0; globs <= 1; globs++) {
		for (guint i = 0; i < specs->len; i++) {
			const GArray *srclocs = answers->pdata[i];

			if (spec__is_glob(specs->pdata[i]) != globs)
				continue;
			own[i] = arena__make(arena, struct claim, srclocs->len);
			make_claims(resolver, specs->pdata[i], srclocs, claims, own[i]);
		}
	}
	for (guint i = 0; i < specs->len; i++)
		all->pdata[i] = list_shares(resolver->scratch, own[i],
					    ((const GArray *)answers->pdata[i])->len);
	return all;
}
