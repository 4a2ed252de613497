/*
 * Which variables a source location can see, and where each is. DWARF's location is checked before
 * it is believed: at an entry it may name a slot that is not stored yet, and then the calling
 * convention says where a parameter is. A location that may be stale counts as none.
 */
#include "util/resolve/value/scope.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/value/contradiction.h"
#include "util/resolve/value/convention.h"
#include "util/resolve/value/globals.h"
#include "util/resolve/value/tls.h"
#include "util/target/go/debug_file.h"

const struct variable *scope__find(const GArray *variables, const char *name)
{
	array_for_each (const struct variable, variable, variables)
		if (!strcmp(variable->name, name))
			return variable;
	return NULL;
}

/* Whether an instruction of @block belongs to the srcloc's line or a later one of its file. */
static bool reaches_line(Dwarf_Die *block, const struct srcloc *srcloc)
{
	Dwarf_Die function = srcloc->function;
	const char *file = die__file(&function, DW_AT_decl_file);
	const struct line_rows rows = line_rows__of(block);
	struct line_row row;

	die_for_each_range (start, end, block)
		for (size_t i = line_rows__find(&rows, start), last = line_rows__find(&rows, end);
		     i < last; i++)
			if (line_rows__line(&rows, i) >= srcloc->line &&
			    line_rows__covering(&rows, line_rows__get(&rows, i).address, &row) &&
			    row.line >= srcloc->line && source_path__same(row.file, file))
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
static bool is_open(Dwarf_Die *block, const struct srcloc *srcloc)
{
	uint64_t entry;

	if (!die__entry(block, &entry) || dwarf_haspc(block, srcloc->address) > 0)
		return true;
	return srcloc->line && starts_by_line(block, srcloc->line) && reaches_line(block, srcloc);
}

/* clang gives all parameters of a template's pack one name, and none of them hides another. */
static bool are_in_one_pack(const struct srcloc *srcloc, struct variable *a, struct variable b)
{
	Dwarf_Die function = srcloc->function;

	return a->is_parameter && b.is_parameter &&
	       die__origin(&a->die).addr != die__origin(&b.die).addr &&
	       die__is_from_clang(&function);
}

static struct variable *find_namesake(const struct srcloc *srcloc, GArray *variables,
				      const struct variable *variable)
{
	array_for_each (struct variable, other, variables)
		if (!strcmp(other->name, variable->name) &&
		    !are_in_one_pack(srcloc, other, *variable))
			return other;
	return NULL;
}

static void add(const struct srcloc *srcloc, Dwarf_Die *die, GArray *variables)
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
	namesake = find_namesake(srcloc, variables, &variable);
	if (!namesake)
		g_array_append_val(variables, variable);
	else if (die__same(&namesake->die, &origin) || !srcloc->line ||
		 die__number(die, DW_AT_decl_line) <= srcloc->line)
		*namesake = variable;
}

static void list_scope(const struct srcloc *srcloc, Dwarf_Die *scope, int depth, GArray *variables)
{
	Dwarf_Die origin = die__origin(scope);

	/*
	 * An instance of a function may list its variables in any order, and lacks the static ones
	 * and some that are optimised out. They must still hide globals of the same name.
	 */
	if (!die__same(&origin, scope))
		die_for_each_child (child, &origin)
			add(srcloc, child, variables);
	die_for_each_child (child, scope)
		add(srcloc, child, variables);
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);

		if (depth &&
		    (tag == DW_TAG_GNU_formal_parameter_pack ||
		     (tag == DW_TAG_lexical_block && !srcloc->is_entry && is_open(child, srcloc))))
			list_scope(srcloc, child, depth - 1, variables);
	}
}

/* The optimiser scatters a callee's instructions, so an offset often lands on one by chance. */
static void list_callers(const struct srcloc *srcloc, GArray *variables)
{
	Dwarf_Die caller = srcloc->subprogram, function = srcloc->function;

	while (!die__same(&caller, &function)) {
		list_scope(srcloc, &caller, DIE_DEPTH_LIMIT, variables);
		array_for_each (struct variable, variable, variables)
			variable->is_parameter = false;
		if (!die__inlined_at(&caller, srcloc->address, &caller))
			break;
	}
}

