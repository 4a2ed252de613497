#include "util/resolve/value/scope.h"

#include <string.h>

#include "util/resolve/dwarf/rows.h"
#include "util/resolve/value/globals.h"

const struct variable *scope__find(const GArray *variables, const char *name)
{
	array_for_each (const struct variable, variable, variables)
		if (!strcmp(variable->name, name))
			return variable;
	return NULL;
}

/* Whether an instruction of @block belongs to the place's line or a later one of its file. */
static bool reaches_line(Dwarf_Die *block, const struct place *place)
{
	Dwarf_Die function = place->function;
	const char *file = die__file(&function, DW_AT_decl_file);
	const struct rows rows = rows__of(block);
	Dwarf_Addr base, start, end;
	struct row row;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(block, at, &base, &start, &end)) > 0;)
		for (size_t i = rows__find(&rows, start), last = rows__find(&rows, end); i < last;
		     i++)
			if (rows__line(&rows, i) >= place->line &&
			    rows__covering(&rows, rows__get(&rows, i).address, &row) &&
			    row.line >= place->line && source_path__same(row.file, file))
				return true;
	return false;
}

static bool starts_by_line(Dwarf_Die *block, unsigned int line)
{
	die_for_each_child (child, block)
		if (dwarf_tag(child) == DW_TAG_variable)
			return die__number(child, DW_AT_decl_line) <= line;
	return true;
}

/*
 * The optimiser mixes the instructions of neighbouring blocks, so a statement may start at an
 * address that its own block does not cover. The source lines decide then.
 */
static bool is_open(Dwarf_Die *block, const struct place *place)
{
	uint64_t entry;

	if (!die__entry(block, &entry) || dwarf_haspc(block, place->address) > 0)
		return true;
	return place->line && starts_by_line(block, place->line) && reaches_line(block, place);
}

/* clang gives all parameters of a template's pack one name, and none of them hides another. */
static bool are_in_one_pack(const struct place *place, struct variable *a, struct variable b)
{
	Dwarf_Die function = place->function;

	return a->is_parameter && b.is_parameter &&
	       die__origin(&a->die).addr != die__origin(&b.die).addr &&
	       die__is_from_clang(&function);
}

static struct variable *find_namesake(const struct place *place, GArray *variables,
				      const struct variable *variable)
{
	array_for_each (struct variable, other, variables)
		if (!strcmp(other->name, variable->name) &&
		    !are_in_one_pack(place, other, *variable))
			return other;
	return NULL;
}

static void add(const struct place *place, Dwarf_Die *die, GArray *variables)
{
	const int tag = dwarf_tag(die);
	const char *name = dwarf_diename(die);
	const bool is_boxed = name && *name == '&';
	const struct variable variable = {
		is_boxed ? name + 1 : name,
		/* Go lists a function's results among its parameters. */
		tag == DW_TAG_formal_parameter && !die__flag(die, DW_AT_variable_parameter),
		.is_global = tag == DW_TAG_variable && die__flag(die, DW_AT_external),
		.is_boxed = is_boxed,
		.die = *die,
	};
	const Dwarf_Die origin = die__origin(die);
	struct variable *namesake;

	if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !variable.name ||
	    (die__flag(die, DW_AT_declaration) && !variable.is_global))
		return;
	namesake = find_namesake(place, variables, &variable);
	if (!namesake)
		g_array_append_val(variables, variable);
	else if (die__same(&namesake->die, &origin) || !place->line ||
		 die__number(die, DW_AT_decl_line) <= place->line)
		*namesake = variable;
}

static void list_scope(const struct place *place, Dwarf_Die *scope, int depth, GArray *variables)
{
	Dwarf_Die origin = die__origin(scope);

	/*
	 * A copy of a function may list its variables in any order, and lacks the static ones and
	 * some that are optimised out. They must still hide globals of the same name.
	 */
	if (!die__same(&origin, scope))
		die_for_each_child (child, &origin)
			add(place, child, variables);
	die_for_each_child (child, scope)
		add(place, child, variables);
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);

		if (depth &&
		    (tag == DW_TAG_GNU_formal_parameter_pack ||
		     (tag == DW_TAG_lexical_block && !place->is_entry && is_open(child, place))))
			list_scope(place, child, depth - 1, variables);
	}
}

