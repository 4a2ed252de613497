/*
 * All names are sought in one pass over the DWARF and one over the symbols. Each knows some of a
 * function's instances: out of line, inlined, cloned, or picked by an IFUNC. What begins no call is
 * then left out: parts that the compiler split off, and entries that only lead to another instance.
 */
#include "util/resolve/point/functions.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/base/suggest.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/imports.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/declaration.h"
#include "util/resolve/point/names.h"
#include "util/resolve/point/repeats.h"

struct copies {
	struct resolver *resolver;
	struct function_query *query;
	bool is_glob;
	bool has_dwarf; /* the debug data had the name */
	GHashTable *seen; /* entries of the debug data, and addresses of out-of-line code */
	GArray *parts; /* of struct place */
	GArray *sequels; /* of struct place: copies that may go on with a call begun elsewhere */
	GArray *resolvers; /* of struct symbol: IFUNCs */
	GArray *forwarders; /* of uint64_t: entries that may only lead on to another copy */
	GArray *aliased; /* of Dwarf_Die: inlined functions that have the name as an alias */
};

/* It runs the plain destructor, and then frees. */
static bool is_deleting_destructor(const char *name)
{
	return name[0] == '_' && g_str_has_suffix(name, "D0Ev");
}

static struct copies *copies__new(struct arena *arena, struct resolver *resolver,
				  struct function_query *query)
{
	return arena__struct(arena, copies, resolver, query, glob__is_wild(query->point->name),
			     .seen = arena__table(arena),
			     .parts = arena__array(arena, struct place),
			     .sequels = arena__array(arena, struct place),
			     .resolvers = arena__array(arena, struct symbol),
			     .forwarders = arena__array(arena, uint64_t),
			     .aliased = arena__array(arena, Dwarf_Die));
}

/* Complemented, so that it cannot be the pointer to an entry. */
static void *address_key(uint64_t address)
{
	return GSIZE_TO_POINTER(~address);
}

/* gcc may split a function and then inline the second part back, as a call at the declaration. */
static bool is_inlined_part(Dwarf_Die *copy, Dwarf_Die *host)
{
	g_autoptr(GArray) path = NULL;
	Dwarf_Die caller = *host, origin = die__origin(copy);

	if (die__number(copy, DW_AT_call_line) != die__number(copy, DW_AT_decl_line) ||
	    die__number(copy, DW_AT_call_column) != die__number(copy, DW_AT_decl_column))
		return false;
	path = array__new(Dwarf_Die);
	die__path(host, copy, path);
	array_for_each (Dwarf_Die, scope, path)
		if (dwarf_tag(scope) == DW_TAG_inlined_subroutine)
			caller = *scope;
	caller = die__origin(&caller);
	return die__same(&caller, &origin);
}

/* Whether @copy has no entry of its own, and opens a split-off part of its caller. */
static bool may_be_sequel(struct target *target, struct place *copy)
{
	enum {
		LONGEST_PROLOGUE = 32
	};
	g_autoptr(GArray) path = NULL;
	struct symbol symbol;
	uint64_t entry;

	if (!copy->is_inlined || dwarf_hasattr(&copy->function, DW_AT_entry_pc) ||
	    !die__is_from_gcc(&copy->function))
		return false;
	path = array__new(Dwarf_Die);
	die__path(&copy->host, &copy->function, path);
	array_for_each (Dwarf_Die, scope, path)
		if (dwarf_tag(scope) == DW_TAG_inlined_subroutine && die__entry(scope, &entry) &&
		    entry == copy->address && is_inlined_part(scope, &copy->host))
			return true;
	return target__symbol_at(target, copy->address, &symbol) && strstr(symbol.name, ".part.") &&
	       copy->address - symbol.address < LONGEST_PROLOGUE;
}

static bool is_in_wanted_file(const struct copies *copies, struct place *place)
{
	const char *wanted = copies->query->point->file;
	const char *path = wanted && place->has_dwarf
				   ? declaration__of(copies->resolver, &place->function).file
				   : NULL;

	return !wanted ||
	       (path && source_path__matches(die__build_folder(&place->function), path, wanted));
}

