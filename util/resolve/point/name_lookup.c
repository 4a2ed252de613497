#include "util/resolve/point/name_lookup.h"

#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/names.h"

enum {
	DEEPEST = 16 /* of scopes, base classes and types */
};

static bool is_variable(Dwarf_Die *die)
{
	const int tag = dwarf_tag(die);

	return tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_member;
}

static bool is_function(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_subprogram;
}

struct function_lister {
	GHashTable *wanted, *names, *functions;
	struct arena *arena;
};

static void add_function(const struct function_lister *lister, Dwarf_Die *function)
{
	const char *name = dwarf_diename(function) ?: "";
	g_autofree char *word = g_strndup(name, strcspn(name, "<"));
	GArray *namesakes = g_hash_table_lookup(lister->functions, word);

	g_hash_table_add(lister->names, (void *)name);
	if (!g_hash_table_contains(lister->wanted, word))
		return;
	if (!namesakes) {
		namesakes = arena__array(lister->arena, Dwarf_Die);
		g_hash_table_insert(lister->functions, arena__strdup(lister->arena, word),
				    namesakes);
	}
	g_array_append_val(namesakes, *function);
}

static void list_functions(const struct function_lister *lister, Dwarf_Die *scope, int depth)
{
	die_for_each_child (child, scope)
		if (depth && (dwarf_tag(child) == DW_TAG_namespace || die__is_struct(child)))
			list_functions(lister, child, depth - 1);
		else if (is_function(child) && dwarf_hasattr(child, DW_AT_name) &&
			 !dwarf_hasattr(child, DW_AT_specification))
			add_function(lister, child);
}

void unit__list_functions(Dwarf_Die *unit, GHashTable *wanted, struct arena *arena,
			  GHashTable *names, GHashTable *functions)
{
	list_functions(&(struct function_lister){ wanted, names, functions, arena }, unit, DEEPEST);
}

static bool is_called(Dwarf_Die *die, const char *name)
{
	const char *own = dwarf_diename(die) ?: "";
	const size_t length = strcspn(own, "<");

	return length == strcspn(name, "<") && !strncmp(own, name, length);
}

/* Follows @die's type through pointers, references and typedefs. */
static bool find_class(Dwarf_Die die, Dwarf_Die *ret)
{
	for (int depth = 0; depth < DEEPEST && die__reference(&die, DW_AT_type, &die); depth++) {
		*ret = die;
		if (die__is_struct(&die))
			return true;
	}
	return false;
}

/* Appends what is called @name in @scope and its blocks, or else in its base classes. */
static void list_named(Dwarf_Die *scope, bool (*is_kind)(Dwarf_Die *), const char *name, int depth,
		       GArray *found)
{
	Dwarf_Die base;

	die_for_each_child (child, scope)
		if (is_kind(child) && is_called(child, name))
			g_array_append_val(found, *child);
		else if (depth && dwarf_tag(child) == DW_TAG_lexical_block)
			list_named(child, is_kind, name, depth - 1, found);
	die_for_each_child (child, scope)
		if (!found->len && depth && dwarf_tag(child) == DW_TAG_inheritance &&
		    find_class(*child, &base))
			list_named(&base, is_kind, name, depth - 1, found);
}

/* The arrow of a class, as of a smart pointer or an iterator, leads to another. */
static bool find_class_of_object(const struct written_call *call, Dwarf_Die *caller, Dwarf_Die *ret)
{
	g_autoptr(GArray) found = array__new(Dwarf_Die);
	Dwarf_Die origin = die__origin(caller), type;

	list_named(&origin, is_variable, call->object, DEEPEST, found);
	if (!found->len && die__class(caller, ret))
		list_named(ret, is_variable, call->object, DEEPEST, found);
	if (found->len != 1 || !find_class(g_array_index(found, Dwarf_Die, 0), ret))
		return false;
	if (call->form == CALL_DOT ||
	    (die__reference(&g_array_index(found, Dwarf_Die, 0), DW_AT_type, &type) &&
	     !dwarf_peel_type(&type, &type) && dwarf_tag(&type) == DW_TAG_pointer_type))
		return true;
	list_named(ret, is_function, "operator->", DEEPEST, g_array_set_size(found, 0));
	return found->len && find_class(g_array_index(found, Dwarf_Die, 0), ret);
}

struct overloads overloads__of(const GArray *functions, const char *glob)
{
	struct overloads overloads = { 0 };
	Dwarf_Die class;

	array_for_each (Dwarf_Die, function, functions) {
		if (dwarf_hasattr(function, DW_AT_virtuality) ||
		    !name__matches_function(glob, function) ||
		    (die__language(function) == LANGUAGE_CXX && die__class(function, &class) &&
		     is_called(&class, dwarf_diename(function) ?: ""))) {
			overloads.others++;
			continue;
		}
		overloads.matching++;
		overloads.die = *function;
	}
	return overloads;
}

/* For a call whose object has no known class. */
static bool may_mean(const struct written_call *call, Dwarf_Die *function)
{
	Dwarf_Die class;

	if (die__language(function) != LANGUAGE_CXX || !die__class(function, &class))
		return call->form == CALL_PLAIN || call->form == CALL_SCOPED;
	return call->form != CALL_SCOPED || !call->object || is_called(&class, call->object);
}

struct overloads overloads__at(const GArray *functions, const char *glob,
			       const struct written_call *call, Dwarf_Die *caller)
{
	g_autoptr(GArray) found = array__new(Dwarf_Die);
	Dwarf_Die class;

	if (call->form == CALL_PLAIN ? die__class(caller, &class)
				     : call->form != CALL_SCOPED && call->object &&
					       find_class_of_object(call, caller, &class))
		list_named(&class, is_function, call->name, DEEPEST, found);
	if (found->len)
		return overloads__of(found, glob);
	array_for_each (Dwarf_Die, function, functions)
		if (may_mean(call, function))
			g_array_append_val(found, *function);
	return overloads__of(found, glob);
}
