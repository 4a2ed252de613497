/* Most abbreviations have a fixed size, so a DIE is skipped with one addition. */
#include "util/target/fastpath/abbrevs.h"

#include <dwarf.h>

#define CODE_LIMIT (1 << 20)

static uint16_t size_of_form(uint64_t form, const struct unit *unit)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_flag:
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return unit->address_size;
	case DW_FORM_ref_addr:
		return unit->version == 2 ? unit->address_size : unit->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return unit->offset_size;
	default:
		return SIZE_VARIES;
	}
}

static void make_room(struct abbrevs *abbrevs)
{
	abbrevs->attribute_room = 2 * abbrevs->attribute_room + 1024;
	abbrevs->attributes =
		g_renew(struct attribute, abbrevs->attributes, abbrevs->attribute_room);
}

/* It works on copies, which the compiler can keep in registers. */
static bool read_abbrev(struct abbrevs *abbrevs, struct cursor *cursor, struct abbrev *ret)
{
	struct cursor in = *cursor;
	struct abbrev abbrev = { .first_attribute = abbrevs->attribute_count,
				 .tag = cursor__leb128(&in),
				 .sibling_at = SIZE_VARIES };
	size_t count = abbrevs->attribute_count, size = 0;
	uint64_t name, form;

	abbrev.has_children = cursor__number(&in, 1);
	for (;;) {
		struct attribute attribute;

		name = cursor__leb128(&in);
		form = cursor__leb128(&in);
		if (!name || (name | form) > UINT16_MAX)
			break;
		if (form == DW_FORM_implicit_const)
			cursor__leb128(&in);
		if (name == DW_AT_sibling && form == DW_FORM_ref4)
			abbrev.sibling_at = MIN(size, SIZE_VARIES);
		if (count == abbrevs->attribute_room)
			make_room(abbrevs);
		attribute = (struct attribute){ name, form,
						form < COMMON_FORMS
							? abbrevs->form_sizes[form]
							: size_of_form(form, abbrevs->unit) };
		abbrevs->attributes[count++] = attribute;
		size += attribute.size;
	}
	abbrev.size = MIN(size, SIZE_VARIES);
	abbrev.attribute_count = count - abbrevs->attribute_count;
	abbrevs->attribute_count = count;
	*cursor = in;
	*ret = abbrev;
	return !name && !form;
}

static struct abbrev *slot_for(struct abbrevs *abbrevs, size_t code)
{
	if (code >= abbrevs->code_room) {
		abbrevs->code_room = 2 * code + 256;
		abbrevs->by_code = g_renew(struct abbrev, abbrevs->by_code, abbrevs->code_room);
	}
	while (abbrevs->code_count <= code)
		abbrevs->by_code[abbrevs->code_count++].tag = 0;
	return &abbrevs->by_code[code];
}

static bool share_abbrevs(const struct unit *a, const struct unit *b)
{
	return a->abbrev_offset == b->abbrev_offset && a->version == b->version &&
	       a->offset_size == b->offset_size && a->address_size == b->address_size;
}

bool abbrevs__read(struct abbrevs *abbrevs, const struct dwarf_file *file, const struct unit *unit)
{
	struct cursor in = cursor__over(file->abbrev.data, file->abbrev.size);
	bool is_valid = cursor__skip(&in, unit->abbrev_offset) && unit->address_size <= 8;

	if (abbrevs->unit && share_abbrevs(abbrevs->unit, unit))
		return true;
	abbrevs->unit = unit;
	for (size_t form = 0; form < COMMON_FORMS; form++)
		abbrevs->form_sizes[form] = size_of_form(form, unit);
	abbrevs->code_count = abbrevs->attribute_count = 0;
	for (uint64_t code; is_valid && (code = cursor__leb128(&in));)
		is_valid = code < CODE_LIMIT && read_abbrev(abbrevs, &in, slot_for(abbrevs, code));
	if (!is_valid)
		abbrevs->unit = NULL;
	return is_valid;
}

void abbrevs__exit(struct abbrevs *abbrevs)
{
	g_free(abbrevs->by_code);
	g_free(abbrevs->attributes);
}

static bool is_far_origin(const struct attribute *attribute)
{
	return attribute->form == DW_FORM_ref_addr &&
	       (attribute->name == DW_AT_abstract_origin || attribute->name == DW_AT_specification);
}

static bool declares_far_origin(struct cursor in)
{
	struct abbrevs abbrevs = { .unit = &(struct unit){ 0 } };
	struct abbrev abbrev;
	bool found = false;

	while (cursor__left(&in) && !found) {
		abbrevs.attribute_count = 0;
		found = cursor__leb128(&in) && !read_abbrev(&abbrevs, &in, &abbrev);
		for (size_t i = 0; i < abbrevs.attribute_count; i++)
			found |= is_far_origin(&abbrevs.attributes[i]);
	}
	abbrevs__exit(&abbrevs);
	return found;
}

/* Most files do not even hold such a pair of bytes, which is quicker to see. */
bool debug_info__has_far_origins(const struct debug_info *info)
{
	const struct cursor all = cursor__over(info->main.abbrev.data, info->main.abbrev.size);

	if (info->supplement.file)
		return true;
	for (const uint8_t *at = all.at; all.end - at > 1; at++) {
		const uint8_t *form = memchr(at + 1, DW_FORM_ref_addr, all.end - at - 1);

		if (!form)
			break;
		at = form - 1;
		if (is_far_origin(&(struct attribute){ *at, *form }))
			return declares_far_origin(all);
	}
	return false;
}
