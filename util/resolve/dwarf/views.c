/*
 * Optimised code runs several statements at one address, and variables change between them. gcc
 * numbers these views, and keeps a pair of them beside each entry of a location list.
 */
#include "util/resolve/dwarf/views.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "util/base/cursor.h"

static bool names_lists(const char *name, Dwarf_Half version, uint8_t unit_type)
{
	static const char *const names[2][2] = { { "debug_loc", "debug_loc.dwo" },
						 { "debug_loclists", "debug_loclists.dwo" } };

	return name && *name == '.' &&
	       !strcmp(name + 1 + (name[1] == 'z'),
		       names[version >= 5][unit_type == DW_UT_split_compile]);
}

/*
 * libdw does not read the views, but it has their section ready, inflated and relocated. It must be
 * libdw's own, which crashes if asked to go on with a list in a section that it has not got.
 */
static Elf_Data *find_list_section(Dwarf_CU *unit)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit));
	Dwarf_Half version;
	uint8_t type;
	size_t names;

	if (dwarf_cu_info(unit, &version, &type, NULL, NULL, NULL, NULL, NULL) ||
	    elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) && !(header.sh_flags & SHF_GROUP) &&
		    names_lists(elf_strptr(elf, names, header.sh_name), version, type))
			return header.sh_flags & SHF_COMPRESSED ? NULL : elf_getdata(section, NULL);
	}
	return NULL;
}

/* The size of a DWARF 5 table's header, after which come the offsets of its lists. */
enum {
	TABLE_HEADER_SIZE = 12
};

/* dwarf_formudata() would take some of these for pointers into other sections. */
static uint32_t read_offset(const uint8_t *bytes)
{
	return (uint32_t)bytes__number(bytes, sizeof(uint32_t));
}

/* gcc refers to lists by index only in a split unit, which has one table to itself. */
static size_t find_list(Dwarf_Attribute *list, const Elf_Data *data)
{
	struct cursor index = { list->valp, list->valp + 3 };
	size_t slot;

	if (list->form == DW_FORM_sec_offset)
		return read_offset(list->valp);
	slot = TABLE_HEADER_SIZE + cursor__leb128(&index) * sizeof(uint32_t);
	if (list->form != DW_FORM_loclistx || slot + sizeof(uint32_t) > data->d_size)
		return 0;
	return TABLE_HEADER_SIZE + (size_t)read_offset((uint8_t *)data->d_buf + slot);
}

/* Steps over the base addresses at @in and the entry after them, of DWARF 5. */
static bool skip_entry(struct cursor *in, size_t word)
{
	for (;;) {
		const uint64_t kind = cursor__number(in, 1);

		switch (kind) {
		case DW_LLE_base_addressx:
			cursor__leb128(in);
			continue;
		case DW_LLE_base_address:
			cursor__skip(in, word);
			continue;
		case DW_LLE_startx_endx ... DW_LLE_offset_pair:
			cursor__leb128(in);
			cursor__leb128(in);
			break;
		case DW_LLE_start_length:
			cursor__skip(in, word);
			cursor__leb128(in);
			break;
		case DW_LLE_start_end:
			cursor__skip(in, 2 * word);
			break;
		default:
			return false;
		}
		return cursor__skip(in, cursor__leb128(in));
	}
}

static bool skip_old_entry(struct cursor *in, size_t word)
{
	while (cursor__number(in, word) == (word == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX))
		cursor__skip(in, word);
	return cursor__skip(in, word) && cursor__skip(in, cursor__number(in, 2));
}

/* Returns where the entry after the one at @at starts, or -1. */
static ptrdiff_t find_next_entry(Dwarf_Attribute *list, ptrdiff_t at)
{
	const Elf_Data *data = find_list_section(list->cu);
	Dwarf_Half version;
	struct cursor in;
	uint8_t unit_type, word;

	if (!data || !data->d_buf ||
	    (list->form != DW_FORM_sec_offset && list->form != DW_FORM_loclistx) ||
	    dwarf_cu_info(list->cu, &version, &unit_type, NULL, NULL, NULL, &word, NULL) ||
	    (version < 5 && unit_type == DW_UT_split_compile))
		return -1;
	in = cursor__over(data->d_buf, data->d_size);
	if (!cursor__skip(&in, at ? (size_t)at : find_list(list, data)) ||
	    !(version >= 5 ? skip_entry(&in, word) : skip_old_entry(&in, word)))
		return -1;
	return in.at - (const uint8_t *)data->d_buf;
}

bool list_entry__next(Dwarf_Attribute *list, struct list_entry *entry)
{
	const ptrdiff_t at = entry->next;

	entry->next = dwarf_getlocations(list, at, &entry->base, &entry->start, &entry->end,
					 &entry->ops, &entry->count);
	/* libdw 0.188 gives up at an operation that it does not know, such as DW_OP_GNU_uninit. */
	if (entry->next < 0)
		*entry = (struct list_entry){ .base = entry->base,
					      .next = find_next_entry(list, at) };
	return entry->next > 0;
}

/*
 * The views end where their list starts, so they are found by stepping back over two numbers for
 * each entry. The attribute that points to them is off by the header in gcc 12's split units.
 */
static struct cursor find_views(Dwarf_Die *variable, Dwarf_Attribute *list)
{
	const Elf_Data *data =
		dwarf_hasattr(variable, DW_AT_GNU_locviews) ? find_list_section(list->cu) : NULL;
	const size_t end = data && data->d_buf ? find_list(list, data) : 0;
	struct list_entry entry = { 0 };
	const uint8_t *bytes;
	size_t start = end;

	if (!end || end > data->d_size)
		return (struct cursor){ 0 };
	bytes = data->d_buf;
	while (list_entry__next(list, &entry))
		for (int number = 0; number < 2 && start; number++)
			for (start--; start && bytes[start - 1] & 0x80;)
				start--;
	return entry.next ? (struct cursor){ 0 } : (struct cursor){ bytes + start, bytes + end };
}

bool views__find_location(Dwarf_Die *variable, Dwarf_Attribute *list, uint64_t address,
			  unsigned int view, Dwarf_Op **ops, size_t *count)
{
	struct cursor views = find_views(variable, list);
	struct list_entry entry = { 0 };

	for (bool is_first = true; list_entry__next(list, &entry); is_first = false) {
		const uint64_t start_view = cursor__leb128(&views),
			       end_view = cursor__leb128(&views);
		/*
		 * A first value that no instruction has to make is as good as there. But that of a
		 * parameter comes right after the entry, and a later one has been assigned.
		 */
		const bool is_initial =
			is_first &&
			(dwarf_tag(variable) != DW_TAG_formal_parameter || start_view - 1 <= view);
		const bool has_begun =
			entry.start < address ||
			(entry.start == address && (start_view <= view || is_initial));

		if (has_begun &&
		    (address < entry.end || (address == entry.end && view < end_view))) {
			*ops = entry.ops;
			*count = entry.count;
			return true;
		}
	}
	return false;
}