static const char *name_of(const struct copies *copies, struct die_names names)
{
	const char *glob = copies->query->point->name;

	if (!names.name || !names.linkage_name)
		return names.name ?: names.linkage_name;
	return glob__match(glob, names.name) || !glob__match(glob, names.linkage_name)
		       ? names.name
		       : names.linkage_name;
}

static bool find_entry_in_code(struct target *target, Dwarf_Die *function, uint64_t *ret)
{
	return die__entry(function, ret) && target__is_code(target, *ret);
}

static void settle_inlined_entry(struct resolver *resolver, struct place *place)
{
	struct instruction first;

	place->view = dwarf_hasattr(&place->function, DW_AT_GNU_entry_view)
			      ? (unsigned int)die__number(&place->function, DW_AT_GNU_entry_view)
			      : VIEW_LAST;
	if (resolver->in_kernel || dwarf_hasattr(&place->function, DW_AT_entry_pc))
		return;
	/* clang counts the padding before a loop as part of the copy that opens it. */
	while (instruction__decode(resolver, place->address, &first) && first.is_padding &&
	       dwarf_haspc(&place->function, place->address + first.length) > 0)
		place->address += first.length;
}

/* Functions come first, so that a symbol adds only what they lack. */
static void copies__add_function(struct copies *copies, struct function_match *match, bool is_alias)
{
	struct target *target = copies->resolver->target;
	struct place place = { .name = name_of(copies, match->names),
			       .is_entry = true,
			       .is_inlined = !die__same(&match->die, &match->host),
			       .has_dwarf = true,
			       .is_unmangled = !match->names.linkage_name,
			       .function = match->die,
			       .host = match->host };
	struct symbol symbol = { .name = "" };
	uint64_t host_entry;

	if ((place.is_inlined ? !g_hash_table_add(copies->seen, match->die.addr) : is_alias) ||
	    !find_entry_in_code(target, &match->die, &place.address) ||
	    (place.is_inlined && !find_entry_in_code(target, &match->host, &host_entry)))
		return;
	copies->has_dwarf = true;
	if (!place.is_inlined && !g_hash_table_add(copies->seen, address_key(place.address)))
		return;
	if (!place.name || !is_in_wanted_file(copies, &place))
		return;
	if (place.is_inlined)
		settle_inlined_entry(copies->resolver, &place);
	else
		target__symbol_at(target, place.address, &symbol);
	if (is_deleting_destructor(symbol.name))
		g_array_append_val(copies->forwarders, place.address);
	if (place.is_inlined ? is_inlined_part(&place.function, &place.host)
			     : symbol__is_part(symbol.name) ||
				       dwarf_hasattr(&place.function, DW_AT_trampoline))
		g_array_append_val(copies->parts, place);
	else if (may_be_sequel(target, &place))
		g_array_append_val(copies->sequels, place);
	else
		g_array_append_val(copies->query->places, place);
}

static void add_address(struct copies *copies, uint64_t address, const char *name)
{
	struct place place;
	Dwarf_Die origin;

	if (!g_hash_table_add(copies->seen, address_key(address)))
		return;
	place = place__at(copies->resolver, address);
	if (place.address != address && !g_hash_table_add(copies->seen, address_key(place.address)))
		return;
	place.name = name;
	place.is_entry = !place.has_dwarf || place.is_entry;
	/* A symbol such as f.cold is code of its own, even if it opens with an inlined copy. */
	place.is_inlined = false;
	if (!is_in_wanted_file(copies, &place))
		return;
	g_array_append_val(copies->query->places, place);
	if (!place.has_dwarf || !place.is_entry || copies->is_glob || strchr(name, '.'))
		return;
	origin = die__origin(&place.function);
	if (dwarf_hasattr(&origin, DW_AT_inline) && dwarf_diename(&origin))
		g_array_append_val(copies->aliased, origin);
}

static void add_bare_symbol(struct copies *copies, const struct symbol *symbol)
{
	const int length = (int)strcspn(symbol->name, ".");
	const struct place place = { symbol->address,
				     .name = arena__printf(copies->resolver->arena, "%.*s", length,
							   symbol->name),
				     .is_entry = true };

	if (!strstr(symbol->name, ".cold") &&
	    g_hash_table_add(copies->seen, address_key(symbol->address)))
		g_array_append_val(symbol__is_part(symbol->name) ? copies->parts
								 : copies->query->places,
				   place);
}

