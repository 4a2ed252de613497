/* A ctype over DWARF, with Rust's variants and C++'s bases as members. */
#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/ctype.h"
#include "util/resolve/value/idiom.h"

static const struct ctype_source dwarf_source;

static struct ctype describe(Dwarf_Die die, unsigned int dimension, int depth);

static struct ctype type_of(Dwarf_Die *die, int depth)
{
	Dwarf_Die type;

	return die__reference(die, DW_AT_type, &type) ? describe(type, 0, depth)
						      : (struct ctype){ 0 };
}

struct ctype ctype__of_die(Dwarf_Die *die)
{
	return type_of(die, 0);
}

struct ctype ctype__from_die(Dwarf_Die *die)
{
	return describe(*die, 0, 0);
}

static bool find_dimension(Dwarf_Die *array, unsigned int dimension, Dwarf_Die *ret)
{
	die_for_each_child (child, array) {
		if (dwarf_tag(child) == DW_TAG_subrange_type && !dimension--) {
			*ret = *child;
			return true;
		}
	}
	return false;
}

static struct ctype inner_at(const struct ctype *type, int depth)
{
	Dwarf_Die die = type->die, next;

	if (type->kind == CTYPE_ARRAY && find_dimension(&die, type->dimension + 1, &next))
		return describe(die, type->dimension + 1, depth);
	return type_of(&die, depth);
}

static struct ctype inner(const struct ctype *type)
{
	return inner_at(type, 0);
}

static void describe_array(struct ctype *type, int depth)
{
	Dwarf_Attribute bound;
	Dwarf_Word last;
	Dwarf_Die range;

	type->kind = CTYPE_ARRAY;
	if (!find_dimension(&type->die, type->dimension, &range))
		return;
	type->count = die__number(&range, DW_AT_count);
	if (!dwarf_formudata(dwarf_attr(&range, DW_AT_upper_bound, &bound), &last))
		type->count = last + 1;
	type->size = type->count * inner_at(type, depth + 1).size;
}

static void describe_base(struct ctype *type)
{
	const uint64_t encoding = die__number(&type->die, DW_AT_encoding);

	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	if (encoding == DW_ATE_boolean)
		type->kind = CTYPE_BOOL;
	else if (encoding == DW_ATE_float || encoding == DW_ATE_decimal_float)
		type->kind = CTYPE_FLOAT;
	else if (encoding == DW_ATE_complex_float)
		type->kind = CTYPE_OPAQUE;
	else /* int8_t and uint8_t are numbers, and only a plain char is text */
		type->kind = type->size == 1 && !g_strcmp0(type->name, "char") ? CTYPE_CHAR
									       : CTYPE_INTEGER;
}

static void describe_enum(struct ctype *type, int depth)
{
	const struct ctype underlying = type_of(&type->die, depth + 1);
	Dwarf_Attribute value;

	type->kind = CTYPE_ENUM;
	type->size = type->size ?: underlying.size;
	type->is_signed = underlying.is_signed;
	if (underlying.kind != CTYPE_VOID)
		return;
	die_for_each_child (child, &type->die)
		if (dwarf_attr(child, DW_AT_const_value, &value) && value.form == DW_FORM_sdata)
			type->is_signed = true;
}

/* Takes note of the qualifiers and typedefs between @die and the @type that it peels to. */
static void describe_peeled(struct ctype *type, Dwarf_Die die)
{
	for (int i = 0; i < DIE_DEPTH_LIMIT && die.addr != type->die.addr; i++) {
		type->is_const |= dwarf_tag(&die) == DW_TAG_const_type;
		type->is_big_endian |=
			type->kind == CTYPE_INTEGER && ctype__names_big_endian(dwarf_diename(&die));
		if (!die__reference(&die, DW_AT_type, &die))
			break;
	}
}

static struct ctype describe(Dwarf_Die die, unsigned int dimension, int depth)
{
	struct ctype type = { .source = &dwarf_source, .dimension = dimension };
	Dwarf_Attribute signature;
	int tag;

	if (depth > DIE_DEPTH_LIMIT || dwarf_peel_type(&die, &type.die))
		return (struct ctype){ 0 };
	if (dwarf_formref_die(dwarf_attr(&type.die, DW_AT_signature, &signature), &die))
		return describe(die, 0, depth + 1);
	tag = dwarf_tag(&type.die);
	type.name = dwarf_diename(&type.die);
	type.size = die__number(&type.die, DW_AT_byte_size);
	if (tag == DW_TAG_base_type) {
		describe_base(&type);
		describe_peeled(&type, die);
	} else if (tag == DW_TAG_enumeration_type) {
		describe_enum(&type, depth);
	} else if (tag == DW_TAG_array_type) {
		describe_array(&type, depth);
	} else if (die__is_struct(&type.die)) {
		type.kind = CTYPE_STRUCT;
		type.is_declaration = dwarf_hasattr(&type.die, DW_AT_declaration);
		if (type.is_declaration)
			type.size = idiom__declared_size(&type);
	} else if (tag == DW_TAG_pointer_type || tag == DW_TAG_unspecified_type) {
		type.kind = CTYPE_POINTER;
		type.size = die__word_size(&type.die);
	} else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
		type.kind = CTYPE_REFERENCE;
		type.size = die__word_size(&type.die);
	} else if (tag == DW_TAG_subroutine_type || tag == DW_TAG_subprogram) {
		/* Go gives a function value this tag, and a size. */
		type.kind = type.size ? CTYPE_POINTER : CTYPE_FUNCTION;
	}
	return type;
}

