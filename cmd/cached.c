#include "cmd/cached.h"

#include <string.h>

#include "cmd/json.h"
#include "cmd/terminal.h"
#include "util/base/array.h"
#include "util/cache/expand.h"
#include "util/target/image.h"

static struct error *store_event(struct run *run, const struct event *event, struct cache *cache)
{
	const struct spec *spec = event->spec;
	const bool is_marker = spec->point.kind == POINT_MARKER;
	g_autofree char *definition =
		is_marker ? g_strdup_printf("%s:%s=%s", event->group, event->name, event->name)
			  : g_strstrip(g_strdup(spec->text));
	struct cache_entry entry = { .target.kind = spec->target.kind,
				     .group = event->group,
				     .event = event->name,
				     .definition = definition };
	struct target *target;

	TRY(targets__get(run->targets, &spec->target, &target));
	if (spec->target.kind != TARGET_KERNEL)
		entry.target.name = spec->target.kind == TARGET_BINARY ? event->target->path
								       : event->target->name;
	if (event->from_glob && !is_marker)
		entry.event = spec->event ? spec->event : spec->point.text;
	entry.build_id = target__build_id(target) ?: "";
	cache__put(cache, &entry);
	return NULL;
}

struct error *cached__store(struct run *run, const struct plan *plan, struct cache *cache)
{
	ptr_array_for_each (const struct event, event, plan->events)
		TRY(store_event(run, event, cache));
	return cache__save(cache);
}

static bool is_chosen(const struct options *options, const struct cache_entry *entry)
{
	g_autofree char *full = g_strdup_printf("%s:%s", entry->group, entry->event);

	return filter__match_either(options->filter, entry->event, full);
}

static const char *target_name(const struct cache_entry *entry)
{
	return entry->target.name ? entry->target.name : "kernel";
}

static void print_json(const char *type, const struct cache_entry *entry, GString *out)
{
	struct json_object *line = json_line__new(type);
	g_autofree char *event = g_strdup_printf("%s:%s", entry->group, entry->event);

	json__add_text(line, "event", event);
	json__add_text(line, "target", target_name(entry));
	json__add_text(line, "build_id", entry->build_id);
	json__add_text(line, "definition", entry->definition);
	json_line__finish(line, out);
}

/* As in perf, a binary that is in the cache shows all its markers there. */
static void put_markers(struct run *run, struct cache *cache, struct cache_entry entry)
{
	g_autoptr(GArray) markers = array__new(struct marker);
	struct target *target = cache_entry__target(&entry, run->targets);

	if (target)
		error__free(target__markers(target, markers));
	array_for_each (const struct marker, marker, markers) {
		entry.group = arena__printf(cache->arena, "sdt_%s", marker->provider);
		entry.event = marker->name;
		entry.definition = arena__printf(cache->arena, "%s:%s=%s", entry.group, entry.event,
						 entry.event);
		cache__put(cache, &entry);
	}
}

static void print_entries(const struct options *options, const GArray *entries, GString *out)
{
	const struct cache_entry *previous = NULL;

	array_for_each (const struct cache_entry, entry, entries) {
		if (!is_chosen(options, entry))
			continue;
		if (options->json) {
			print_json("cached", entry, out);
			continue;
		}
		if (!previous || !cache_entry__same_target(previous, entry))
			output__add_line(out, "%s (%s):", target_name(entry), entry->build_id);
		output__add_line(out, "%s", entry->definition);
		previous = entry;
	}
}

struct error *cached__list(struct run *run)
{
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GArray) stored = NULL;
	autofree(cache) cache = NULL;
	const struct cache_entry *previous = NULL;

	TRY(cache__open(false, &cache));
	stored = g_array_copy(cache->entries);
	array_for_each (const struct cache_entry, entry, stored) {
		if (entry->target.kind == TARGET_BINARY &&
		    (!previous || !cache_entry__same_target(previous, entry)))
			put_markers(run, cache, *entry);
		previous = entry;
	}
	print_entries(run->options, cache->entries, out);
	terminal__page(out);
	return NULL;
}

struct error *cached__delete(struct run *run)
{
	const struct options *options = run->options;
	g_autoptr(GArray) removed = array__new(struct cache_entry);
	g_autoptr(GString) out = g_string_new(NULL);
	autofree(cache) cache = NULL;
	guint kept = 0;

	TRY(cache__open(!options->dry_run, &cache));
	array_for_each (const struct cache_entry, entry, cache->entries) {
		if (is_chosen(options, entry))
			g_array_append_val(removed, *entry);
		else
			g_array_index(cache->entries, struct cache_entry, kept++) = *entry;
	}
	g_array_set_size(cache->entries, kept);
	if (removed->len && !options->dry_run)
		TRY(cache__save(cache));
	array_for_each (const struct cache_entry, entry, removed) {
		if (options->json)
			print_json("removed", entry, out);
		else
			log__note(&options->log, "Removed cached event: %s", entry->definition);
	}
	fputs(out->str, stdout);
	return NULL;
}
