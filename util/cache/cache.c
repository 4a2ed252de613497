/*
 * The file starts with VERSION_LINE; any other version is refused and left alone. Each later line
 * is an entry of six percent-encoded fields, separated by tabs:
 *
 *	kernel, module or binary; the module's name or the binary's path; the build ID in
 *	hexadecimal, if there is one; the group; the event; the definition
 */
#include "util/cache/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "util/base/array.h"
#include "util/base/file.h"

#define VERSION_LINE "probe-cache 1"

enum {
	FIELD_COUNT = 6,
	FILE_SIZE_LIMIT = 64 << 20
};

static const char *const kind_names[] = {
	[TARGET_KERNEL] = "kernel",
	[TARGET_MODULE] = "module",
	[TARGET_BINARY] = "binary",
};

static bool parse_entry(struct arena *arena, char *line, struct cache_entry *ret)
{
	const char *fields[FIELD_COUNT];

	for (size_t i = 0; i < FIELD_COUNT; i++) {
		const char *field = strsep(&line, "\t");

		fields[i] = field ? arena__adopt(arena, g_uri_unescape_string(field, NULL)) : NULL;
		if (!fields[i])
			return false;
	}
	for (size_t kind = 0; kind < G_N_ELEMENTS(kind_names); kind++) {
		if (strcmp(fields[0], kind_names[kind]))
			continue;
		*ret = (struct cache_entry){ { kind, kind == TARGET_KERNEL ? NULL : fields[1], 0 },
					     fields[2],
					     fields[3],
					     fields[4],
					     fields[5] };
		return !line;
	}
	return false;
}

/* People delete lines from it, so it may be as any editor saves it. */
static struct error *parse_file(struct cache *cache, char *text)
{
	if (*text && strcmp(g_strchomp(strsep(&text, "\n")), VERSION_LINE))
		return error__new(ERROR_DAMAGED,
				  "%s does not start with \"" VERSION_LINE "\": it is damaged, or "
				  "from a newer version. Delete it to start afresh.",
				  cache->path);
	for (unsigned int number = 2; text; number++) {
		char *line = g_strchomp(strsep(&text, "\n"));
		struct cache_entry entry;

		if (!*line)
			continue;
		if (!parse_entry(cache->arena, line, &entry))
			return error__new(ERROR_DAMAGED, "%s:%u is damaged. Delete that line.",
					  cache->path, number);
		g_array_append_val(cache->entries, entry);
	}
	return NULL;
}

static struct error *read_file(struct cache *cache)
{
	autoclose int fd = open(cache->path, O_RDONLY | O_CLOEXEC);
	g_autoptr(GString) text = g_string_new(NULL);

	if (fd < 0)
		return errno == ENOENT ? NULL
				       : error__system(errno, "Failed to open %s", cache->path);
	TRY(fd__read_all(fd, cache->path, FILE_SIZE_LIMIT, text));
	return parse_file(cache, text->str);
}

static struct error *lock_folder(struct cache *cache, const char *folder)
{
	if (!g_mkdir_with_parents(folder, 0700))
		cache->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (cache->lock < 0 || access(folder, W_OK) || flock(cache->lock, LOCK_EX))
		return error__system(errno, "Failed to use the cache in %s", folder);
	return NULL;
}

struct error *cache__open(bool to_change, struct cache **ret)
{
	g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "probe", NULL);
	autofree(cache) cache = g_new(struct cache, 1);

	*cache = (struct cache){ arena__new(), NULL, -1, array__new(struct cache_entry) };
	cache->path = arena__printf(cache->arena, "%s/definitions", folder);
	if (to_change)
		TRY(lock_folder(cache, folder));
	TRY(read_file(cache));
	*ret = g_steal_pointer(&cache);
	return NULL;
}

void cache__free(struct cache *cache)
{
	if (!cache)
		return;
	fd__close(&cache->lock);
	g_array_unref(cache->entries);
	arena__free(cache->arena);
	g_free(cache);
}

bool cache_entry__same_target(const struct cache_entry *a, const struct cache_entry *b)
{
	return a->target.kind == b->target.kind && !g_strcmp0(a->target.name, b->target.name) &&
	       !strcmp(a->build_id, b->build_id);
}

void cache__put(struct cache *cache, const struct cache_entry *entry)
{
	struct arena *arena = cache->arena;
	const struct cache_entry copy = {
		{ entry->target.kind, arena__strdup(arena, entry->target.name), 0 },
		arena__strdup(arena, entry->build_id),
		arena__strdup(arena, entry->group),
		arena__strdup(arena, entry->event),
		arena__strdup(arena, entry->definition),
	};
	guint position = cache->entries->len;

	for (guint i = 0; i < cache->entries->len; i++) {
		struct cache_entry *old = &g_array_index(cache->entries, struct cache_entry, i);

		if (!cache_entry__same_target(old, entry))
			continue;
		if (!strcmp(old->definition, entry->definition) ||
		    (!strcmp(old->group, entry->group) && !strcmp(old->event, entry->event))) {
			*old = copy;
			return;
		}
		position = i + 1;
	}
	g_array_insert_val(cache->entries, position, copy);
}

static void print_entry(const struct cache_entry *entry, GString *out)
{
	const char *fields[FIELD_COUNT] = {
		kind_names[entry->target.kind],
		entry->target.name ? entry->target.name : "",
		entry->build_id,
		entry->group,
		entry->event,
		entry->definition,
	};

	for (size_t i = 0; i < FIELD_COUNT; i++) {
		g_string_append_uri_escaped(out, fields[i], " /:=@$+<>*()[]", false);
		g_string_append_c(out, i + 1 < FIELD_COUNT ? '\t' : '\n');
	}
}

struct error *cache__save(const struct cache *cache)
{
	g_autoptr(GString) text = g_string_new(VERSION_LINE "\n");
	g_autoptr(GError) failure = NULL;

	array_for_each (const struct cache_entry, entry, cache->entries)
		print_entry(entry, text);
	if (!g_file_set_contents(cache->path, text->str, (gssize)text->len, &failure))
		return error__new(ERROR_SYSTEM, "%s", failure->message);
	return NULL;
}
