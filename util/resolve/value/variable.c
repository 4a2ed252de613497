#include "util/resolve/value/variable.h"

#include <string.h>

#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/convention.h"

struct ctype variable__type(const struct variable *variable)
{
	Dwarf_Die die = variable->die;
	g_autoptr(GArray) parameters = NULL;

	if (!variable->function.btf)
		return ctype__of_die(&die);
	parameters = ctype__fields(&variable->function);
	return g_array_index(parameters, struct field, variable->index).type;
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
static bool keeps_convention(const struct moment *moment, const struct ctype *function, bool is_cxx)
{
	struct resolver *resolver = moment->resolver;
	Dwarf_Die die = moment->place->function;
	/* gcc does so only in a clone, which has a name of its own. */
	const bool may_drop_parameters = !die__is_from_gcc(&die) && !function__is_unoptimised(&die);
	struct symbol symbol;
	size_t index = 0;

	if (die__number(&die, DW_AT_calling_convention) > DW_CC_normal ||
	    !target__symbol_at(resolver->target, moment->place->address, &symbol) ||
	    strchr(symbol.name, '.'))
		return false;
	die_for_each_child (child, &die) {
		const struct location *stated, *expected;

		if (dwarf_tag(child) != DW_TAG_formal_parameter)
			continue;
		stated = variable__read_location(moment, child);
		expected = convention__locate(resolver, function, index++, is_cxx);
		if (may_drop_parameters && !symbol.is_global &&
		    !dwarf_hasattr(child, DW_AT_location))
			return false;
		if (expected && stated->kind == LOCATION_VALUE && !location__is_nowhere(stated) &&
		    !fetch__equal(stated->fetch, expected->fetch))
			return false;
	}
	return true;
}

static const struct location *locate_by_convention(const struct moment *moment, const char *name)
{
	Dwarf_Die die = moment->place->function;
	const enum language language = die__language(&die);
	const bool is_cxx = language == LANGUAGE_CXX;
	const struct ctype function = ctype__from_die(&die);
	g_autoptr(GArray) parameters = ctype__fields(&function);

	if ((language != LANGUAGE_C && !is_cxx) || !keeps_convention(moment, &function, is_cxx))
		return NULL;
	for (guint i = 0; i < parameters->len; i++)
		if (!g_strcmp0(g_array_index(parameters, struct field, i).name, name))
			return convention__locate(moment->resolver, &function, i, is_cxx);
	return NULL;
}

static bool is_on_stack(const struct arch *arch, const struct fetch *address)
{
	return address->op == FETCH_ADD && address->left->op == FETCH_REGISTER &&
	       address->left->number == arch->stack_pointer;
}

/* At an entry, the debug data may name the slot that a parameter is about to be stored in. */
static const struct location *locate_at_entry(const struct moment *moment,
					      const struct variable *variable,
					      const struct location *stated)
{
	struct resolver *resolver = moment->resolver;
	bool is_early = is_in_own_frame(resolver->arch, stated);
	const struct location *passed = NULL;
	Dwarf_Die die = variable->die;

	if (variable->is_parameter && dwarf_hasattr(&die, DW_AT_location) &&
	    (is_early || location__is_nowhere(stated)))
		passed = locate_by_convention(moment, variable->name);
	/* ms_abi gives register parameters a slot in the caller's frame. */
	if (variable->is_parameter && !is_early && stated->kind == LOCATION_MEMORY &&
	    is_on_stack(resolver->arch, stated->fetch)) {
		const struct location *usual = locate_by_convention(moment, variable->name);

		is_early = usual && usual->kind == LOCATION_VALUE;
	}
	if (passed || !is_early)
		return passed ?: stated;
	return location__nowhere(resolver->arena,
				 "it has not been stored yet at the function's entry");
}

/* A global that this unit only declares is wherever the linker put it. */
static const struct location *locate_by_symbol(const struct moment *moment, const char *name)
{
	struct resolver *resolver = moment->resolver;
	g_autoptr(GArray) symbols = resolver__symbols_named(resolver, name);

	array_for_each (const struct symbol_match, match, symbols)
		if (match->symbol.kind == SYMBOL_DATA &&
		    (match->symbol.is_global || symbols->len == 1))
			return location__memory(resolver->arena,
						moment__static(moment, match->symbol.address),
						false);
	return location__nowhere(resolver->arena,
				 "it is optimised out, or defined in another file");
}

/*
 * A program may have its own copy of a library's exported variable, and then the library's is
 * stale. The library's table of addresses always leads to the one in use.
 */
static const struct location *locate_external(const struct moment *moment, Dwarf_Die *die)
{
	struct resolver *resolver = moment->resolver;
	const struct die_names names = die__names(die);
	const char *name = names.linkage_name ?: names.name;
	uint64_t slot;

	if (!resolver->in_kernel && target__address_slot(resolver->target, name, &slot))
		return location__memory(resolver->arena,
					fetch__read(resolver->arena, FETCH_MEMORY,
						    moment__static(moment, slot), sizeof(slot),
						    false),
					false);
	if (dwarf_hasattr(die, DW_AT_location))
		return variable__read_location(moment, die);
	return locate_by_symbol(moment, name);
}

const struct location *variable__locate(const struct moment *moment,
					const struct variable *variable)
{
	struct resolver *resolver = moment->resolver;
	const struct place *place = moment->place;
	Dwarf_Die die = variable->die;
	const struct location *location;

	if (variable->function.btf)
		return convention__locate(resolver, &variable->function, variable->index, false)
			       ?: location__nowhere(resolver->arena,
						    "BTF does not say how it is passed");
	if (variable->is_global && die__flag(&die, DW_AT_external) &&
	    !dwarf_hasattr_integrate(&die, DW_AT_const_value))
		return locate_external(moment, &die);
	location = variable__read_location(moment, &die);
	return place->is_entry && !place->is_inlined ? locate_at_entry(moment, variable, location)
						     : location;
}