static void copies__add_symbol(struct copies *copies, const struct symbol *symbol)
{
	const char *glob = copies->query->point->name;
	const bool is_old_version = *symbol->version && !g_str_has_prefix(symbol->version, "@@");

	if (copies->query->symbols_suffice) {
		add_bare_symbol(copies, symbol);
		return;
	}
	if (symbol__is_part(symbol->name) && (copies->is_glob || !strstr(glob, ".")))
		return;
	if (symbol->kind == SYMBOL_IFUNC) {
		g_array_append_val(copies->resolvers, *symbol);
		return;
	}
	if (is_old_version || is_deleting_destructor(symbol->name))
		g_array_append_val(copies->forwarders, symbol->address);
	add_address(copies, symbol->address, symbol->name);
}

static void remove_places(GArray *places, bool (*is_unwanted)(const struct place *, void *),
			  void *context)
{
	guint kept = 0;

	array_for_each (const struct place, place, places)
		if (!is_unwanted(place, context))
			g_array_index(places, struct place, kept++) = *place;
	g_array_set_size(places, kept);
}

static bool is_entry_at(const struct place *place, void *address)
{
	return !place->is_inlined && place->address == *(const uint64_t *)address;
}

/* Whether a glob has matched the code at @address by a name of its own, and not by an IFUNC's. */
static bool is_matched_directly(const struct copies *copies, uint64_t address)
{
	array_for_each (const struct place, place, copies->query->places)
		if (is_entry_at(place, &address) && !place->is_picked)
			return true;
	return false;
}

/* IFUNCs that pick the same code each get it, but for a tree, where one would seem to call another.
 */
static void add_implementation(struct copies *copies, uint64_t address, const char *name)
{
	GArray *places = copies->query->places;
	const guint first = places->len;

	array_for_each (struct place, place, places) {
		if (is_entry_at(place, &address) && !strcmp(place->name, name)) {
			place->is_picked = true;
			return;
		}
	}
	if (!copies->resolver->options->add_result)
		g_hash_table_remove(copies->seen, address_key(address));
	add_address(copies, address, name);
	if (places->len > first)
		g_array_index(places, struct place, first).is_picked = true;
}

static struct error *add_implementations(struct copies *copies, const struct symbol *ifunc)
{
	g_autoptr(GArray) addresses = array__new(uint64_t);
	uint64_t address = ifunc->address;
	bool is_covered = true;

	remove_places(copies->query->places, is_entry_at, &address);
	ifunc__list_implementations(copies->resolver, ifunc, addresses);
	array_for_each (const uint64_t, implementation, addresses)
		is_covered &= is_matched_directly(copies, *implementation);
	/* An alias of an IFUNC that came before has the same resolver. */
	for (const struct symbol *other = (void *)copies->resolvers->data; other < ifunc; other++)
		is_covered |= other->address == ifunc->address;
	for (guint i = 0; i < addresses->len && !is_covered; i++)
		add_implementation(copies, g_array_index(addresses, uint64_t, i), ifunc->name);
	if (addresses->len || copies->is_glob)
		return NULL;
	return error__new(
		ERROR_NO_POINT,
		"%s is an IFUNC, and the function that it picks is not in %s, or cannot be told from its code.\n"
		"Probe the implementation by its own name; -F lists the functions.",
		ifunc->name, copies->resolver->identity->name);
}

/* Whether every call that begins at @forwarder goes on to begin at another of @places. */
static bool leads_to_another(struct resolver *resolver, const struct place *forwarder,
			     const GArray *places)
{
	const struct body *body = body__of(resolver, forwarder);

	array_for_each (const struct place, other, places) {
		if (other == forwarder || strcmp(other->name, forwarder->name) != 0)
			continue;
		if (other->is_inlined && die__same(&other->host, &forwarder->host))
			return true;
		array_for_each (const struct instruction, instruction, body->instructions)
			if (!other->is_inlined && instruction->destination == other->address)
				return true;
	}
	return false;
}