/* The optimiser scatters a callee's instructions, so an offset often lands on one by chance. */
static void list_callers(const struct place *place, GArray *variables)
{
	Dwarf_Die caller = place->host, function = place->function;

	while (!die__same(&caller, &function)) {
		list_scope(place, &caller, DIE_DEPTH_LIMIT, variables);
		array_for_each (struct variable, variable, variables)
			variable->is_parameter = false;
		if (!die__inlined_at(&caller, place->address, &caller))
			break;
	}
}

/* BTF describes a function as it is declared, which is right only at the entry of the original. */
static bool find_in_btf(struct resolver *resolver, const struct place *place, struct ctype *ret)
{
	g_autoptr(GArray) namesakes = NULL;
	struct symbol symbol;

	if (!resolver->in_kernel || !place->is_entry ||
	    !target__symbol_at(resolver->target, place->address, &symbol) ||
	    strchr(symbol.name, '.') ||
	    (!ctype__find_in_btf(resolver, CTYPE_FUNCTION, place->name, ret) &&
	     !ctype__find_in_btf(resolver, CTYPE_FUNCTION, symbol.name, ret)))
		return false;
	/* Of functions that share a name, it describes one, and does not say which. */
	namesakes = resolver__symbols_named(resolver, symbol.name);
	return namesakes->len == 1;
}

bool scope__function_type(struct resolver *resolver, const struct place *place, struct ctype *ret)
{
	Dwarf_Die function = place->function;

	if (!place->has_dwarf)
		return find_in_btf(resolver, place, ret);
	*ret = ctype__from_die(&function);
	/* An assembler knows no types. */
	return ret->kind == CTYPE_FUNCTION && !g_str_has_prefix(die__producer(&function), "GNU AS");
}

static void list_parameters(const struct ctype *function, GArray *variables)
{
	g_autoptr(GArray) parameters = ctype__fields(function);

	for (guint i = 0; i < parameters->len; i++) {
		const struct variable variable = { g_array_index(parameters, struct field, i).name,
						   true, .function = *function, .index = i };

		if (variable.name)
			g_array_append_val(variables, variable);
	}
}

struct error *scope__list(struct resolver *resolver, const struct place *place, GArray *variables)
{
	Dwarf_Die function = place->function;
	const struct btf *btf;
	struct error *err;
	struct ctype type;

	if (place->has_dwarf) {
		if (place->sees_callers)
			list_callers(place, variables);
		list_scope(place, &function, DIE_DEPTH_LIMIT, variables);
		return NULL;
	}
	if (find_in_btf(resolver, place, &type)) {
		list_parameters(&type, variables);
		return NULL;
	}
	err = target__btf(resolver->target, &btf);
	error__dismiss(&err, ERROR_ABSENT);
	TRY(err ?: target__need_dwarf(resolver->target));
	return error__new(
		ERROR_NOT_FOUND,
		"The debug information does not describe %s, so its variables have no names.\n"
		"Name registers instead, such as %%%s.",
		resolver__name_address(resolver, place->address),
		resolver->arch->registers[resolver->arch->arguments.numbers[0]].name);
}

void scope__list_globals(const struct place *place, GArray *variables)
{
	g_autoptr(GArray) globals = array__new(Dwarf_Die);
	Dwarf_Die function = place->function;

	if (place->has_dwarf)
		globals__list(&function, globals);
	/* A definition comes after its declarations. */
	for (guint i = globals->len; i--;) {
		Dwarf_Die *die = &g_array_index(globals, Dwarf_Die, i);
		const struct variable global = { dwarf_diename(die), .is_global = true,
						 .die = *die };

		if (!scope__find(variables, global.name))
			g_array_append_val(variables, global);
	}
}
