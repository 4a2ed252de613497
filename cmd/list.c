/* -l: lists the kept probes, with each site mapped back to its function and line. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/cached.h"
#include "cmd/site_line.h"
#include "cmd/terminal.h"
#include "util/base/array.h"
#include "util/target/image.h"
#include "util/target/kernel.h"
#include "util/target/symbols.h"
#include "util/tracefs/path_alias.h"
#include "util/tracefs/tracefs.h"

/* A place as tracefs lists it, taken apart. */
struct place {
	struct target_spec target;
	bool is_traceable; /* false if the listing does not say which file or address it is */
	const char *symbol; /* NULL in a binary */
	uint64_t offset;
	const char *text; /* without the target */
};

struct lister {
	struct run *run;
	struct arena *arena;
	GHashTable *unopened; /* the names of targets that are gone, so as to seek each once */
	GString *out;
};

static struct place parse_user_place(struct arena *arena, const char *text)
{
	const char *colon = strrchr(text, ':') ?: text;
	const char *listed = arena__adopt(arena, g_strndup(text, (size_t)(colon - text)));
	const char *path = arena__adopt(arena, path__from_listing(listed));
	const uint64_t offset = strtoull(colon + 1, NULL, 16);

	/* A relative path meant something only to the process that wrote it. */
	return (struct place){ { TARGET_BINARY, path ? path : listed, 0 },
			       path && *path == '/',
			       NULL,
			       offset,
			       arena__printf(arena, "0x%" PRIx64, offset) };
}

static struct place parse_kernel_place(struct arena *arena, const char *text)
{
	const char *colon = strchr(text, ':'), *symbol = colon ? colon + 1 : text;
	const char *plus = strchrnul(symbol, '+');
	struct place place = { .text = symbol, .offset = *plus ? strtoull(plus + 1, NULL, 10) : 0 };

	if (colon)
		place.target = (struct target_spec){
			TARGET_MODULE, arena__printf(arena, "%.*s", (int)(colon - text), text), 0
		};
	place.symbol = arena__printf(arena, "%.*s", (int)(plus - symbol), symbol);
	/* The kernel lists a hash in place of a raw address. */
	place.is_traceable = !g_str_has_prefix(symbol, "0x");
	return place;
}

/* What cannot be looked up is listed as tracefs has it, so no error here fails the command. */
static bool tolerate(const struct lister *lister, struct error *err)
{
	if (err)
		log__verbose(&lister->run->options->log, "%s", err->text);
	error__free(err);
	return !err;
}

static struct target *locate(struct lister *lister, const struct place *place, uint64_t *address)
{
	const char *name = place->target.name ? place->target.name : "";
	struct target *target;

	if (!place->is_traceable || g_hash_table_contains(lister->unopened, name))
		return NULL;
	if (!tolerate(lister, targets__get(lister->run->targets, &place->target, &target))) {
		g_hash_table_add(lister->unopened, (char *)name);
		return NULL;
	}
	if (place->symbol ? target__symbol_address(target, place->symbol, place->offset, address)
			  : target__address_of_offset(target, place->offset, address))
		return target;
	return NULL;
}

static const char *point_of(const struct lister *lister, const struct description *found,
			    bool is_return)
{
	GString *point = g_string_new(found->function);

	if (is_return)
		g_string_append(point, "%return");
	else if (found->relative_line)
		g_string_append_printf(point, ":%u", found->relative_line);
	else if (found->offset)
		g_string_append_printf(point, "+%" PRIu64, found->offset);
	if (found->file)
		g_string_append_printf(point, "@%s", source_path__shorten(found->file));
	return arena__adopt(lister->arena, g_string_free(point, false));
}

static void describe(struct lister *lister, const struct place *place, struct site_line *line)
{
	struct description found = { 0 };
	struct symbol symbol;
	uint64_t address;
	struct target *target = locate(lister, place, &address);

	if (target)
		resolve__describe(target, address, &found);
	if (!target || !found.function)
		found = (struct description){ .function = place->text };
	line->point = point_of(lister, &found, line->is_return);
	line->file = found.file;
	line->line = found.line;
	if (target && lister->run->options->json && target__symbol_at(target, address, &symbol)) {
		line->symbol = symbol.name;
		line->offset = address - symbol.address;
	}
}

static void print_probe(struct lister *lister, const struct listed_probe *probe)
{
	const struct place place = probe->kind == PROBE_USER
					   ? parse_user_place(lister->arena, probe->place)
					   : parse_kernel_place(lister->arena, probe->place);
	g_autoptr(GString) names = g_string_new(NULL);
	struct site_line line = {
		.group = probe->group,
		.name = probe->name,
		.target = place.target.name,
		.definition = probe->line,
		.words = probe->words,
		.symbol = place.is_traceable ? place.symbol : NULL,
		.offset = place.offset,
		.is_return = probe->is_return,
	};

	for (const char *const *word = probe->words; *word; word++, line.word_count++)
		g_string_append_printf(names, " %.*s", (int)strcspn(*word, "="), *word);
	line.arguments = names->str;
	describe(lister, &place, &line);
	site_line__print(&line, lister->run->options->json, lister->out);
}

/* The lock lasts no longer than the reading. */
static struct error *read_probes(struct arena *arena, GArray *probes)
{
	autofree(tracefs) tracefs = NULL;

	TRY(tracefs__open(&tracefs));
	return tracefs__lock_and_list(tracefs, false, arena, probes);
}

struct error *action__list(struct run *run)
{
	g_autoptr(GArray) probes = array__new(struct listed_probe);
	g_autoptr(GHashTable) unopened = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) out = g_string_new(NULL);
	struct lister lister = { run, run->options->arena, unopened, out };

	if (run->options->cache)
		return cached__list(run);
	TRY(read_probes(lister.arena, probes));
	array_for_each (const struct listed_probe, probe, probes) {
		g_autofree char *event = g_strdup_printf("%s:%s", probe->group, probe->name);

		if (filter__match_either(run->options->filter, probe->name, event))
			print_probe(&lister, probe);
	}
	terminal__page(out);
	return NULL;
}