static void drop_forwarder(struct copies *copies, uint64_t address)
{
	GArray *places = copies->query->places;

	array_for_each (const struct place, place, places) {
		if (!is_entry_at(place, &address))
			continue;
		if (leads_to_another(copies->resolver, place, places))
			remove_places(places, is_entry_at, &address);
		return;
	}
}

static bool is_inlined_and_unlisted(const struct place *place, void *names)
{
	return place->is_inlined && !g_hash_table_contains(names, place->name);
}

static void add_out_of_line_names(const GArray *places, GHashTable *names)
{
	array_for_each (const struct place, place, places)
		if (!place->is_inlined)
			g_hash_table_add(names, (void *)place->name);
}

/* Where inlined copies will not serve, a split-off part may be all that a function has. */
static void let_parts_stand_in(struct copies *copies)
{
	g_autoptr(GHashTable) whole = g_hash_table_new(g_str_hash, g_str_equal);

	add_out_of_line_names(copies->query->places, whole);
	array_for_each (const struct place, part, copies->parts)
		if (!part->is_inlined && !g_hash_table_contains(whole, part->name))
			g_array_append_val(copies->query->places, *part);
}

static void drop_unwanted_inlines(struct copies *copies)
{
	const struct resolve_options *options = copies->resolver->options;
	g_autoptr(GHashTable) with_symbol = g_hash_table_new(g_str_hash, g_str_equal);

	if (options->inlines == INLINES_ALL ||
	    (options->inlines == INLINES_DEFAULT && !(options->live && copies->is_glob)))
		return;
	if (options->inlines != INLINES_NONE) {
		add_out_of_line_names(copies->query->places, with_symbol);
		add_out_of_line_names(copies->parts, with_symbol);
	}
	remove_places(copies->query->places, is_inlined_and_unlisted, with_symbol);
}

static bool begins_same_call(struct place *place, struct place *sequel)
{
	return place->is_inlined && place->function.cu == sequel->function.cu &&
	       !strcmp(place->name, sequel->name) &&
	       die__number(&place->function, DW_AT_call_line) ==
		       die__number(&sequel->function, DW_AT_call_line) &&
	       die__number(&place->function, DW_AT_call_column) ==
		       die__number(&sequel->function, DW_AT_call_column) &&
	       dwarf_hasattr(&place->function, DW_AT_entry_pc);
}

/* A split can cut through an inlined call, whose second half then looks like another copy. */
static void settle_sequel(struct copies *copies, struct place *sequel)
{
	GArray *places = copies->query->places;
	guint i = places->len;

	while (i && !begins_same_call(&g_array_index(places, struct place, i - 1), sequel))
		i--;
	g_array_append_val(i ? copies->parts : places, *sequel);
}

/* Settles the query's places. */
static struct error *copies__finish(struct copies *copies)
{
	const struct resolve_options *options = copies->resolver->options;
	struct function_query *query = copies->query;
	guint found;

	array_for_each (struct place, sequel, copies->sequels)
		settle_sequel(copies, sequel);
	array_for_each (const struct symbol, ifunc, copies->resolvers)
		TRY(add_implementations(copies, ifunc));
	if (!query->wants_parts)
		array_for_each (const uint64_t, address, copies->forwarders)
			drop_forwarder(copies, *address);
	if (query->wants_parts || !query->places->len)
		g_array_append_vals(query->places, copies->parts->data, copies->parts->len);
	else if (query->point->is_return || options->pair_calls || options->inlines == INLINES_NONE)
		let_parts_stand_in(copies);
	found = query->places->len;
	drop_unwanted_inlines(copies);
	places__sort(query->places);
	array_for_each (struct place, place, query->places)
		place->stands_for_call = true;
	if (!found || query->places->len)
		return NULL;
	return error__hint(resolver__no_point(copies->resolver, query->point),
			   "It matches only inlined copies: add --inlines to probe those.");
}

/* How what a pattern matches has to be checked before a query gets it. */
enum purpose {
	FOR_NAME,
	FOR_QUALIFIED_NAME,
	FOR_CLONES, /* NAME.isra.0 and the like */
	FOR_ALIAS, /* the inlined copies of the function that the name is an alias of */
};

struct request {
	struct copies *copies;
	const char *glob;
	enum purpose purpose;
	Dwarf_Die origin; /* FOR_ALIAS */
};

