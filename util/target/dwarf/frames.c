/*
 * Finds unwind rules. .debug_frame has no index, and libdw files every record up to the wanted one,
 * which in a kernel takes longer than a lookup may. So for the first few addresses, libdw gets a
 * file that holds only the record for that address.
 */
#include "util/target/dwarf/debug_info.h"
#include "util/target/image.h"
#include "util/target/symbols.h"

#define EXCERPT_LIMIT 8
#define PATCH_AREA_LIMIT 32
#define COMMON_RECORD UINT32_MAX

struct frames {
	Dwarf_CFI *eh_frame; /* or NULL */
	size_t search_count;
};

/* Returns the bytes of the record at @in, with its length, and steps over it. */
static struct cursor next_record(struct cursor *in)
{
	struct cursor record = { .at = in->at };

	cursor__skip(in, cursor__number(in, 4));
	record.end = in->at;
	return record;
}

enum search_result {
	RECORDS_FOUND,
	RECORDS_ABSENT,
	RECORDS_UNUSUAL, /* in the 64-bit format, or damaged */
};

/* Finds the record for @address and the common one that it builds on. */
static enum search_result find_records(const struct section *section, uint64_t address,
				       struct cursor *common, struct cursor *own)
{
	struct cursor all = cursor__over(section->data, section->size);

	while (cursor__left(&all)) {
		struct cursor in = *own = next_record(&all);
		uint64_t common_offset = cursor__number(&in, 8) >> 32;
		uint64_t start = cursor__number(&in, 8);

		if (address - start >= cursor__number(&in, 8) || common_offset == COMMON_RECORD)
			continue;
		in = cursor__over(section->data, section->size);
		cursor__skip(&in, common_offset);
		*common = next_record(&in);
		return in.overran || all.overran ? RECORDS_UNUSUAL : RECORDS_FOUND;
	}
	return all.overran ? RECORDS_UNUSUAL : RECORDS_ABSENT;
}

static Dwarf_CFI *make_excerpt(struct arena *arena, const struct elf_file *file,
			       struct cursor common, struct cursor own)
{
	g_autoptr(GByteArray) records = g_byte_array_new();
	const struct made_section section = { ".debug_frame",
					      { .sh_type = SHT_PROGBITS },
					      records };
	const struct elf_file *excerpt;

	g_byte_array_append(records, common.at, cursor__left(&common));
	g_byte_array_append(records, own.at, cursor__left(&own));
	/* After its length, a record has the offset of its common one, which now comes first. */
	memset(records->data + cursor__left(&common) + 4, 0, 4);
	excerpt = arena__own(arena, elf_file__free, elf_file__assemble(file, &section, 1));
	if (!excerpt)
		return NULL;
	return dwarf_getcfi(
		arena__own(arena, dwarf_end, dwarf_begin_elf(excerpt->elf, DWARF_C_READ, NULL)));
}

static Dwarf_Frame *look_up(Dwarf_CFI *rules, uint64_t address)
{
	Dwarf_Frame *frame;

	return rules && !dwarf_cfi_addrframe(rules, address, &frame) ? frame : NULL;
}

static Dwarf_Frame *look_in_debug_frame(struct target *target, uint64_t address)
{
	const struct debug_info *info = target__debug_info(target);
	const struct section *section =
		info ? elf_file__debug_section(info->main.file, "frame") : NULL;
	struct cursor common, own;

	if (!section)
		return NULL;
	if (target->options->plain_walk || target->identity.arch->word_size != sizeof(uint64_t) ||
	    target->frames->search_count++ >= EXCERPT_LIMIT)
		return look_up(dwarf_getcfi(info->main.dwarf), address);
	switch (find_records(section, address, &common, &own)) {
	case RECORDS_FOUND:
		return look_up(make_excerpt(target->arena, info->main.file, common, own), address);
	case RECORDS_UNUSUAL:
		return look_up(dwarf_getcfi(info->main.dwarf), address);
	default:
		return NULL;
	}
}

static Dwarf_Frame *look_everywhere(struct target *target, uint64_t address)
{
	return look_up(target->frames->eh_frame, address) ?: look_in_debug_frame(target, address);
}

/* gcc starts a function's rules only after the no-ops that it leaves there for patching. */
static uint64_t after_patch_area(struct target *target, uint64_t address)
{
	struct symbol function;

	return target__symbol_at(target, address, &function)
		       ? MAX(address, target__skip_padding(target, &function, PATCH_AREA_LIMIT))
		       : address;
}

Dwarf_Frame *target__frame_at(struct target *target, uint64_t address)
{
	Dwarf_Frame *frame;
	uint64_t body;

	if (!target->file)
		return NULL;
	if (!target->frames) {
		target->frames = arena__make(target->arena, struct frames, 1);
		/* libdw would take a module's .eh_frame as it is, unrelocated. */
		if (target->file->header.e_type != ET_REL)
			target->frames->eh_frame = arena__own(target->arena, dwarf_cfi_end,
							      dwarf_getcfi_elf(target->file->elf));
	}
	frame = look_everywhere(target, address);
	body = frame ? address : after_patch_area(target, address);
	return body == address ? frame : look_everywhere(target, body);
}
