#include "util/resolve/point/instances.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/ifunc.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/declaration.h"

static bool symbol__is_part(const char *name)
{
	const char *marks = strchr(name, '.');

	return marks && (strstr(marks, ".part.") || g_str_has_suffix(marks, ".cold") ||
			 strstr(marks, ".cold."));
}

/* It runs the plain destructor, and then frees. */
static bool is_deleting_destructor(const char *name)
{
	return name[0] == '_' && g_str_has_suffix(name, "D0Ev");
}

bool symbol__is_clone(const char *name)
{
	static const char *const marks[] = {
		".isra.",   ".constprop.",   ".lto_priv.", ".llvm.",
		".__uniq.", ".specialized.", ".argelim",   ".argprom"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
		if (strstr(name, marks[i]))
			return !symbol__is_part(name);
	return false;
}

struct copies *copies__new(struct resolver *resolver, struct function_query *query)
{
	struct copies *copies = g_new(struct copies, 1);

	*copies = (struct copies){ resolver,
				   query,
				   glob__is_wild(query->point->name),
				   .seen = g_hash_table_new(NULL, NULL),
				   .parts = array__new(struct place),
				   .sequels = array__new(struct place),
				   .resolvers = array__new(struct symbol),
				   .forwarders = array__new(uint64_t),
				   .aliased = array__new(Dwarf_Die) };
	return copies;
}

void copies__free(struct copies *copies)
{
	g_hash_table_unref(copies->seen);
	g_array_unref(copies->parts);
	g_array_unref(copies->sequels);
	g_array_unref(copies->resolvers);
	g_array_unref(copies->forwarders);
	g_array_unref(copies->aliased);
	g_free(copies);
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

void copies__add_function(struct copies *copies, struct function_match *match, bool is_alias)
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

void copies__add_symbol(struct copies *copies, const struct symbol *symbol)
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

struct error *copies__finish(struct copies *copies)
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
