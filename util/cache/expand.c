/*
 * A %NAME is an SDT marker of the target if it has one, and else a cached definition or a marker of
 * a cached binary.
 */
#include "util/cache/expand.h"

#include <string.h>

#include "util/base/array.h"
#include "util/base/glob.h"
#include "util/target/image.h"

struct expansion {
	struct targets *targets;
	struct arena *arena;
	struct cache *cache; /* NULL until needed */
	GArray *specs; /* the result */
};

struct target *cache_entry__target(const struct cache_entry *entry, struct targets *targets)
{
	struct target *target;
	struct error *err = targets__get(targets, &entry->target, &target);
	const bool is_same = !err && !strcmp(entry->build_id, target__build_id(target) ?: "");

	error__free(err);
	return is_same ? target : NULL;
}

static bool is_named_by(const struct point *point, const char *provider, const char *name)
{
	return (!point->provider || glob__match(point->provider, provider)) &&
	       glob__match(point->name, name);
}

/* Damaged notes count as a match, so that resolving reports them. */
static bool has_marker(struct target *target, const struct point *point)
{
	g_autoptr(GArray) markers = array__new(struct marker);
	struct error *err;
	bool found;

	if (target__identity(target)->kind != TARGET_BINARY)
		return false;
	err = target__markers(target, markers);
	found = err;
	error__free(err);
	array_for_each (const struct marker, marker, markers)
		found |= is_named_by(point, marker->provider, marker->name);
	return found;
}

static struct target_spec target_of(struct expansion *expansion, const struct cache_entry *entry)
{
	return (struct target_spec){ entry->target.kind,
				     arena__strdup(expansion->arena, entry->target.name), 0 };
}

/* The arguments of @spec follow those of the cached definition. */
static struct error *add_definition(struct expansion *expansion, const struct spec *spec,
				    const struct cache_entry *entry)
{
	const struct target_spec target = target_of(expansion, entry);
	g_autoptr(GString) text = g_string_new(entry->definition);
	struct spec stored;

	for (size_t i = 0; i < spec->arg_count; i++)
		g_string_append_printf(text, " %s", spec->args[i].text);
	TRY(spec__parse(expansion->arena, text->str, &target, &stored));
	stored.origin = spec->origin;
	if (stored.point.kind != POINT_MARKER)
		g_array_append_val(expansion->specs, stored);
	return NULL;
}

static void add_markers(struct expansion *expansion, struct spec spec,
			const struct cache_entry *entry)
{
	spec.target = target_of(expansion, entry);
	spec.point.file = NULL;
	g_array_append_val(expansion->specs, spec);
}

/* Searches the entries of @wanted, or of all targets if that is NULL. */
static struct error *search_cache(struct expansion *expansion, const struct spec *spec,
				  const struct target *wanted)
{
	const struct cache_entry *previous = NULL;
	const struct point *point = &spec->point;

	if (!expansion->cache)
		TRY(cache__open(false, &expansion->cache));
	array_for_each (const struct cache_entry, entry, expansion->cache->entries) {
		struct target *target = cache_entry__target(entry, expansion->targets);

		if (!target || (wanted && target != wanted) ||
		    (point->file && strcmp(point->file, entry->build_id)))
			continue;
		if (!has_marker(target, point)) {
			if (is_named_by(point, entry->group, entry->event))
				TRY(add_definition(expansion, spec, entry));
		} else if (!previous || !cache_entry__same_target(previous, entry)) {
			add_markers(expansion, *spec, entry);
		}
		previous = entry;
	}
	return NULL;
}

static bool is_build_id(const char *text)
{
	return strlen(text) >= 16 && !text[strspn(text, "0123456789abcdef")];
}

static struct error *expand_marker(struct expansion *expansion, struct spec spec)
{
	const guint count = expansion->specs->len;
	struct target *target = NULL;

	if (spec.point.file && !is_build_id(spec.point.file))
		spec.target =
			(struct target_spec){ TARGET_BINARY, g_steal_pointer(&spec.point.file),
					      spec.target.namespace_pid };
	if (spec.target.name)
		error__free(targets__get(expansion->targets, &spec.target, &target));
	/* A followed process may map a file of that name. If not, resolving has the error. */
	if (spec.target.name && !target) {
		g_array_append_val(expansion->specs, spec);
		return NULL;
	}
	if (target && spec.point.file) {
		if (g_strcmp0(spec.point.file, target__build_id(target)))
			target = NULL;
		else
			spec.point.file = NULL;
	}
	if (!target || !has_marker(target, &spec.point))
		TRY(search_cache(expansion, &spec, target));
	if (expansion->specs->len > count)
		return NULL;
	if (!target)
		return error__new(ERROR_NOT_FOUND,
				  "No cached definition, and no marker in a cached binary, matches "
				  "%s. Name the binary with -x, or see --cache -l.",
				  spec.point.text);
	g_array_append_val(expansion->specs, spec);
	return NULL;
}

static struct error *expand_all(struct expansion *expansion, const GArray *specs)
{
	array_for_each (const struct spec, spec, specs) {
		if (spec->point.kind == POINT_MARKER)
			TRY(expand_marker(expansion, *spec));
		else
			g_array_append_val(expansion->specs, *spec);
	}
	return NULL;
}

struct error *cache__expand_specs(struct targets *targets, struct arena *arena, GArray *specs)
{
	g_autoptr(GArray) expanded = array__new(struct spec);
	struct expansion expansion = { targets, arena, NULL, expanded };
	struct error *err = expand_all(&expansion, specs);

	cache__free(expansion.cache);
	if (!err)
		g_array_append_vals(g_array_set_size(specs, 0), expanded->data, expanded->len);
	return err;
}
