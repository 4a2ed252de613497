/* The function's own unit is searched first, and all others only if a symbol promises success. */
#include "util/resolve/value/globals.h"

#include <string.h>

/* Calls @visit on the entries of a unit, its namespaces and its imports, until one says true. */
static bool walk(Dwarf_Die *scope, int depth, bool enters_classes,
		 bool (*visit)(Dwarf_Die *, void *), void *context)
{
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);
		Dwarf_Die inner = *child;

		if (visit(child, context))
			return true;
		if (depth &&
		    (tag == DW_TAG_namespace || (enters_classes && die__is_struct(child)) ||
		     (tag == DW_TAG_imported_unit &&
		      die__reference(child, DW_AT_import, &inner))) &&
		    walk(&inner, depth - 1, enters_classes, visit, context))
			return true;
	}
	return false;
}

enum {
	WALK_DEPTH = 12
};

static bool collect_variable(Dwarf_Die *die, void *variables)
{
	if (dwarf_tag(die) == DW_TAG_variable && dwarf_diename(die))
		g_array_append_val(variables, *die);
	return false;
}

void globals__list(Dwarf_Die *die, GArray *variables)
{
	Dwarf_Die origin = die__origin(die), unit;

	if (dwarf_diecu(die, &unit, NULL, NULL))
		walk(&unit, WALK_DEPTH, false, collect_variable, variables);
	/* After link-time optimisation, the source file's own unit has what the function saw. */
	if (origin.cu != die->cu && dwarf_diecu(&origin, &unit, NULL, NULL))
		walk(&unit, WALK_DEPTH, false, collect_variable, variables);
}

struct global_search {
	const char *name;
	const char *qualified_name; /* of a type; NULL for a variable */
	bool is_ambiguous;
	Dwarf_Die found;
	Dwarf_Die declaration; /* all there is of a variable from assembler or a linker script */
};

static bool is_defined_variable(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_location) ||
	       dwarf_hasattr_integrate(die, DW_AT_const_value);
}

static bool check_entry(Dwarf_Die *die, void *context)
{
	struct global_search *search = context;
	const bool is_type = search->qualified_name;
	g_autofree char *qualified_name = NULL;

	if ((is_type ? !die__is_struct(die) : dwarf_tag(die) != DW_TAG_variable) ||
	    g_strcmp0(dwarf_diename(die), search->name))
		return false;
	if (is_type) {
		qualified_name = die__qualified_name(die);
		if (dwarf_hasattr(die, DW_AT_declaration) ||
		    strcmp(qualified_name, search->qualified_name) != 0)
			return false;
	} else if (!is_defined_variable(die)) {
		if (die__flag(die, DW_AT_external))
			search->declaration = *die;
		return false;
	}
	/* C lets each file give the name to a struct of its own. */
	search->is_ambiguous =
		search->found.addr &&
		(die__number(die, DW_AT_byte_size) !=
			 die__number(&search->found, DW_AT_byte_size) ||
		 die__number(die, DW_AT_decl_line) != die__number(&search->found, DW_AT_decl_line));
	search->found = search->is_ambiguous ? (Dwarf_Die){ 0 } : *die;
	return !is_type || search->is_ambiguous || die__language(die) == LANGUAGE_CXX;
}

static bool check_unit(Dwarf_Die *unit, void *search)
{
	return walk(unit, WALK_DEPTH, false, check_entry, search);
}

static bool search_all_units(struct resolver *resolver, struct global_search *search)
{
	char *key = arena__printf(resolver->scratch, "%s%s", search->qualified_name ? "type " : "",
				  search->qualified_name ?: search->name);
	const Dwarf_Die *known = g_hash_table_lookup(resolver->definitions, key);

	if (known)
		search->found = *known;
	else if (!target__search_units(resolver->target, search->name, check_unit, search) &&
		 !search->found.addr)
		search->found = search->declaration;
	g_hash_table_replace(resolver->definitions, key,
			     arena__copy(resolver->scratch, &search->found, sizeof(search->found)));
	return search->found.addr;
}

/* Higher for a variable that @function would see first, and for a definition over a declaration. */
static size_t rank(Dwarf_Die *variable, Dwarf_Die *function)
{
	g_autofree char *scope = die__qualified_name(variable);
	g_autofree char *user = die__qualified_name(function);
	const size_t length = strlen(scope) - strlen(dwarf_diename(variable));
	const bool encloses = !strncmp(scope, user, length);
	const bool same_source = die__origin(variable).cu == die__origin(function).cu;

	return (encloses ? length + 1 : 0) * 4 + same_source * 2 + is_defined_variable(variable) +
	       1;
}

/* @name may have the innermost of the variable's scopes before it. */
static bool is_called(Dwarf_Die *variable, const char *name)
{
	const char *scope_end = g_strrstr(name, "::");
	g_autofree char *qualified = NULL, *whole = NULL, *tail = NULL;

	if (strcmp(dwarf_diename(variable), scope_end ? scope_end + 2 : name) != 0)
		return false;
	if (!scope_end)
		return true;
	qualified = die__qualified_name(variable);
	whole = g_strconcat("::", qualified, NULL);
	tail = g_strconcat("::", name, NULL);
	return g_str_has_suffix(whole, tail);
}

bool globals__find_constant(Dwarf_Die *class, const char *name, Dwarf_Die *ret)
{
	die_for_each_child (child, class) {
		if (dwarf_hasattr(child, DW_AT_const_value) &&
		    dwarf_hasattr(child, DW_AT_declaration) && dwarf_diename(child) &&
		    is_called(child, name)) {
			*ret = *child;
			return true;
		}
	}
	return false;
}