/* BTF describes a function as it is declared, which is right only at the entry of the original. */
static bool find_in_btf(struct resolver *resolver, const struct srcloc *srcloc, struct ctype *ret)
{
	uint64_t namesakes[2];
	struct symbol symbol;

	if (!resolver->in_kernel || !srcloc->is_entry ||
	    !target__symbol_at(resolver->target, srcloc->address, &symbol) ||
	    strchr(symbol.name, '.') ||
	    (!ctype__find_in_btf(resolver, CTYPE_FUNCTION, srcloc->name, ret) &&
	     !ctype__find_in_btf(resolver, CTYPE_FUNCTION, symbol.name, ret)))
		return false;
	/* Of functions that share a name, it describes one, and does not say which. */
	return target__find_symbols(resolver->target, symbol.name, namesakes, 2) == 1;
}

static bool is_from_gopclntab(const struct srcloc *srcloc)
{
	Dwarf_Die function = srcloc->function;

	return srcloc->has_dwarf && !strcmp(die__producer(&function), PRODUCER_GOPCLNTAB);
}

bool scope__function_type(struct resolver *resolver, const struct srcloc *srcloc, struct ctype *ret)
{
	Dwarf_Die function = srcloc->function;

	if (!srcloc->has_dwarf || is_from_gopclntab(srcloc))
		return find_in_btf(resolver, srcloc, ret);
	*ret = ctype__from_die(&function);
	/* An assembler knows no types. */
	return ret->kind == CTYPE_FUNCTION && !g_str_has_prefix(die__producer(&function), "GNU AS");
}

static void list_parameters(const struct ctype *function, GArray *variables)
{
	g_autoptr(GArray) parameters = ctype__fields(function);

	for (guint i = 0; i < parameters->len; i++) {
		const struct variable variable = {
			g_array_index(parameters, struct ctype_field, i).name, true,
			.function = *function, .index = i
		};

		if (variable.name)
			g_array_append_val(variables, variable);
	}
}

/* Why BTF is of no use at a function's entry. */
static const char *why_no_btf(struct resolver *resolver, const struct symbol *function)
{
	g_autoptr(GArray) namesakes = resolver__symbols_named(resolver, function->name);

	if (strchr(function->name, '.'))
		return "the compiler made it from the declared function, and may have changed its parameters";
	return namesakes->len > 1 ? "several functions have that name"
				  : "the kernel's build left it out";
}

/* Takes over @no_dwarf, which says how to get the debug file. */
static struct error *explain_btf(struct resolver *resolver, const struct srcloc *srcloc,
				 struct error *no_dwarf)
{
	const struct arch *arch = resolver->arch;
	struct symbol function;

	if (!srcloc->is_entry || !target__symbol_at(resolver->target, srcloc->address, &function))
		return error__prefix(no_dwarf,
				     "BTF has only the parameters at a function's entry.\n");
	return error__prefix(no_dwarf,
			     "BTF cannot describe %s: %s.\n"
			     "Name registers instead, such as %%%s. Names need DWARF here:\n",
			     function.name, why_no_btf(resolver, &function),
			     arch->registers[arch->arguments.numbers[0]].name);
}

struct error *scope__list(struct resolver *resolver, const struct srcloc *srcloc, GArray *variables)
{
	Dwarf_Die function = srcloc->function;
	const struct btf *btf;
	struct error *err;
	struct ctype type;

	if (is_from_gopclntab(srcloc))
		return error__new(
			ERROR_NOT_FOUND,
			"%s was linked without debug information, so its variables have no names.\n"
			"Name the words of the arguments instead, such as $arg1 or a string's $arg1[:$arg2], or link it without -s and -w.",
			target__identity(resolver->target)->name);
	if (srcloc->has_dwarf) {
		if (srcloc->sees_callers)
			list_callers(srcloc, variables);
		list_scope(srcloc, &function, DIE_DEPTH_LIMIT, variables);
		return NULL;
	}
	if (find_in_btf(resolver, srcloc, &type)) {
		list_parameters(&type, variables);
		return NULL;
	}
	err = target__btf(resolver->target, &btf);
	if (!err && (err = target__need_dwarf(resolver->target)))
		return explain_btf(resolver, srcloc, err);
	error__dismiss(&err, ERROR_ABSENT);
	TRY(err ?: target__need_dwarf(resolver->target));
	return error__new(
		ERROR_NOT_FOUND,
		"The debug information does not describe %s, so its variables have no names.\n"
		"Name registers instead, such as %%%s, or arguments by number, such as $arg1.",
		resolver__name_address(resolver, srcloc->address),
		resolver->arch->registers[resolver->arch->arguments.numbers[0]].name);
}

