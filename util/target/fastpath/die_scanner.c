/*
 * Picks out a unit's function entries, many times faster than libdw and on any thread. An entry is
 * known by the address of its bytes, which is unique across a file and its dwz supplement.
 */
#include "util/target/fastpath/die_scanner.h"

#include <dwarf.h>
#include <string.h>

#include "arch/multisearch.h"

#define DEPTH_LIMIT 256
#define SKIP_TO_SIBLING                                                          \
	0x80 /* the rest is where the sibling is named, and not the entry's size \
	      */

struct unit_reader {
	const struct die_scanner *scanner;
	struct unit *unit;
	const uint8_t *start; /* of the unit's header */
	struct cursor in;
	bool is_c; /* where no type holds a function */
	/* By an entry's first byte: how to skip it undecoded, or 0. */
	uint8_t skips[256];
};

/* Returns a number as it is, and for text its address. An unknown form ends the reading. */
static uint64_t read_varying(struct cursor *in, unsigned int form)
{
	switch (form) {
	case DW_FORM_string:
		return (uintptr_t)cursor__string(in);
	case DW_FORM_udata:
	case DW_FORM_sdata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
		return cursor__leb128(in);
	case DW_FORM_exprloc:
	case DW_FORM_block:
		return cursor__skip(in, cursor__leb128(in));
	case DW_FORM_block1:
		return cursor__skip(in, cursor__number(in, 1));
	case DW_FORM_block2:
		return cursor__skip(in, cursor__number(in, 2));
	case DW_FORM_block4:
		return cursor__skip(in, cursor__number(in, 4));
	default:
		return cursor__skip(in, UINT64_MAX);
	}
}

static uint64_t read_value(struct cursor *in, const struct attribute *attribute)
{
	if (attribute->size == 4)
		return cursor__number(in, 4);
	if (attribute->size == SIZE_VARIES)
		return read_varying(in, attribute->form);
	return attribute->size <= 8 ? cursor__number(in, attribute->size)
				    : cursor__skip(in, attribute->size);
}

static inline void skip_value(struct cursor *in, const struct attribute *attribute)
{
	if (attribute->size == SIZE_VARIES)
		read_varying(in, attribute->form);
	else
		cursor__skip(in, attribute->size);
}

static const char *indexed_string(const struct unit_reader *reader, uint64_t index)
{
	struct cursor offsets = reader->unit->string_offsets;
	size_t size = reader->unit->offset_size;

	if (index >= cursor__left(&offsets) / size)
		return NULL;
	return section__string(&reader->scanner->file->str,
			       bytes__number(offsets.at + index * size, size));
}

/* Returns NULL for a form that is not known here. */
static const char *read_string(struct unit_reader *reader, const struct attribute *attribute)
{
	uint64_t value = read_value(&reader->in, attribute);

	switch (attribute->form) {
	case DW_FORM_string:
		return (const char *)(uintptr_t)value;
	case DW_FORM_strp:
		return section__string(&reader->scanner->file->str, value);
	case DW_FORM_GNU_strp_alt:
		return section__string(&reader->scanner->info->supplement.str, value);
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
		return indexed_string(reader, value);
	default:
		return NULL;
	}
}

static const uint8_t *entry_in(const struct section *info, uint64_t offset)
{
	return offset < info->size ? info->data + offset : NULL;
}

/* Returns NULL for a form that is not known here, or an offset that does not exist. */
static const uint8_t *read_reference(struct unit_reader *reader, const struct attribute *attribute)
{
	const struct section *info = &reader->scanner->file->info;
	uint64_t value = read_value(&reader->in, attribute);

	switch (attribute->form) {
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		return entry_in(info, reader->unit->offset + value);
	case DW_FORM_ref_addr:
		return entry_in(info, value);
	case DW_FORM_GNU_ref_alt:
		return entry_in(&reader->scanner->info->supplement.info, value);
	default:
		return NULL;
	}
}

static const struct attribute *attributes_of(const struct unit_reader *reader,
					     const struct abbrev *abbrev)
{
	return &reader->scanner->abbrevs.attributes[abbrev->first_attribute];
}

