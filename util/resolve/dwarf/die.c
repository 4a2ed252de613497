/*
 * Attributes, scopes and code ranges of DIEs, with what each compiler and elfutils 0.188 get wrong.
 */
#include "util/resolve/dwarf/die.h"

#include <string.h>

#include "util/base/array.h"
#include "util/target/image.h"

uint64_t die__number(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? 0 : number;
}

bool die__flag(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) && flag;
}

bool die__reference(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *ret)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), ret);
}

/* dwarf_decl_file() of elfutils 0.188 takes file 0, which clang uses in DWARF 5, for none. */
const char *die__file(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Half version;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) ||
	    !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

/* That an entry lacks an attribute is quicker to ask than to find out. */
static Dwarf_Attribute *rare_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *ret)
{
	return dwarf_hasattr(die, name) ? dwarf_attr(die, name, ret) : NULL;
}

static bool follow(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Die next;

	if (!dwarf_formref_die(rare_attribute(die, attribute, &found), &next))
		return false;
	*die = next;
	return true;
}

Dwarf_Die die__origin(Dwarf_Die *die)
{
	Dwarf_Die origin = *die;

	for (int depth = 0; depth < DIE_DEPTH_LIMIT; depth++)
		if (!follow(&origin, DW_AT_abstract_origin))
			break;
	return origin;
}

/* Returns the entries around the declaration of @die, outermost first. */
static GArray *scopes_of(Dwarf_Die *die)
{
	GArray *path = array__new(Dwarf_Die);
	Dwarf_Die declaration = die__origin(die), unit;

	follow(&declaration, DW_AT_specification);
	if (dwarf_diecu(&declaration, &unit, NULL, NULL))
		die__path(&unit, &declaration, path);
	return path;
}

bool die__is_local(Dwarf_Die *die)
{
	g_autoptr(GArray) scopes = scopes_of(die);

	array_for_each (Dwarf_Die, scope, scopes)
		if (dwarf_tag(scope) == DW_TAG_subprogram)
			return true;
	return false;
}

bool die__class(Dwarf_Die *function, Dwarf_Die *ret)
{
	g_autoptr(GArray) path = scopes_of(function);

	if (path->len)
		*ret = g_array_index(path, Dwarf_Die, path->len - 1);
	return path->len && die__is_struct(ret);
}

char *die__qualified_name(Dwarf_Die *die)
{
	g_autoptr(GArray) path = scopes_of(die);
	GString *name = g_string_new(NULL);

	array_for_each (Dwarf_Die, scope, path)
		if (dwarf_diename(scope))
			g_string_append_printf(name, "%s::", dwarf_diename(scope));
	g_string_append(name, dwarf_diename(die) ?: "");
	return g_string_free(name, false);
}

enum language die__language(Dwarf_Die *die)
{
	Dwarf_Die origin = die__origin(die), unit;
	int language = dwarf_srclang(dwarf_diecu(&origin, &unit, NULL, NULL));

	/* The partial units that dwz makes name no language. */
	if (language < 0)
		language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
	switch (language) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case 0x2c: /* C17 */
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: /* C++17 */
	case 0x2b: /* C++20 */
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case DW_LANG_Go:
		return LANGUAGE_GO;
	default:
		return LANGUAGE_OTHER;
	}
}

const char *die__producer(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return die__string(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_producer) ?: "";
}

bool die__is_from_gcc(Dwarf_Die *die)
{
	return g_str_has_prefix(die__producer(die), "GNU ");
}

bool die__is_from_lto(Dwarf_Die *die)
{
	return g_str_has_prefix(die__producer(die), "GNU GIMPLE");
}

bool die__is_from_clang(Dwarf_Die *die)
{
	return strstr(die__producer(die), "clang");
}

const char *die__build_folder(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return die__string(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_comp_dir);
}

/* The first range, not the lowest: a cold part often lies below the entry. */
bool die__entry(Dwarf_Die *function, uint64_t *ret)
{
	Dwarf_Addr base, start = 0, end;
	Dwarf_Attribute found;
	Dwarf_Word offset = 0;

	if (rare_attribute(function, DW_AT_entry_pc, &found)) {
		if (!dwarf_formaddr(&found, ret))
			return true;
		dwarf_formudata(&found, &offset);
	}
	/* Beside ranges, DW_AT_low_pc is only their base address. BOLT leaves it 0. */
	if ((dwarf_hasattr(function, DW_AT_ranges) || dwarf_lowpc(function, &start)) &&
	    dwarf_ranges(function, 0, &base, &start, &end) <= 0 && dwarf_lowpc(function, &start))
		return false;
	*ret = start + offset;
	return true;
}

uint64_t die__distance(Dwarf_Die *die, uint64_t address)
{
	uint64_t nearest = UINT64_MAX, entry;

	die_for_each_range (start, end, die) {
		const uint64_t distance =
			address_range__distance((struct address_range){ start, end }, address);

		nearest = MIN(nearest, distance);
	}
	return nearest > 1 && die__entry(die, &entry) && entry == address ? 1 : nearest;
}

static bool find_inlined(Dwarf_Die *scope, int depth, uint64_t address, Dwarf_Die *ret)
{
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(child, address) > 0) {
			*ret = *child;
			return true;
		}
		if (tag == DW_TAG_lexical_block && depth &&
		    find_inlined(child, depth - 1, address, ret))
			return true;
	}
	return false;
}

bool die__inlined_at(Dwarf_Die *function, uint64_t address, Dwarf_Die *ret)
{
	return find_inlined(function, DIE_DEPTH_LIMIT, address, ret);
}

/* Entries lie in depth-first order, so the way down is by the last child before @die. */
bool die__path(Dwarf_Die *ancestor, Dwarf_Die *die, GArray *path)
{
	for (Dwarf_Die scope = *ancestor;;) {
		Dwarf_Die last = { 0 };

		die_for_each_child (child, &scope) {
			if (die__same(child, die))
				return true;
			if (child->addr > die->addr)
				break;
			last = *child;
		}
		if (!last.addr)
			return false;
		g_array_append_val(path, last);
		scope = last;
	}
}

static void list_inlined(Dwarf_Die *scope, int depth, GArray *instances)
{
	die_for_each_child (child, scope) {
		const int tag = dwarf_tag(child);

		if (tag == DW_TAG_inlined_subroutine)
			g_array_append_val(instances, *child);
		if (depth && (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block))
			list_inlined(child, depth - 1, instances);
	}
}

void die__list_instances(Dwarf_Die *function, GArray *instances)
{
	g_array_append_val(instances, *function);
	list_inlined(function, DIE_DEPTH_LIMIT, instances);
}

unsigned int die__word_size(const Dwarf_Die *die)
{
	uint8_t size = 0;

	dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, &size, NULL);
	return size == sizeof(uint32_t) ? size : sizeof(uint64_t);
}

bool instance__is_part(Dwarf_Die *instance, Dwarf_Die *caller)
{
	return die__number(instance, DW_AT_call_line) == die__number(instance, DW_AT_decl_line) &&
	       die__number(instance, DW_AT_call_column) ==
		       die__number(instance, DW_AT_decl_column) &&
	       die__origin(instance).addr == die__origin(caller).addr;
}