void scope__list_globals(const struct srcloc *srcloc, GArray *variables)
{
	g_autoptr(GArray) globals = array__new(Dwarf_Die);
	Dwarf_Die function = srcloc->function;

	if (srcloc->has_dwarf)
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

struct ctype variable__type(const struct variable *variable)
{
	Dwarf_Die die = variable->die;
	g_autoptr(GArray) parameters = NULL;

	if (!variable->function.btf)
		return ctype__of_die(&die);
	parameters = ctype__fields(&variable->function);
	return g_array_index(parameters, struct ctype_field, variable->index).type;
}

/* Whether @location is a slot of the function's own, which holds nothing when it is entered. */
static bool is_in_own_frame(const struct arch *arch, const struct location *location)
{
	const struct fetch *address = location->fetch;
	int64_t offset = 0;

	if (location->kind == LOCATION_PIECES)
		return is_in_own_frame(arch, location->part) ||
		       is_in_own_frame(arch, location->rest);
	if (location->kind != LOCATION_MEMORY)
		return false;
	for (; address->left; address = address->left)
		offset = address->op == FETCH_ADD ? address->right->number : address->number;
	if (address->op != FETCH_REGISTER)
		return false;
	return address->number == arch->frame_pointer ||
	       (address->number == arch->stack_pointer && offset < arch->pushed_by_call);
}

/* The optimiser may change how a function is called if it sees all of the calls. */
static bool keeps_convention(const struct eval_context *eval, const struct ctype *function,
			     bool is_cxx)
{
	struct resolver *resolver = eval->resolver;
	Dwarf_Die die = eval->srcloc->function;
	/* gcc does so only in a clone, which has a name of its own. */
	const bool may_drop_parameters = !die__is_from_gcc(&die) && !function__is_unoptimised(&die);
	struct symbol symbol;
	size_t index = 0;

	if (die__number(&die, DW_AT_calling_convention) > DW_CC_normal ||
	    !target__symbol_at(resolver->target, eval->srcloc->address, &symbol) ||
	    strchr(symbol.name, '.') ||
	    (resolver->arch->local_calls_vary && !symbol.is_global &&
	     !function__is_unoptimised(&die)))
		return false;
	die_for_each_child (child, &die) {
		const struct location *stated, *expected;

		if (dwarf_tag(child) != DW_TAG_formal_parameter)
			continue;
		stated = variable__read_location(eval, child);
		expected = convention__locate(resolver, function, index++, is_cxx);
		if (may_drop_parameters && !symbol.is_global &&
		    !dwarf_hasattr(child, DW_AT_location))
			return false;
		/* A whole word that came on the stack would have stayed there. */
		if (!resolver->arch->arguments.count && is_in_own_frame(resolver->arch, stated) &&
		    ctype__of_die(child).size == resolver->arch->word_size)
			return false;
		if (expected && stated->kind == LOCATION_VALUE && !location__is_nowhere(stated) &&
		    !fetch__equal(stated->fetch, expected->fetch))
			return false;
	}
	return true;
}

static const struct location *locate_by_convention(const struct eval_context *eval,
						   const char *name)
{
	Dwarf_Die die = eval->srcloc->function;
	const enum language language = die__language(&die);
	const bool is_cxx = language == LANGUAGE_CXX;
	const struct ctype function = ctype__from_die(&die);
	g_autoptr(GArray) parameters = ctype__fields(&function);

	if ((language != LANGUAGE_C && !is_cxx) || !keeps_convention(eval, &function, is_cxx))
		return NULL;
	for (guint i = 0; i < parameters->len; i++)
		if (!g_strcmp0(g_array_index(parameters, struct ctype_field, i).name, name))
			return convention__locate(eval->resolver, &function, i, is_cxx);
	return NULL;
}

static bool is_on_stack(const struct arch *arch, const struct fetch *address)
{
	return address->op == FETCH_ADD && address->left->op == FETCH_REGISTER &&
	       address->left->number == arch->stack_pointer;
}

/* At an entry, the debug data may name the slot that a parameter is about to be stored in. */
static const struct location *locate_at_entry(const struct eval_context *eval,
					      const struct variable *variable,
					      const struct location *stated)
{
	struct resolver *resolver = eval->resolver;
	bool is_early = is_in_own_frame(resolver->arch, stated);
	const struct location *passed = NULL;
	Dwarf_Die die = variable->die;

	if (variable->is_parameter && dwarf_hasattr(&die, DW_AT_location) &&
	    (is_early || location__is_nowhere(stated)))
		passed = locate_by_convention(eval, variable->name);
	/* ms_abi gives register parameters a slot in the caller's frame. */
	if (variable->is_parameter && !is_early && stated->kind == LOCATION_MEMORY &&
	    is_on_stack(resolver->arch, stated->fetch)) {
		const struct location *usual = locate_by_convention(eval, variable->name);

		is_early = usual && usual->kind == LOCATION_VALUE;
	}
	if (passed || !is_early)
		return passed ?: stated;
	return location__nowhere(resolver->arena,
				 "it has not been stored yet at the function's entry");
}

/* A global that this unit only declares is wherever the linker put it. */
static const struct location *locate_by_symbol(const struct eval_context *eval, const char *name)
{
	struct resolver *resolver = eval->resolver;
	g_autoptr(GArray) symbols = resolver__symbols_named(resolver, name);
	uint64_t offset;

	array_for_each (const struct symbol_match, match, symbols)
		if (match->symbol.kind == SYMBOL_DATA &&
		    (match->symbol.is_global || symbols->len == 1))
			return location__memory(resolver->arena,
						eval_context__static(eval, match->symbol.address),
						false);
	if (resolver->in_kernel && resolver__find_per_cpu(resolver, name, &offset))
		return location__memory(resolver->arena, eval_context__per_cpu(eval, offset),
					false);
	return location__nowhere(resolver->arena,
				 "it is optimised out, or defined in another file");
}

/* A thread-local variable's location takes a second operation. */
static bool is_at_address(Dwarf_Die *die)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	return !dwarf_getlocation(dwarf_attr(die, DW_AT_location, &location), &ops, &count) &&
	       count == 1;
}