static bool read_function(struct unit_reader *reader, const struct abbrev *abbrev,
			  const uint8_t *subprogram, struct function_entry *function)
{
	for (uint32_t i = 0; i < abbrev->attribute_count; i++) {
		const struct attribute *attribute = &attributes_of(reader, abbrev)[i];
		const char *name;

		switch (attribute->name) {
		case DW_AT_name:
		case DW_AT_linkage_name:
		case DW_AT_MIPS_linkage_name:
			name = read_string(reader, attribute);
			if (!name)
				return false;
			function->is_wanted |= prefilter__matches_name(
				reader->scanner->prefilter, reader->scanner->names, name);
			break;
		case DW_AT_abstract_origin:
		case DW_AT_specification:
			/* With both, only libdw knows which one counts. */
			function->is_wanted |= function->origin != NULL;
			function->origin = read_reference(reader, attribute);
			if (!function->origin)
				return false;
			break;
		case DW_AT_low_pc:
		case DW_AT_ranges:
		case DW_AT_entry_pc:
			function->subprogram = subprogram;
			__attribute__((fallthrough));
		default:
			skip_value(&reader->in, attribute);
		}
	}
	return true;
}

static bool is_c(uint64_t language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static void read_top(struct unit_reader *reader, const struct abbrev *abbrev)
{
	for (uint32_t i = 0; i < abbrev->attribute_count; i++) {
		const struct attribute *attribute = &attributes_of(reader, abbrev)[i];
		uint64_t value = read_value(&reader->in, attribute);

		if (attribute->name == DW_AT_language)
			reader->is_c = is_c(value);
	}
}

static inline void skip_attributes(struct unit_reader *reader, const struct abbrev *abbrev)
{
	if (abbrev->size != SIZE_VARIES)
		cursor__skip(&reader->in, abbrev->size);
	else
		for (uint32_t i = 0; i < abbrev->attribute_count; i++)
			skip_value(&reader->in, &attributes_of(reader, abbrev)[i]);
}

static bool is_function(const struct abbrev *abbrev)
{
	return abbrev->tag == DW_TAG_subprogram || abbrev->tag == DW_TAG_inlined_subroutine;
}

static uint8_t skip_for(const struct unit_reader *reader, const struct abbrev *abbrev)
{
	if (!abbrev->tag || is_function(abbrev))
		return 0;
	if (!abbrev->has_children)
		return abbrev->size < SKIP_TO_SIBLING - 1 ? 1 + abbrev->size : 0;
	if (!reader->is_c || abbrev->tag == DW_TAG_lexical_block ||
	    abbrev->sibling_at >= SKIP_TO_SIBLING - 1)
		return 0;
	return SKIP_TO_SIBLING | (1 + abbrev->sibling_at);
}

/* The commonest kinds of entry have codes of one byte. */
static void prepare_skips(struct unit_reader *reader)
{
	const struct abbrevs *abbrevs = &reader->scanner->abbrevs;

	for (size_t code = 1; code < MIN(abbrevs->code_count, 0x80); code++)
		reader->skips[code] = skip_for(reader, &abbrevs->by_code[code]);
}

/* Passes entries, with all below them, while they say how far that is and can hold no function. */
static inline void skip_by_table(struct unit_reader *reader)
{
	const uint8_t *start = reader->start;
	const size_t size = reader->in.end - start;
	size_t at = reader->in.at - start;

	while (at + SKIP_TO_SIBLING + 4 <= size) {
		const uint8_t skip = reader->skips[start[at]];
		const size_t end = at + skip % SKIP_TO_SIBLING;
		const size_t sibling = bytes__number(start + end, 4);
		const size_t next = skip & SKIP_TO_SIBLING ? sibling : end;

		if (next - at - 1 >= size - at)
			break;
		at = next;
	}
	reader->in.at = start + at;
}

static bool read_entries(struct unit_reader *reader, GArray *entries)
{
	const struct abbrevs *abbrevs = &reader->scanner->abbrevs;
	const uint8_t *subprograms[DEPTH_LIMIT] = { NULL };
	size_t depth = 0;

	do {
		const uint8_t *entry, *subprogram = subprograms[depth];
		const struct abbrev *abbrev;
		uint64_t code;

		skip_by_table(reader);
		entry = reader->in.at;
		code = cursor__leb128(&reader->in);

		if (!code) {
			depth -= depth > 0;
			continue;
		}
		if (code >= abbrevs->code_count || !abbrevs->by_code[code].tag)
			return false;
		abbrev = &abbrevs->by_code[code];
		if (is_function(abbrev)) {
			struct function_entry function = { .unit = reader->unit, .entry = entry };

			function.is_inlined = abbrev->tag == DW_TAG_inlined_subroutine;
			subprogram = function.is_inlined ? subprogram : entry;
			if (!read_function(reader, abbrev, subprogram, &function))
				return false;
			if (function.is_wanted || function.origin)
				g_array_append_val(entries, function);
		} else if (!depth) {
			read_top(reader, abbrev);
			prepare_skips(reader);
		} else {
			skip_attributes(reader, abbrev);
		}
		if (abbrev->has_children) {
			if (++depth == DEPTH_LIMIT)
				return false;
			subprograms[depth] = subprogram;
		}
	} while (depth && cursor__left(&reader->in));
	return !reader->in.overran;
}

static bool has_attribute(const struct unit_reader *reader, const struct abbrev *abbrev,
			  uint16_t name)
{
	for (uint32_t i = 0; i < abbrev->attribute_count; i++)
		if (attributes_of(reader, abbrev)[i].name == name)
			return true;
	return false;
}

/* Whether the string offset at @mention can be a name in an entry with the abbreviation @code. */
static bool may_be_name_of(const struct unit_reader *reader, size_t code, const uint8_t *mention)
{
	const struct abbrev *abbrev = &reader->scanner->abbrevs.by_code[code];
	size_t distance = (g_bit_storage(code) + 6) / 7; /* the size of the code */

	for (uint32_t i = 0; i < abbrev->attribute_count; i++) {
		const struct attribute *attribute = &attributes_of(reader, abbrev)[i];

		if (attribute->form == DW_FORM_strp && distance >= SIZE_VARIES)
			return true;
		if (attribute->form == DW_FORM_strp &&
		    distance <= (size_t)(mention - reader->start)) {
			struct cursor in = cursor__over(mention - distance, distance);

			if (cursor__leb128(&in) == code)
				return true;
		}
		distance += attribute->size;
	}
	return false;
}

/* Most units that name a function only call it. A few bytes around each mention show that. */
static bool only_declares(const struct unit_reader *reader)
{
	const struct die_scanner *scanner = reader->scanner;
	const struct abbrevs *abbrevs = &scanner->abbrevs;
	struct cursor in = reader->in;
	const uint64_t top = cursor__leb128(&in);

	/* Abbreviations that are damaged would prove anything. */
	if (top >= abbrevs->code_count || abbrevs->by_code[top].tag != DW_TAG_compile_unit)
		return false;
	if (scanner->has_far_origins || !prefilter__drops_units(scanner->prefilter) ||
	    reader->unit->string_offsets.at || scanner->file->relocations.count)
		return false;
	for (const uint8_t *at = reader->in.at;
	     (at = prefilter__next_mention(scanner->prefilter, reader->unit, at)); at++) {
		for (uint32_t i = 0; i < name_set__size(scanner->names); i++) {
			bool is_prefix;
			const char *literal = name_set__literal(scanner->names, i, &is_prefix);

			if (!memcmp(at, literal,
				    MIN(strlen(literal), (size_t)(reader->in.end - at))))
				return false;
		}
		for (size_t code = 1; code < abbrevs->code_count; code++) {
			const struct abbrev *abbrev = &abbrevs->by_code[code];

			if (is_function(abbrev) &&
			    (has_attribute(reader, abbrev, DW_AT_specification) ||
			     (may_be_name_of(reader, code, at) &&
			      (!has_attribute(reader, abbrev, DW_AT_declaration) ||
			       has_attribute(reader, abbrev, DW_AT_inline)))))
				return false;
		}
	}
	return true;
}

/* Each entry's offset depends on the one before, so the CPU cannot fetch ahead by itself. */
static void warm_cache(struct cursor in)
{
	while (cursor__skip(&in, CACHE_LINE))
		(void)*(const volatile uint8_t *)(in.at - 1);
}

bool die_scanner__read_unit(struct die_scanner *scanner, struct unit *unit, GArray *entries)
{
	const uint8_t *info = scanner->file->info.data;
	struct unit_reader reader = { .scanner = scanner,
				      .unit = unit,
				      .start = info + unit->offset,
				      .in = { .at = unit->first_entry, .end = info + unit->end } };

	if (!abbrevs__read(&scanner->abbrevs, scanner->file, unit))
		return false;
	if (only_declares(&reader))
		return true;
	warm_cache(reader.in);
	return read_entries(&reader, entries);
}