static bool check_class(Dwarf_Die *die, void *context)
{
	struct global_search *search = context;

	return die__is_struct(die) && globals__find_constant(die, search->name, &search->found);
}

bool globals__find_in_unit(Dwarf_Die *function, const char *name, Dwarf_Die *ret)
{
	g_autoptr(GArray) variables = array__new(Dwarf_Die);
	size_t best = 0;

	globals__list(function, variables);
	array_for_each (Dwarf_Die, variable, variables) {
		if (!is_called(variable, name) || rank(variable, function) <= best)
			continue;
		best = rank(variable, function);
		*ret = *variable;
	}
	return best;
}

bool globals__find_variable(struct resolver *resolver, Dwarf_Die *function, const char *name,
			    Dwarf_Die *ret)
{
	g_autoptr(GArray) symbols = NULL;
	struct global_search search = { .name = name };
	struct tls_access access;
	Dwarf_Die unit;
	bool is_data;

	if (globals__find_in_unit(function, name, ret))
		return true;
	if (strstr(name, "::") && dwarf_diecu(function, &unit, NULL, NULL) &&
	    walk(&unit, WALK_DEPTH, true, check_class, &search)) {
		*ret = search.found;
		return true;
	}
	/* Reading every unit is slow, so the symbol table says first whether it can succeed. */
	symbols = resolver__symbols_named(resolver, name);
	is_data = symbols->len == 1 ? g_array_index(symbols, struct symbol_match, 0).symbol.kind ==
					      SYMBOL_DATA
				    : !symbols->len && !resolver->in_kernel &&
					      target__tls_symbol(resolver->target, name, &access);
	if (!is_data || !search_all_units(resolver, &search))
		return false;
	*ret = search.found;
	return true;
}

bool globals__find_definition(struct resolver *resolver, Dwarf_Die *declaration, Dwarf_Die *ret)
{
	g_autofree char *qualified_name = die__qualified_name(declaration);
	struct global_search search = { dwarf_diename(declaration), qualified_name };

	if (!search.name || !search_all_units(resolver, &search))
		return false;
	*ret = search.found;
	return true;
}

struct type_search {
	enum name_space space;
	const char *name;
	Dwarf_Die found;
	uint64_t signature; /* what its namesakes must have too */
	bool is_ambiguous;
};

static bool has_name(Dwarf_Die *die, const char *name)
{
	return dwarf_diename(die) && is_called(die, name);
}

/* An enumerator's name may be qualified with its enum's, or only with the scopes around that. */
static bool find_enumerator(Dwarf_Die *type, const char *name, uint64_t *value)
{
	const char *scope_end = g_strrstr(name, "::");
	Dwarf_Die owner;

	die_for_each_child (child, type) {
		g_autofree char *scope = NULL;

		if (g_strcmp0(dwarf_diename(child), scope_end ? scope_end + 2 : name))
			continue;
		*value = die__number(child, DW_AT_const_value);
		scope = scope_end ? g_strndup(name, (size_t)(scope_end - name)) : NULL;
		return is_called(child, name) ||
		       (scope && die__class(type, &owner) && has_name(&owner, scope));
	}
	return false;
}

static bool check_type(Dwarf_Die *die, void *context)
{
	struct type_search *search = context;
	const int tag = dwarf_tag(die);
	const bool is_enum = tag == DW_TAG_enumeration_type;
	uint64_t signature;

	if (search->space == NAMES_OF_ENUMERATORS) {
		if (!is_enum || !find_enumerator(die, search->name, &signature))
			return false;
	} else if ((search->space == NAMES_OF_TAGS
			    ? is_enum || die__is_struct(die)
			    : tag == DW_TAG_typedef || tag == DW_TAG_base_type) &&
		   has_name(die, search->name) && !dwarf_hasattr(die, DW_AT_declaration)) {
		signature = die__number(die, DW_AT_decl_line) << 32 |
			    (tag == DW_TAG_typedef ? 0 : die__number(die, DW_AT_byte_size));
	} else {
		return false;
	}
	search->is_ambiguous = search->found.addr && signature != search->signature;
	search->found = *die;
	search->signature = signature;
	return search->is_ambiguous;
}

static bool check_types(Dwarf_Die *scope, void *search)
{
	return walk(scope, WALK_DEPTH, true, check_type, search);
}

bool globals__find_near(Dwarf_Die *function, enum name_space space, const char *name,
			Dwarf_Die *ret)
{
	struct type_search search = { space, name };
	Dwarf_Die origin = die__origin(function), unit;

	check_types(&origin, &search);
	if (!search.found.addr && dwarf_diecu(&origin, &unit, NULL, NULL))
		check_types(&unit, &search);
	*ret = search.found;
	return search.found.addr && !search.is_ambiguous;
}

bool globals__find_far(struct resolver *resolver, enum name_space space, const char *name,
		       Dwarf_Die *ret)
{
	char *key = arena__printf(resolver->scratch, "dwarf %d %s", space, name);
	struct type_search *search = g_hash_table_lookup(resolver->definitions, key);
	const char *scope_end = g_strrstr(name, "::");

	if (!search) {
		search = arena__struct(resolver->scratch, type_search, space, name);
		target__search_units(resolver->target, scope_end ? scope_end + 2 : name,
				     check_types, search);
		g_hash_table_insert(resolver->definitions, key, search);
	}
	*ret = search->found;
	return search->found.addr && !search->is_ambiguous;
}
