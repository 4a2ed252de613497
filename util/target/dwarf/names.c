/* libdw reads an entry from its start for each attribute, and thrice for one that it lacks. */
#include <dwarf.h>

#include "util/target/dwarf/debug_info.h"

struct name_search {
	struct die_names names;
	Dwarf_Attribute origin; /* with a code of 0 if there is none */
};

static int note_attribute(Dwarf_Attribute *attribute, void *context)
{
	struct name_search *search = context;
	struct die_names *names = &search->names;

	switch (attribute->code) {
	case DW_AT_name:
		names->name = names->name ?: dwarf_formstring(attribute);
		break;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		names->linkage_name = names->linkage_name ?: dwarf_formstring(attribute);
		break;
	case DW_AT_abstract_origin:
	case DW_AT_specification:
		if (search->origin.code != DW_AT_abstract_origin)
			search->origin = *attribute;
		break;
	}
	return DWARF_CB_OK;
}

struct die_names die__names(const Dwarf_Die *die)
{
	struct name_search search = { 0 };
	Dwarf_Die at = *die;

	for (int depth = 0; depth <= ORIGIN_LIMIT; depth++) {
		search.origin.code = 0;
		dwarf_getattrs(&at, note_attribute, &search, 0);
		if (!search.origin.code || !dwarf_formref_die(&search.origin, &at))
			break;
	}
	return search.names;
}
