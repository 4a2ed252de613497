#include "util/resolve/dwarf/views.h"

#include <gelf.h>
#include <string.h>

struct cursor {
	const uint8_t *at, *end;
};

/* libdw does not read the views, but it has their section ready, inflated and relocated. */
static Elf_Data *find_list_section(Dwarf_CU *unit)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit));
	Dwarf_Half version = 0;
	Dwarf_Die die;
	size_t names;

	if (!dwarf_cu_die(unit, &die, &version, NULL, NULL, NULL, NULL, NULL) ||
	    elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		const char *rest = name ? strstr(name, "debug_loc") : NULL;

		if (rest && rest - name <= 2 &&
		    g_str_has_prefix(rest, "debug_loclists") == (version >= 5))
			return header.sh_flags & SHF_COMPRESSED ? NULL : elf_getdata(section, NULL);
	}
	return NULL;
}

static uint64_t read_view(struct cursor *cursor)
{
	uint64_t view = 0;

	for (unsigned int shift = 0; cursor->at != cursor->end && shift < 64; shift += 7) {
		view |= (uint64_t)(*cursor->at & 0x7f) << shift;
		if (!(*cursor->at++ & 0x80))
			break;
	}
	return view;
}

/* The size of a DWARF 5 table's header, after which come the offsets of its lists. */
enum {
	TABLE_HEADER_SIZE = 12
};

/* dwarf_formudata() would take some of these for pointers into other sections. */
static uint32_t read_offset(const uint8_t *bytes)
{
	uint32_t offset;

	memcpy(&offset, bytes, sizeof(offset));
	return offset;
}

/* gcc refers to lists by index only in a split unit, which has one table to itself. */
static size_t find_list(Dwarf_Attribute *list, const Elf_Data *data)
{
	struct cursor index = { list->valp, list->valp + 3 };
	size_t slot;

	if (list->form == DW_FORM_sec_offset)
		return read_offset(list->valp);
	slot = TABLE_HEADER_SIZE + read_view(&index) * sizeof(uint32_t);
	if (list->form != DW_FORM_loclistx || slot + sizeof(uint32_t) > data->d_size)
		return 0;
	return TABLE_HEADER_SIZE + (size_t)read_offset((uint8_t *)data->d_buf + slot);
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
	Dwarf_Addr base, low, high;
	const uint8_t *bytes;
	size_t start = end, count;
	Dwarf_Op *ops;

	if (!end || end > data->d_size)
		return (struct cursor){ 0 };
	bytes = data->d_buf;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(list, at, &base, &low, &high, &ops, &count)) > 0;)
		for (int number = 0; number < 2 && start; number++)
			for (start--; start && bytes[start - 1] & 0x80;)
				start--;
	return (struct cursor){ bytes + start, bytes + end };
}

bool views__find_location(Dwarf_Die *variable, Dwarf_Attribute *list, uint64_t address,
			  unsigned int view, Dwarf_Op **ops, size_t *count)
{
	struct cursor views = find_views(variable, list);
	Dwarf_Addr base, start, end;
	bool is_first = true;

	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(list, at, &base, &start, &end, ops, count)) > 0;
	     is_first = false) {
		const uint64_t start_view = read_view(&views), end_view = read_view(&views);
		/* A first value that no instruction has to make is as good as there. */
		const bool has_begun =
			start < address || (start == address && (start_view <= view || is_first));

		if (has_begun && (address < end || (address == end && view < end_view)))
			return true;
	}
	return false;
}
