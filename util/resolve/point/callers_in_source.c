/* A unit's debug data names its files, and the functions that their text can mean. */
#include "util/resolve/point/callers_in_source.h"

#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/erasure.h"
#include "util/resolve/point/name_lookup.h"
#include "util/resolve/point/names.h"

enum {
	FEW_NAMES = 4,
	MOST_UNIT_BYTES = 16 << 20,
};

struct caller_search {
	struct resolver *resolver;
	struct arena *arena;
	GArray *units; /* of Dwarf_Die */
	uint64_t unit_bytes;
	GHashTable *words;
	GHashTable *files; /* by path */
	GHashTable *function_names;
	GHashTable *seen; /* by callee, a set of written calls */
};

/* Ends the search past the limit. */
static bool add_unit(Dwarf_Die *unit, void *context)
{
	struct caller_search *search = context;
	const Dwarf_Off start = dwarf_dieoffset(unit) - dwarf_cuoffset(unit);
	Dwarf_Off end = start;
	size_t header_size;

	if (die__language(unit) > LANGUAGE_CXX || die__is_from_lto(unit))
		return false;
	array_for_each (const Dwarf_Die, other, search->units)
		if (die__same(other, unit))
			return false;
	dwarf_nextcu(dwarf_cu_getdwarf(unit->cu), start, &end, &header_size, NULL, NULL, NULL);
	search->unit_bytes += end - start;
	g_array_append_val(search->units, *unit);
	return search->unit_bytes > MOST_UNIT_BYTES;
}

static bool may_name_any(const struct source *source, GHashTable *words)
{
	GHashTableIter iterator;
	void *word;

	g_hash_table_iter_init(&iterator, words);
	while (g_hash_table_iter_next(&iterator, &word, NULL))
		if (g_hash_table_size(words) > FEW_NAMES || strstr(source->bytes, word))
			return true;
	return false;
}

static const struct calling_file *open_file(struct caller_search *search, Dwarf_Die *unit,
					    const char *recorded)
{
	g_autofree char *joined = source_path__join(die__build_folder(unit), recorded);
	g_autofree char *path = g_canonicalize_filename(joined, "/");
	struct calling_file *file = g_hash_table_lookup(search->files, path);

	if (file)
		return file;
	file = arena__struct(search->arena, calling_file, arena__strdup(search->arena, path),
			     .calls = arena__array(search->arena, struct written_call));
	g_hash_table_insert(search->files, (void *)file->path, file);
	/* The system's headers are long, and call a program's functions only by common names. */
	if (!strstr(path, "/usr/include/") && !strstr(path, "/usr/lib/"))
		file->source = source__at_hand(search->resolver, unit, recorded);
	if (file->source && may_name_any(file->source, search->words))
		source__list_calls(file->source, search->words, file->calls);
	return file;
}

static bool has_form(const struct calling_file *file, const char *word, enum call_form form)
{
	array_for_each (const struct written_call, call, file->calls)
		if (call->form == form && !strcmp(call->name, word))
			return true;
	return false;
}

static void add_calls(struct caller_search *search, struct source_callee *callee,
		      const GPtrArray *files, const GArray *namesakes)
{
	GHashTable *seen = g_hash_table_lookup(search->seen, callee);
	const char *word = g_intern_string(callee->word);

	ptr_array_for_each (const struct calling_file, file, files)
		if (has_form(file, word, CALL_MACRO))
			return;
	ptr_array_for_each (const struct calling_file, file, files)
		array_for_each (const struct written_call, call, file->calls)
			if (call->name == word && call->form < CALL_DECLARATION &&
			    g_hash_table_add(seen, (void *)call))
				array__push(callee->calls, source_call, file, call, namesakes,
					    call->outer &&
						    !g_hash_table_contains(search->function_names,
									   call->outer));
}

static void search_unit(struct caller_search *search, Dwarf_Die *unit, const GPtrArray *callees)
{
	g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	const struct calling_file *own = open_file(search, unit, dwarf_diename(unit) ?: "");
	Dwarf_Files *paths;
	size_t count;

	if (!own->source || dwarf_getsrcfiles(unit, &paths, &count))
		return;
	for (size_t i = 0; i < count; i++)
		g_ptr_array_add(
			files,
			(void *)open_file(search, unit, dwarf_filesrc(paths, i, NULL, NULL) ?: ""));
	unit__list_functions(unit, search->words, search->arena, search->function_names, functions);
	ptr_array_for_each (struct source_callee, callee, callees) {
		const GArray *namesakes = g_hash_table_lookup(functions, callee->word);
		const char *name = callee->query->point->name;

		/* clang does not even declare a function that it has erased. */
		if (namesakes ? overloads__of(namesakes, name).matching
			      : !callee->query->srclocs->len && die__language(unit) == LANGUAGE_C &&
					has_form(own, name, CALL_DEFINITION))
			add_calls(search, callee, files, namesakes);
	}
}

static bool is_worth_searching(struct resolver *resolver, const struct function_query *query)
{
	struct srcloc *first = (struct srcloc *)(void *)query->srclocs->data;
	g_autofree char *path = NULL;
	bool may_be_erased = false;

	if (!query->srclocs->len)
		return !target__imports(resolver->target, query->point->name);
	if (!first->has_dwarf)
		return true;
	array_for_each (struct srcloc, srcloc, query->srclocs)
		may_be_erased |= erasure__is_possible(resolver, srcloc);
	/* Without the function's own source, that of its callers will not be at hand either. */
	path = may_be_erased ? target__declaration_file(resolver->target, &first->function) : NULL;
	return path && source__at_hand(resolver, &first->function, path);
}

GPtrArray *source_callees__find(struct resolver *resolver, const GArray *queries,
				struct arena *arena)
{
	struct caller_search search = { resolver,
					arena,
					arena__array(arena, Dwarf_Die),
					.words = arena__text_table(arena),
					.files = arena__text_table(arena),
					.function_names = arena__text_table(arena),
					.seen = arena__table(arena) };
	GPtrArray *callees = arena__ptr_array(arena);
	bool wants_all_units = false;

	array_for_each (const struct function_query, query, queries) {
		struct source_callee *callee;

		if (!query->may_borrow || !is_worth_searching(resolver, query))
			continue;
		callee = arena__struct(arena, source_callee, query,
				       arena__adopt(arena, name__last_word(query->point->name)),
				       arena__array(arena, struct source_call));
		g_hash_table_add(search.words, (void *)callee->word);
		g_hash_table_insert(search.seen, callee, arena__table(arena));
		g_ptr_array_add(callees, callee);
		wants_all_units |= callees->len > FEW_NAMES || !query->srclocs->len;
	}
	if (!callees->len || !resolver__has_dwarf(resolver))
		return callees;
	ptr_array_for_each (const struct source_callee, callee, callees) {
		if (target__search_units(resolver->target, wants_all_units ? NULL : callee->word,
					 add_unit, &search))
			return callees;
		if (wants_all_units)
			break;
	}
	array_for_each (Dwarf_Die, unit, search.units)
		search_unit(&search, unit, callees);
	return callees;
}