/* libdw turns a plain offset into one sum. A virtual base has a longer expression. */
static bool read_byte_offset(Dwarf_Die *member, Dwarf_Word *ret)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	*ret = 0;
	if (!dwarf_attr(member, DW_AT_data_member_location, &location))
		return true;
	if (location.form == DW_FORM_implicit_const)
		return !dwarf_formudata(&location, ret);
	if (dwarf_getlocation(&location, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*ret = ops->number;
	return true;
}

static struct ctype_field read_member(Dwarf_Die *member)
{
	struct ctype_field field = { dwarf_diename(member), ctype__of_die(member),
				     .bit_size =
					     (unsigned int)die__number(member, DW_AT_bit_size) };
	Dwarf_Attribute old_style;
	Dwarf_Word offset, from_top;

	field.is_virtual = !read_byte_offset(member, &offset);
	field.bit_offset = offset * 8 + die__number(member, DW_AT_data_bit_offset);
	/* Before DWARF 5, a bitfield's offset counts from the top of its container. */
	if (!dwarf_formudata(dwarf_attr(member, DW_AT_bit_offset, &old_style), &from_top))
		field.bit_offset += (die__number(member, DW_AT_byte_size) ?: field.type.size) * 8 -
				    from_top - field.bit_size;
	return field;
}

/* Of a 128-bit tag, which is a block, only the low half is taken. */
static uint64_t read_tag(Dwarf_Attribute *value, const struct ctype *type)
{
	Dwarf_Sword signed_number = 0;
	Dwarf_Word number = 0;
	Dwarf_Block block;

	if (!dwarf_formblock(value, &block))
		memcpy(&number, block.data, MIN(block.length, sizeof(number)));
	else if (type->is_signed && !dwarf_formsdata(value, &signed_number))
		number = (uint64_t)signed_number;
	else
		dwarf_formudata(value, &number);
	return number;
}

static void list_variants(Dwarf_Die *part, GArray *fields)
{
	struct ctype_field tag = { 0 };
	Dwarf_Attribute value;
	Dwarf_Die member;

	if (die__reference(part, DW_AT_discr, &member)) {
		tag = read_member(&member);
		tag.role = MEMBER_TAG;
		g_array_append_val(fields, tag);
	}
	die_for_each_child (child, part) {
		struct ctype_field variant;

		if (dwarf_tag(child) != DW_TAG_variant || dwarf_child(child, &member))
			continue;
		variant = read_member(&member);
		variant.role = MEMBER_DEFAULT_VARIANT;
		if (dwarf_attr(child, DW_AT_discr_value, &value)) {
			variant.role = MEMBER_VARIANT;
			variant.tag = read_tag(&value, &tag.type);
		}
		g_array_append_val(fields, variant);
	}
}

static void list_children(Dwarf_Die *parent, int depth, GArray *fields)
{
	die_for_each_child (child, parent) {
		const int tag = dwarf_tag(child);
		struct ctype_field field;

		/* Ada's variants have plain members beside them, and any number within. */
		if (tag == DW_TAG_variant_part && !fields->len &&
		    die__language(parent) == LANGUAGE_RUST)
			list_variants(child, fields);
		/* Packs hold a template's parameters. */
		else if (depth && (tag == DW_TAG_GNU_formal_parameter_pack ||
				   tag == DW_TAG_variant_part || tag == DW_TAG_variant))
			list_children(child, depth - 1, fields);
		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance &&
		     tag != DW_TAG_formal_parameter) ||
		    dwarf_hasattr(child, DW_AT_declaration))
			continue;
		field = read_member(child);
		g_array_append_val(fields, field);
	}
}

static void list_fields(const struct ctype *type, GArray *fields)
{
	Dwarf_Die die = type->die;

	list_children(&die, 2, fields);
}

static void list_enumerators(const struct ctype *type, GArray *enumerators)
{
	Dwarf_Die die = type->die;

	die_for_each_child (child, &die) {
		const struct enumerator enumerator = {
			dwarf_diename(child), (int64_t)die__number(child, DW_AT_const_value)
		};

		if (dwarf_tag(child) == DW_TAG_enumerator && enumerator.name)
			g_array_append_val(enumerators, enumerator);
	}
}

static const void *identity(const struct ctype *type)
{
	Dwarf_Die die = type->die, range;

	return type->dimension && find_dimension(&die, type->dimension, &range) ? range.addr
										: die.addr;
}

static const struct ctype_source dwarf_source = { inner, list_fields, list_enumerators, identity };

static const char *keyword_of(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return "struct ";
	case DW_TAG_union_type:
		return "union ";
	case DW_TAG_enumeration_type:
		return "enum ";
	default:
		return "";
	}
}

char *ctype__spell_die(Dwarf_Die *variable)
{
	g_autoptr(GString) suffix = g_string_new(NULL);
	Dwarf_Die type = *variable;

	for (int depth = 0; depth < DIE_DEPTH_LIMIT && die__reference(&type, DW_AT_type, &type);
	     depth++) {
		const int tag = dwarf_tag(&type);
		const char *name = dwarf_diename(&type);

		if (tag == DW_TAG_subroutine_type && !name)
			return g_strconcat("(function_type)", suffix->str, NULL);
		if (name || *keyword_of(tag))
			return g_strconcat(keyword_of(tag), name ?: "", suffix->str, NULL);
		if (tag == DW_TAG_pointer_type)
			g_string_prepend_c(suffix, '*');
		else if (tag == DW_TAG_array_type)
			g_string_prepend(suffix, "[]");
		else if (tag == DW_TAG_ptr_to_member_type)
			g_string_prepend(suffix, "::*");
		else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
			g_string_prepend_c(suffix, '&');
	}
	return g_strconcat("void", suffix->str, NULL);
}
