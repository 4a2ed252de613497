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

struct instances {
	struct resolver *resolver;
	struct function_query *query;
	bool is_glob;
	bool has_dwarf; /* the debug data had the name */
	GHashTable *seen; /* entries of the debug data, and addresses of out-of-line code */
	GArray *parts; /* of struct srcloc */
	GArray *continuations; /* of struct srcloc: they may go on with an earlier call */
	GArray *resolvers; /* of struct symbol: IFUNCs */
	GArray *forwarders; /* of uint64_t: entries that may only lead on to another instance */
	GArray *aliased; /* of Dwarf_Die: inlined functions that have the name as an alias */
};

/* It runs the plain destructor, and then frees. */
static bool is_deleting_destructor(const char *name)
{
	return name[0] == '_' && g_str_has_suffix(name, "D0Ev");
}

static struct instances *instances__new(struct arena *arena, struct resolver *resolver,
					struct function_query *query)
{
	return arena__struct(arena, instances, resolver, query, glob__is_wild(query->point->name),
			     .seen = arena__table(arena),
			     .parts = arena__array(arena, struct srcloc),
			     .continuations = arena__array(arena, struct srcloc),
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
static bool is_inlined_part(Dwarf_Die *instance, Dwarf_Die *subprogram)
{
	g_autoptr(GArray) path = NULL;
	Dwarf_Die caller = *subprogram, origin = die__origin(instance);

	if (die__number(instance, DW_AT_call_line) != die__number(instance, DW_AT_decl_line) ||
	    die__number(instance, DW_AT_call_column) != die__number(instance, DW_AT_decl_column))
		return false;
	path = array__new(Dwarf_Die);
	die__path(subprogram, instance, path);
	array_for_each (Dwarf_Die, scope, path)
		if (dwarf_tag(scope) == DW_TAG_inlined_subroutine)
			caller = *scope;
	caller = die__origin(&caller);
	return die__same(&caller, &origin);
}

/* Whether @instance has no entry of its own, and opens a split-off part of its caller. */
static bool may_be_continuation(struct target *target, struct srcloc *instance)
{
	enum {
		LONGEST_PROLOGUE = 32
	};
	g_autoptr(GArray) path = NULL;
	struct symbol symbol;
	uint64_t entry;

	if (!instance->is_inlined || dwarf_hasattr(&instance->function, DW_AT_entry_pc) ||
	    !die__is_from_gcc(&instance->function))
		return false;
	path = array__new(Dwarf_Die);
	die__path(&instance->subprogram, &instance->function, path);
	array_for_each (Dwarf_Die, scope, path)
		if (dwarf_tag(scope) == DW_TAG_inlined_subroutine && die__entry(scope, &entry) &&
		    entry == instance->address && is_inlined_part(scope, &instance->subprogram))
			return true;
	return target__symbol_at(target, instance->address, &symbol) &&
	       strstr(symbol.name, ".part.") &&
	       instance->address - symbol.address < LONGEST_PROLOGUE;
}

static bool is_in_wanted_file(const struct instances *instances, struct srcloc *srcloc)
{
	const char *wanted = instances->query->point->file;
	const char *path = wanted && srcloc->has_dwarf
				   ? declaration__of(instances->resolver, &srcloc->function).file
				   : NULL;

	return !wanted ||
	       (path && source_path__matches(die__build_folder(&srcloc->function), path, wanted));
}

static const char *name_of(const struct instances *instances, struct die_names names)
{
	const char *glob = instances->query->point->name;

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

static void settle_inlined_entry(struct resolver *resolver, struct srcloc *srcloc)
{
	struct instruction first;

	srcloc->view = dwarf_hasattr(&srcloc->function, DW_AT_GNU_entry_view)
			       ? (unsigned int)die__number(&srcloc->function, DW_AT_GNU_entry_view)
			       : VIEW_LAST;
	if (resolver->in_kernel || dwarf_hasattr(&srcloc->function, DW_AT_entry_pc))
		return;
	/* clang counts the padding before a loop as part of the instance that opens it. */
	while (instruction__decode(resolver, srcloc->address, &first) && first.is_padding &&
	       dwarf_haspc(&srcloc->function, srcloc->address + first.length) > 0)
		srcloc->address += first.length;
}

/* Functions come first, so that a symbol adds only what they lack. */
static void instances__add_function(struct instances *instances, struct function_match *match,
				    bool is_alias)
{
	struct target *target = instances->resolver->target;
	struct srcloc srcloc = { .name = name_of(instances, match->names),
				 .is_entry = true,
				 .is_inlined = !die__same(&match->die, &match->subprogram),
				 .has_dwarf = true,
				 .is_unmangled = !match->names.linkage_name,
				 .function = match->die,
				 .subprogram = match->subprogram };
	struct symbol symbol = { .name = "" };
	uint64_t subprogram_entry;

	if ((srcloc.is_inlined ? !g_hash_table_add(instances->seen, match->die.addr) : is_alias) ||
	    !find_entry_in_code(target, &match->die, &srcloc.address) ||
	    (srcloc.is_inlined &&
	     !find_entry_in_code(target, &match->subprogram, &subprogram_entry)))
		return;
	instances->has_dwarf = true;
	if (!srcloc.is_inlined && !g_hash_table_add(instances->seen, address_key(srcloc.address)))
		return;
	if (!srcloc.name || !is_in_wanted_file(instances, &srcloc))
		return;
	if (srcloc.is_inlined)
		settle_inlined_entry(instances->resolver, &srcloc);
	else
		target__symbol_at(target, srcloc.address, &symbol);
	if (is_deleting_destructor(symbol.name))
		g_array_append_val(instances->forwarders, srcloc.address);
	if (srcloc.is_inlined ? is_inlined_part(&srcloc.function, &srcloc.subprogram)
			      : symbol__is_part(symbol.name) ||
					dwarf_hasattr(&srcloc.function, DW_AT_trampoline))
		g_array_append_val(instances->parts, srcloc);
	else if (may_be_continuation(target, &srcloc))
		g_array_append_val(instances->continuations, srcloc);
	else
		g_array_append_val(instances->query->srclocs, srcloc);
}

static void add_address(struct instances *instances, uint64_t address, const char *name)
{
	struct srcloc srcloc;
	Dwarf_Die origin;

	if (!g_hash_table_add(instances->seen, address_key(address)))
		return;
	srcloc = srcloc__at(instances->resolver, address);
	if (srcloc.address != address &&
	    !g_hash_table_add(instances->seen, address_key(srcloc.address)))
		return;
	srcloc.name = name;
	srcloc.is_entry = !srcloc.has_dwarf || srcloc.is_entry;
	/* A symbol such as f.cold is code of its own, even if it opens with an inlined instance. */
	srcloc.is_inlined = false;
	if (!is_in_wanted_file(instances, &srcloc))
		return;
	g_array_append_val(instances->query->srclocs, srcloc);
	if (!srcloc.has_dwarf || !srcloc.is_entry || instances->is_glob || strchr(name, '.'))
		return;
	origin = die__origin(&srcloc.function);
	if (dwarf_hasattr(&origin, DW_AT_inline) && dwarf_diename(&origin))
		g_array_append_val(instances->aliased, origin);
}

static void add_bare_symbol(struct instances *instances, const struct symbol *symbol)
{
	const int length = (int)strcspn(symbol->name, ".");
	const struct srcloc srcloc = { symbol->address,
				       .name = arena__printf(instances->resolver->arena, "%.*s",
							     length, symbol->name),
				       .is_entry = true };

	if (!strstr(symbol->name, ".cold") &&
	    g_hash_table_add(instances->seen, address_key(symbol->address)))
		g_array_append_val(symbol__is_part(symbol->name) ? instances->parts
								 : instances->query->srclocs,
				   srcloc);
}

static void instances__add_symbol(struct instances *instances, const struct symbol *symbol)
{
	const char *glob = instances->query->point->name;
	const bool is_old_version = *symbol->version && !g_str_has_prefix(symbol->version, "@@");

	if (instances->query->symbols_suffice) {
		add_bare_symbol(instances, symbol);
		return;
	}
	if (symbol__is_part(symbol->name) && (instances->is_glob || !strstr(glob, ".")))
		return;
	if (symbol->kind == SYMBOL_IFUNC) {
		g_array_append_val(instances->resolvers, *symbol);
		return;
	}
	if (is_old_version || is_deleting_destructor(symbol->name))
		g_array_append_val(instances->forwarders, symbol->address);
	add_address(instances, symbol->address, symbol->name);
}

static void remove_srclocs(GArray *srclocs, bool (*is_unwanted)(const struct srcloc *, void *),
			   void *context)
{
	guint kept = 0;

	array_for_each (const struct srcloc, srcloc, srclocs)
		if (!is_unwanted(srcloc, context))
			g_array_index(srclocs, struct srcloc, kept++) = *srcloc;
	g_array_set_size(srclocs, kept);
}

static bool is_entry_at(const struct srcloc *srcloc, void *address)
{
	return !srcloc->is_inlined && srcloc->address == *(const uint64_t *)address;
}

/* Whether a glob has matched the code at @address by a name of its own, and not by an IFUNC's. */
static bool is_matched_directly(const struct instances *instances, uint64_t address)
{
	array_for_each (const struct srcloc, srcloc, instances->query->srclocs)
		if (is_entry_at(srcloc, &address) && !srcloc->is_ifunc_target)
			return true;
	return false;
}

/*
 * IFUNCs that pick the same code each get it, but for a tree, where one would seem to call another.
 */
static void add_implementation(struct instances *instances, uint64_t address, const char *name)
{
	GArray *srclocs = instances->query->srclocs;
	const guint first = srclocs->len;

	array_for_each (struct srcloc, srcloc, srclocs) {
		if (is_entry_at(srcloc, &address) && !strcmp(srcloc->name, name)) {
			srcloc->is_ifunc_target = true;
			return;
		}
	}
	if (!instances->resolver->options->add_result)
		g_hash_table_remove(instances->seen, address_key(address));
	add_address(instances, address, name);
	if (srclocs->len > first)
		g_array_index(srclocs, struct srcloc, first).is_ifunc_target = true;
}

static struct error *add_implementations(struct instances *instances, const struct symbol *ifunc)
{
	g_autoptr(GArray) addresses = array__new(uint64_t);
	uint64_t address = ifunc->address;
	bool is_covered = true;

	remove_srclocs(instances->query->srclocs, is_entry_at, &address);
	ifunc__list_implementations(instances->resolver, ifunc, addresses);
	array_for_each (const uint64_t, implementation, addresses)
		is_covered &= is_matched_directly(instances, *implementation);
	/* An alias of an IFUNC that came before has the same resolver. */
	for (const struct symbol *other = (void *)instances->resolvers->data; other < ifunc;
	     other++)
		is_covered |= other->address == ifunc->address;
	for (guint i = 0; i < addresses->len && !is_covered; i++)
		add_implementation(instances, g_array_index(addresses, uint64_t, i), ifunc->name);
	if (addresses->len || instances->is_glob)
		return NULL;
	return error__new(
		ERROR_NO_POINT,
		"%s is an IFUNC, and the function that it picks is not in %s, or cannot be told from its code.\n"
		"Probe the implementation by its own name; -F lists the functions.",
		ifunc->name, instances->resolver->identity->name);
}

/* Whether every call that begins at @forwarder goes on to begin at another of @srclocs. */
static bool leads_to_another(struct resolver *resolver, const struct srcloc *forwarder,
			     const GArray *srclocs)
{
	const struct body *body = body__of(resolver, forwarder);

	array_for_each (const struct srcloc, other, srclocs) {
		if (other == forwarder || strcmp(other->name, forwarder->name) != 0)
			continue;
		if (other->is_inlined && die__same(&other->subprogram, &forwarder->subprogram))
			return true;
		array_for_each (const struct instruction, instruction, body->instructions)
			if (!other->is_inlined && instruction->destination == other->address)
				return true;
	}
	return false;
}

static void drop_forwarder(struct instances *instances, uint64_t address)
{
	GArray *srclocs = instances->query->srclocs;

	array_for_each (const struct srcloc, srcloc, srclocs) {
		if (!is_entry_at(srcloc, &address))
			continue;
		if (leads_to_another(instances->resolver, srcloc, srclocs))
			remove_srclocs(srclocs, is_entry_at, &address);
		return;
	}
}

static bool is_inlined_and_unlisted(const struct srcloc *srcloc, void *names)
{
	return srcloc->is_inlined && !g_hash_table_contains(names, srcloc->name);
}

static void add_out_of_line_names(const GArray *srclocs, GHashTable *names)
{
	array_for_each (const struct srcloc, srcloc, srclocs)
		if (!srcloc->is_inlined)
			g_hash_table_add(names, (void *)srcloc->name);
}

/* Where inlined instances will not serve, a split-off part may be all that a function has. */
static void let_parts_stand_in(struct instances *instances)
{
	g_autoptr(GHashTable) whole = g_hash_table_new(g_str_hash, g_str_equal);

	add_out_of_line_names(instances->query->srclocs, whole);
	array_for_each (const struct srcloc, part, instances->parts)
		if (!part->is_inlined && !g_hash_table_contains(whole, part->name))
			g_array_append_val(instances->query->srclocs, *part);
}

static void drop_unwanted_inlines(struct instances *instances)
{
	const struct resolve_options *options = instances->resolver->options;
	g_autoptr(GHashTable) with_symbol = g_hash_table_new(g_str_hash, g_str_equal);

	if (options->inlines == INLINES_ALL ||
	    (options->inlines == INLINES_DEFAULT && !(options->live && instances->is_glob)))
		return;
	if (options->inlines != INLINES_NONE) {
		add_out_of_line_names(instances->query->srclocs, with_symbol);
		add_out_of_line_names(instances->parts, with_symbol);
	}
	remove_srclocs(instances->query->srclocs, is_inlined_and_unlisted, with_symbol);
}

static bool begins_same_call(struct srcloc *srcloc, struct srcloc *continuation)
{
	return srcloc->is_inlined && srcloc->function.cu == continuation->function.cu &&
	       !strcmp(srcloc->name, continuation->name) &&
	       die__number(&srcloc->function, DW_AT_call_line) ==
		       die__number(&continuation->function, DW_AT_call_line) &&
	       die__number(&srcloc->function, DW_AT_call_column) ==
		       die__number(&continuation->function, DW_AT_call_column) &&
	       dwarf_hasattr(&srcloc->function, DW_AT_entry_pc);
}

/* A split can cut through an inlined call, whose second half then looks like another instance. */
static void settle_continuation(struct instances *instances, struct srcloc *continuation)
{
	GArray *srclocs = instances->query->srclocs;
	guint i = srclocs->len;

	while (i && !begins_same_call(&g_array_index(srclocs, struct srcloc, i - 1), continuation))
		i--;
	g_array_append_val(i ? instances->parts : srclocs, *continuation);
}

/* Settles the query's srclocs. */
static struct error *instances__finish(struct instances *instances)
{
	const struct resolve_options *options = instances->resolver->options;
	struct function_query *query = instances->query;
	guint found;

	array_for_each (struct srcloc, continuation, instances->continuations)
		settle_continuation(instances, continuation);
	array_for_each (const struct symbol, ifunc, instances->resolvers)
		TRY(add_implementations(instances, ifunc));
	if (!query->wants_parts)
		array_for_each (const uint64_t, address, instances->forwarders)
			drop_forwarder(instances, *address);
	if (query->wants_parts || !query->srclocs->len)
		g_array_append_vals(query->srclocs, instances->parts->data, instances->parts->len);
	else if (query->point->is_return || options->pair_calls || options->inlines == INLINES_NONE)
		let_parts_stand_in(instances);
	found = query->srclocs->len;
	drop_unwanted_inlines(instances);
	srclocs__sort(query->srclocs);
	array_for_each (struct srcloc, srcloc, query->srclocs)
		srcloc->stands_for_call = true;
	if (!found || query->srclocs->len || query->may_be_elsewhere)
		return NULL;
	return error__hint(resolver__no_point(instances->resolver, query->point),
			   "It matches only inlined copies: add --inlines to probe those.");
}

/* How what a pattern matches has to be checked before a query gets it. */
enum purpose {
	FOR_NAME,
	FOR_QUALIFIED_NAME,
	FOR_CLONES, /* NAME.isra.0 and the like */
	FOR_ALIAS, /* the inlined instances of the function that the name is an alias of */
};

struct name_request {
	struct instances *instances;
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

static void pass__add(struct pass *pass, const char *pattern, struct name_request request)
{
	const uint32_t index = name_set__add(pass->names, pattern);

	if (index == pass->requests->len)
		g_ptr_array_add(pass->requests, arena__array(pass->arena, struct name_request));
	g_array_append_val(pass->requests->pdata[index], request);
}

static bool wants_function(struct resolver *resolver, const struct name_request *request,
			   struct function_match *match)
{
	struct symbol symbol;
	uint64_t entry;

	if (request->purpose == FOR_ALIAS)
		return die__origin(&match->die).addr == request->origin.addr;
	if (request->purpose == FOR_NAME || name__matches_function(request->glob, &match->die))
		return true;
	/* gcc gives a static function no linkage name, but its symbol has the parameters. */
	return die__same(&match->die, &match->subprogram) && die__entry(&match->die, &entry) &&
	       target__symbol_at(resolver->target, entry, &symbol) &&
	       name__matches_symbol(request->glob, symbol.name);
}

static struct error *search_dwarf(struct resolver *resolver, const struct pass *pass,
				  Dwarf_Die *only_unit)
{
	g_autoptr(GArray) matches = array__new(struct function_match);
	struct error *err = pass->requests->len ? target__need_dwarf(resolver->target) : NULL;

	if (!pass->requests->len || error__dismiss(&err, ERROR_NO_DEBUG))
		return NULL;
	TRY(err ?: target__match_functions(resolver->target, pass->names, only_unit, matches));
	array_for_each (struct function_match, match, matches) {
		const GArray *requests = pass->requests->pdata[match->pattern];

		array_for_each (const struct name_request, request, requests)
			if (wants_function(resolver, request, match))
				instances__add_function(request->instances, match,
							request->purpose == FOR_ALIAS);
	}
	return NULL;
}

static bool wants_symbol(const struct name_request *request, const struct symbol *symbol)
{
	if (symbol->kind == SYMBOL_DATA)
		return false;
	if (request->purpose == FOR_QUALIFIED_NAME)
		return name__matches_symbol(request->glob, symbol->name);
	return request->purpose == FOR_NAME || symbol__is_clone(symbol->name) ||
	       (request->instances->query->symbols_suffice && strstr(symbol->name, ".part."));
}

static struct error *search_symbols(struct resolver *resolver, const struct pass *pass)
{
	g_autoptr(GArray) matches = array__new(struct symbol_match);

	if (pass->requests->len)
		TRY(target__match_code_symbols(resolver->target, pass->names, matches));
	array_for_each (const struct symbol_match, match, matches) {
		const GArray *requests = pass->requests->pdata[match->pattern];

		array_for_each (const struct name_request, request, requests)
			if (wants_symbol(request, &match->symbol))
				instances__add_symbol(request->instances, &match->symbol);
	}
	return NULL;
}

static void request_qualified(struct instances *instances, const char *name, struct pass *functions,
			      struct pass *symbols)
{
	const struct name_request request = { instances, name, FOR_QUALIFIED_NAME };
	g_autofree char *word = name__last_word(name);
	g_autofree char *mangled = name__mangled_glob(word);

	if (functions)
		pass__add(functions, word, request);
	pass__add(symbols, mangled, request);
}

static void request_clones(struct instances *instances, struct pass *symbols)
{
	const char *name = instances->query->point->name;
	g_autofree char *clones = g_strconcat(name, ".*", NULL);

	pass__add(symbols, clones, (struct name_request){ instances, name, FOR_CLONES });
}

static void request_by_name(struct instances *instances, struct pass *functions,
			    struct pass *symbols)
{
	const char *name = instances->query->point->name;
	const struct name_request request = { instances, name, FOR_NAME };

	if (!instances->resolver->in_kernel && name__is_qualified(name)) {
		request_qualified(instances, name, functions, symbols);
		return;
	}
	pass__add(symbols, name, request);
	if (instances->query->symbols_suffice)
		request_clones(instances, symbols);
	else if (!strchr(name, '@'))
		pass__add(functions, name, request);
}

/* The slower searches, for the few names that the first pass leaves open. */
static void request_the_rest(struct instances *instances, struct pass *functions,
			     struct pass *symbols)
{
	const char *name = instances->query->point->name;

	array_for_each (Dwarf_Die, origin, instances->aliased) {
		g_autofree char *real_name = glob__escape(dwarf_diename(origin));

		pass__add(functions, real_name,
			  (struct name_request){ instances, name, FOR_ALIAS, *origin });
	}
	if (instances->has_dwarf || instances->query->symbols_suffice || name__is_qualified(name))
		return;
	request_clones(instances, symbols);
	if (!instances->resolver->in_kernel && !instances->query->srclocs->len)
		request_qualified(instances, name, NULL, symbols);
}

static struct error *search(struct resolver *resolver, GPtrArray *all, Dwarf_Die *only_unit,
			    void (*request)(struct instances *, struct pass *, struct pass *))
{
	autofree(arena) arena = arena__new();
	autofree(name_set) function_names = name_set__new();
	autofree(name_set) symbol_names = name_set__new();
	struct pass functions = { arena, function_names, arena__ptr_array(arena) };
	struct pass symbols = { arena, symbol_names, arena__ptr_array(arena) };

	ptr_array_for_each (struct instances, instances, all)
		request(instances, &functions, &symbols);
	TRY(search_dwarf(resolver, &functions, only_unit));
	return search_symbols(resolver, &symbols);
}

static bool lacks_answer(const GArray *queries)
{
	array_for_each (const struct function_query, query, queries)
		if (!query->srclocs->len)
			return true;
	return false;
}

struct error *functions__find(struct resolver *resolver, GArray *queries, Dwarf_Die *only_unit)
{
	autofree(arena) arena = arena__new();
	GPtrArray *all = arena__ptr_array(arena);

	array_for_each (struct function_query, query, queries)
		g_ptr_array_add(all, instances__new(arena, resolver, query));
	do {
		TRY(search(resolver, all, only_unit, request_by_name));
		TRY(search(resolver, all, only_unit, request_the_rest));
	} while (lacks_answer(queries) && target__read_all_symbols(resolver->target));
	ptr_array_for_each (struct instances, instances, all)
		TRY(instances__finish(instances));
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