/* The patterns of one pass over a table, and for each a GArray of the requests that wait on it. */
struct pass {
	struct arena *arena;
	struct name_set *names;
	GPtrArray *requests;
};

static void pass__add(struct pass *pass, const char *pattern, struct request request)
{
	const uint32_t index = name_set__add(pass->names, pattern);

	if (index == pass->requests->len)
		g_ptr_array_add(pass->requests, arena__array(pass->arena, struct request));
	g_array_append_val(pass->requests->pdata[index], request);
}

static bool wants_function(struct resolver *resolver, const struct request *request,
			   struct function_match *match)
{
	struct symbol symbol;
	uint64_t entry;

	if (request->purpose == FOR_ALIAS)
		return die__origin(&match->die).addr == request->origin.addr;
	if (request->purpose == FOR_NAME || name__matches_function(request->glob, &match->die))
		return true;
	/* gcc gives a static function no linkage name, but its symbol has the parameters. */
	return die__same(&match->die, &match->host) && die__entry(&match->die, &entry) &&
	       target__symbol_at(resolver->target, entry, &symbol) &&
	       name__matches_symbol(request->glob, symbol.name);
}

static struct error *search_dwarf(struct resolver *resolver, const struct pass *pass,
				  Dwarf_Die *home)
{
	g_autoptr(GArray) matches = array__new(struct function_match);
	struct error *err = pass->requests->len ? target__need_dwarf(resolver->target) : NULL;

	if (!pass->requests->len || error__dismiss(&err, ERROR_NO_DEBUG))
		return NULL;
	TRY(err ?: target__match_functions(resolver->target, pass->names, home, matches));
	array_for_each (struct function_match, match, matches) {
		const GArray *requests = pass->requests->pdata[match->pattern];

		array_for_each (const struct request, request, requests)
			if (wants_function(resolver, request, match))
				copies__add_function(request->copies, match,
						     request->purpose == FOR_ALIAS);
	}
	return NULL;
}

static bool wants_symbol(const struct request *request, const struct symbol *symbol)
{
	if (symbol->kind == SYMBOL_DATA)
		return false;
	if (request->purpose == FOR_QUALIFIED_NAME)
		return name__matches_symbol(request->glob, symbol->name);
	return request->purpose == FOR_NAME || symbol__is_clone(symbol->name) ||
	       (request->copies->query->symbols_suffice && strstr(symbol->name, ".part."));
}

static struct error *search_symbols(struct resolver *resolver, const struct pass *pass)
{
	g_autoptr(GArray) matches = array__new(struct symbol_match);

	if (pass->requests->len)
		TRY(target__match_code_symbols(resolver->target, pass->names, matches));
	array_for_each (const struct symbol_match, match, matches) {
		const GArray *requests = pass->requests->pdata[match->pattern];

		array_for_each (const struct request, request, requests)
			if (wants_symbol(request, &match->symbol))
				copies__add_symbol(request->copies, &match->symbol);
	}
	return NULL;
}

static void request_qualified(struct copies *copies, const char *name, struct pass *functions,
			      struct pass *symbols)
{
	const struct request request = { copies, name, FOR_QUALIFIED_NAME };
	g_autofree char *word = name__last_word(name);
	g_autofree char *mangled = name__mangled_glob(word);

	if (functions)
		pass__add(functions, word, request);
	pass__add(symbols, mangled, request);
}

static void request_clones(struct copies *copies, struct pass *symbols)
{
	const char *name = copies->query->point->name;
	g_autofree char *clones = g_strconcat(name, ".*", NULL);

	pass__add(symbols, clones, (struct request){ copies, name, FOR_CLONES });
}

static void request_by_name(struct copies *copies, struct pass *functions, struct pass *symbols)
{
	const char *name = copies->query->point->name;
	const struct request request = { copies, name, FOR_NAME };

	if (!copies->resolver->in_kernel && name__is_qualified(name)) {
		request_qualified(copies, name, functions, symbols);
		return;
	}
	pass__add(symbols, name, request);
	if (copies->query->symbols_suffice)
		request_clones(copies, symbols);
	else if (!strchr(name, '@'))
		pass__add(functions, name, request);
}