static const struct location *locate_external(const struct eval_context *eval, Dwarf_Die *die)
{
	const struct die_names names = die__names(die);
	const char *name = names.linkage_name ?: names.name;
	const struct location *imported = eval_context__imported(eval, name);
	const struct fetch *local =
		imported || is_at_address(die) ? NULL : tls__symbol(eval, name, NULL);

	if (imported || local)
		return imported ?: location__memory(eval->resolver->arena, local, false);
	if (dwarf_hasattr(die, DW_AT_location))
		return variable__read_location(eval, die);
	return locate_by_symbol(eval, name);
}

/* For arm64, compilers give a thread-local variable no location. NULL if it is no such one. */
static const struct location *locate_thread_local(const struct eval_context *eval, Dwarf_Die *die)
{
	const struct die_names names = die__names(die);
	const char *name = names.linkage_name ?: names.name;
	const struct fetch *address;
	uint64_t size;

	if (!name || !eval->resolver->arch->tls.header_size ||
	    dwarf_hasattr_integrate(die, DW_AT_location) ||
	    dwarf_hasattr_integrate(die, DW_AT_const_value))
		return NULL;
	address = tls__symbol(eval, name, &size);
	return address && size == ctype__of_die(die).size
		       ? location__memory(eval->resolver->arena, address, false)
		       : NULL;
}

const struct location *variable__locate(const struct eval_context *eval,
					const struct variable *variable)
{
	struct resolver *resolver = eval->resolver;
	const struct srcloc *srcloc = eval->srcloc;
	Dwarf_Die die = variable->die;
	const struct location *location;
	const char *contradiction;

	if (variable->function.btf)
		return convention__locate(resolver, &variable->function, variable->index, false)
			       ?: location__nowhere(resolver->arena,
						    "BTF does not say how it is passed");
	if (variable->is_global && die__flag(&die, DW_AT_external) &&
	    !dwarf_hasattr_integrate(&die, DW_AT_const_value))
		return locate_external(eval, &die);
	location = variable->is_global ? locate_thread_local(eval, &die) : NULL;
	if (location)
		return location;
	location = variable__read_location(eval, &die);
	if (srcloc->is_entry && !srcloc->is_inlined)
		return locate_at_entry(eval, variable, location);
	contradiction = location__find_contradiction(
		eval, &die, srcloc->is_entry && variable->is_parameter, location);
	return contradiction ? location__nowhere(resolver->arena, contradiction) : location;
}
