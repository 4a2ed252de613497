/*
 * Finds unwind rules. .debug_frame has no index, and libdw files every record up to the wanted one,
 * which in a kernel takes longer than a lookup may. So for the first few addresses, libdw gets a
 * file that holds only the record for that address.
 */
#include "util/target/dwarf/debug_info.h"

#define EXCERPT_LIMIT 8
#define COMMON_RECORD UINT32_MAX
#define SECTION_NAME ".debug_frame"

struct excerpt {
	GByteArray *bytes;
	Elf *elf;
	Dwarf *dwarf;
};

struct frames {
	Dwarf_CFI *eh_frame; /* or NULL */
	struct excerpt excerpts[EXCERPT_LIMIT]; /* the rules that were handed out point into them */
	size_t excerpt_count;
	bool is_read_whole;
};

void frames__free(struct frames *frames)
{
	if (!frames)
		return;
	dwarf_cfi_end(frames->eh_frame);
	for (size_t i = 0; i < frames->excerpt_count; i++) {
		dwarf_end(frames->excerpts[i].dwarf);
		elf_end(frames->excerpts[i].elf);
		g_byte_array_unref(frames->excerpts[i].bytes);
	}
	g_free(frames);
}

/* Returns the bytes of the record at @in, with its length, and steps over it. */
static struct cursor next_record(struct cursor *in)
{
	struct cursor record = { .at = in->at };

	cursor__skip(in, cursor__number(in, 4));
	record.end = in->at;
	return record;
}

/* Finds the record for @address and the common one that it builds on. */
static bool find_records(const struct section *section, uint64_t address, struct cursor *common,
			 struct cursor *own)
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
		return !in.overran && !all.overran;
	}
	return false;
}

static GByteArray *make_file(const struct elf_file *model, struct cursor common, struct cursor own)
{
	struct head {
		Elf64_Ehdr header;
		Elf64_Shdr sections[3];
		char names[16];
	} head = { .header = model->header, .names = "\0" SECTION_NAME };
	GByteArray *bytes = g_byte_array_new();

	head.header.e_phoff = head.header.e_phnum = 0;
	head.header.e_shoff = offsetof(struct head, sections);
	head.header.e_shnum = G_N_ELEMENTS(head.sections);
	head.header.e_shstrndx = 1;
	head.sections[1] = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
					 .sh_offset = offsetof(struct head, names),
					 .sh_size = sizeof(head.names) };
	head.sections[2] = (Elf64_Shdr){ .sh_name = 1,
					 .sh_type = SHT_PROGBITS,
					 .sh_offset = sizeof(head),
					 .sh_size = cursor__left(&common) + cursor__left(&own) };
	g_byte_array_append(bytes, (const uint8_t *)&head, sizeof(head));
	g_byte_array_append(bytes, common.at, cursor__left(&common));
	g_byte_array_append(bytes, own.at, cursor__left(&own));
	/* After its length, a record has the offset of its common one, which now comes first. */
	memset(bytes->data + sizeof(head) + cursor__left(&common) + 4, 0, 4);
	return bytes;
}

static Dwarf_CFI *excerpt_for(struct frames *frames, const struct elf_file *file, uint64_t address)
{
	const struct section *section = elf_file__debug_section(file, "frame");
	struct cursor common, own;
	struct excerpt *excerpt;

	if (!section || frames->excerpt_count == EXCERPT_LIMIT ||
	    !find_records(section, address, &common, &own))
		return NULL;
	excerpt = &frames->excerpts[frames->excerpt_count++];
	excerpt->bytes = make_file(file, common, own);
	excerpt->elf = elf_memory((char *)excerpt->bytes->data, excerpt->bytes->len);
	excerpt->dwarf = dwarf_begin_elf(excerpt->elf, DWARF_C_READ, NULL);
	return dwarf_getcfi(excerpt->dwarf);
}

static Dwarf_Frame *look_up(Dwarf_CFI *rules, uint64_t address)
{
	Dwarf_Frame *frame;

	return rules && !dwarf_cfi_addrframe(rules, address, &frame) ? frame : NULL;
}

static Dwarf_Frame *look_in_debug_frame(struct target *target, uint64_t address)
{
	const struct debug_info *info = target__debug_info(target);
	Dwarf_Frame *frame = NULL;

	if (!info)
		return NULL;
	if (!target->options->plain_walk && !target->frames->is_read_whole)
		frame = look_up(excerpt_for(target->frames, info->main.file, address), address);
	if (frame)
		return frame;
	target->frames->is_read_whole = true;
	return look_up(dwarf_getcfi(info->main.dwarf), address);
}

Dwarf_Frame *target__frame_at(struct target *target, uint64_t address)
{
	if (!target->file)
		return NULL;
	if (!target->frames) {
		target->frames = g_new0(struct frames, 1);
		/* libdw would take the unrelocated addresses of a module's .eh_frame as they are.
		 */
		if (target->file->header.e_type != ET_REL)
			target->frames->eh_frame = dwarf_getcfi_elf(target->file->elf);
	}
	return look_up(target->frames->eh_frame, address) ?: look_in_debug_frame(target, address);
}