/* The slower searches, for the few names that the first pass leaves open. */
static void request_the_rest(struct copies *copies, struct pass *functions, struct pass *symbols)
{
	const char *name = copies->query->point->name;

	array_for_each (Dwarf_Die, origin, copies->aliased) {
		g_autofree char *real_name = glob__escape(dwarf_diename(origin));

		pass__add(functions, real_name,
			  (struct request){ copies, name, FOR_ALIAS, *origin });
	}
	if (copies->has_dwarf || copies->query->symbols_suffice || name__is_qualified(name))
		return;
	request_clones(copies, symbols);
	if (!copies->resolver->in_kernel && !copies->query->places->len)
		request_qualified(copies, name, NULL, symbols);
}

static struct error *search(struct resolver *resolver, GPtrArray *all, Dwarf_Die *home,
			    void (*request)(struct copies *, struct pass *, struct pass *))
{
	autofree(arena) arena = arena__new();
	autofree(name_set) function_names = name_set__new();
	autofree(name_set) symbol_names = name_set__new();
	struct pass functions = { arena, function_names, arena__ptr_array(arena) };
	struct pass symbols = { arena, symbol_names, arena__ptr_array(arena) };

	ptr_array_for_each (struct copies, copies, all)
		request(copies, &functions, &symbols);
	TRY(search_dwarf(resolver, &functions, home));
	return search_symbols(resolver, &symbols);
}

static bool lacks_answer(const GArray *queries)
{
	array_for_each (const struct function_query, query, queries)
		if (!query->places->len)
			return true;
	return false;
}

struct error *functions__find(struct resolver *resolver, GArray *queries, Dwarf_Die *home)
{
	autofree(arena) arena = arena__new();
	GPtrArray *all = arena__ptr_array(arena);

	array_for_each (struct function_query, query, queries)
		g_ptr_array_add(all, copies__new(arena, resolver, query));
	do {
		TRY(search(resolver, all, home, request_by_name));
		TRY(search(resolver, all, home, request_the_rest));
	} while (lacks_answer(queries) && target__read_all_symbols(resolver->target));
	ptr_array_for_each (struct copies, copies, all)
		TRY(copies__finish(copies));
	repeats__add(resolver, queries);
	return NULL;
}

struct nearby_names {
	struct suggestions *suggestions;
	const char *wanted;
	bool is_data;
};

static void offer_symbol(const struct symbol *symbol, void *context)
{
	struct nearby_names *nearby = context;
	g_autofree char *demangled = symbol__demangle(symbol->name, false);
	g_autofree char *word = demangled ? name__last_word(demangled) : NULL;

	if (symbol->kind == SYMBOL_DATA) {
		nearby->is_data |= !strcmp(symbol->name, nearby->wanted);
		return;
	}
	suggestions__offer(nearby->suggestions, demangled ?: symbol->name);
	if (word)
		suggestions__offer(nearby->suggestions, word);
}

struct error *functions__not_found(struct resolver *resolver, const struct point *point)
{
	const struct target_identity *target = resolver->identity;
	g_autofree char *name = glob__unescape(point->name);
	autofree(suggestions) suggestions = suggestions__new(name);
	struct nearby_names nearby = { suggestions, name };
	struct error *err = resolver__has_dwarf(resolver)
				    ? resolver__no_point(resolver, point)
				    : error__new(ERROR_NOT_FOUND, "Failed to find symbol %s in %s",
						 name, target->name);

	error__free(target__for_each_symbol(resolver->target, offer_symbol, &nearby));
	if (nearby.is_data)
		return error__hint(
			err, "%s is a variable. Name it as an argument of a probe on a function.",
			name);
	if (!resolver->in_kernel && !glob__is_wild(point->name) &&
	    target__imports(resolver->target, point->name))
		return error__hint(
			err, "%s takes %s from a library. Name that with -x, such as -x libc.",
			target->name, name);
	if (point->file)
		err = error__hint(err, "Only functions from a file that ends in %s count.",
				  point->file);
	return error__hint(suggestions__hint(suggestions, err), "-F lists the functions%s.",
			   target->kind == TARGET_KERNEL
				   ? "; for a module's or a program's, put -m or -x first"
				   : "");
}
