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

static struct cursor find_views(Dwarf_Die *variable)
{
	Dwarf_Attribute attribute;
	const Elf_Data *data;
	uint32_t offset;

	if (!dwarf_attr(variable, DW_AT_GNU_locviews, &attribute) ||
	    attribute.form != DW_FORM_sec_offset)
		return (struct cursor){ 0 };
	/* dwarf_formudata() takes this attribute for a pointer into the wrong section. */
	memcpy(&offset, attribute.valp, sizeof(offset));
	data = find_list_section(attribute.cu);
	if (!data || !data->d_buf || offset >= data->d_size)
		return (struct cursor){ 0 };
	return (struct cursor){ (uint8_t *)data->d_buf + offset,
				(uint8_t *)data->d_buf + data->d_size };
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

bool views__find_location(Dwarf_Die *variable, Dwarf_Attribute *list, uint64_t address,
			  unsigned int view, Dwarf_Op **ops, size_t *count)
{
	struct cursor views = find_views(variable);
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
