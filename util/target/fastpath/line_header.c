#include "util/target/fastpath/line_header.h"

#include <dwarf.h>

#include "util/base/array.h"

static struct cursor find_table(const struct dwarf_file *file, Dwarf_Die *die, uint8_t *offset_size)
{
	struct cursor all = cursor__over(file->line.data, file->line.size);
	Dwarf_Word offset = file->line.size;
	Dwarf_Attribute attribute;
	Dwarf_Die top;

	/* That of a split unit is named by its skeleton. */
	dwarf_formudata(dwarf_attr_integrate(dwarf_diecu(die, &top, NULL, NULL), DW_AT_stmt_list,
					     &attribute),
			&offset);
	cursor__skip(&all, offset);
	return cursor__dwarf_piece(&all, offset_size);
}

struct line_header line_header__of(const struct dwarf_file *file, Dwarf_Die *die)
{
	struct line_header header = { 0 };
	struct cursor *in = &header.names;
	uint64_t size, operations;

	header.program = find_table(file, die, &header.offset_size);
	header.version = cursor__number(&header.program, 2);
	cursor__skip(&header.program, header.version >= 5 ? 2 : 0);
	size = cursor__number(&header.program, header.offset_size);
	*in = header.program;
	cursor__skip(&header.program, size);
	header.instruction_size = cursor__number(in, 1);
	operations = header.version >= 4 ? cursor__number(in, 1) : 1;
	header.starts_as_statement = cursor__number(in, 1);
	header.line_base = (int8_t)cursor__number(in, 1);
	header.line_range = cursor__number(in, 1);
	header.first_special = cursor__number(in, 1);
	header.operand_counts = in->at;
	if (!cursor__skip(in, header.first_special - UINT64_C(1)) || !header.line_range ||
	    !operations || header.version < 2 || header.version > 5)
		return (struct line_header){ 0 };
	return header;
}

/* A folder, or a file in one. */
struct path_entry {
	const char *name;
	uint64_t folder;
};

struct name_reader {
	const struct dwarf_file *file;
	struct cursor in;
	uint8_t offset_size;
};

/* Sets @text or @number, if the field is either. An unknown form ends the reading. */
static void read_field(struct name_reader *reader, uint64_t form, const char **text,
		       uint64_t *number)
{
	struct cursor *in = &reader->in;

	switch (form) {
	case DW_FORM_string:
		*text = cursor__string(in);
		break;
	case DW_FORM_line_strp:
	case DW_FORM_strp:
		*text = section__string(form == DW_FORM_strp ? &reader->file->str
							     : &reader->file->line_str,
					cursor__number(in, reader->offset_size));
		break;
	case DW_FORM_udata:
		*number = cursor__leb128(in);
		break;
	case DW_FORM_data1:
		*number = cursor__number(in, 1);
		break;
	case DW_FORM_data2:
		*number = cursor__number(in, 2);
		break;
	case DW_FORM_data4:
		*number = cursor__number(in, 4);
		break;
	case DW_FORM_data8:
		*number = cursor__number(in, 8);
		break;
	case DW_FORM_data16:
		cursor__skip(in, 16);
		break;
	case DW_FORM_block:
		cursor__skip(in, cursor__leb128(in));
		break;
	default:
		cursor__skip(in, UINT64_MAX);
	}
}

/* From DWARF 5 on, a list first says which fields its entries have. */
static void read_described_list(struct name_reader *reader, GArray *entries)
{
	const size_t field_count = cursor__number(&reader->in, 1);
	struct {
		uint64_t meaning, form;
	} fields[UINT8_MAX];

	for (size_t i = 0; i < field_count; i++) {
		fields[i].meaning = cursor__leb128(&reader->in);
		fields[i].form = cursor__leb128(&reader->in);
	}
	for (uint64_t left = cursor__leb128(&reader->in);
	     left && field_count && !reader->in.overran; left--) {
		struct path_entry entry = { "" }, ignored;

		for (size_t i = 0; i < field_count; i++)
			read_field(reader, fields[i].form,
				   fields[i].meaning == DW_LNCT_path ? &entry.name : &ignored.name,
				   fields[i].meaning == DW_LNCT_directory_index ? &entry.folder
										: &ignored.folder);
		g_array_append_val(entries, entry);
	}
}

/* Before that, the first entry is implied, and a file has a folder, a time and a size. */
static void read_fixed_list(struct cursor *in, const char *implied, bool has_files, GArray *entries)
{
	struct path_entry entry = { implied };

	g_array_append_val(entries, entry);
	while (*(entry.name = cursor__string(in))) {
		if (has_files) {
			entry.folder = cursor__leb128(in);
			cursor__leb128(in);
			cursor__leb128(in);
		}
		g_array_append_val(entries, entry);
	}
}

static char *path_entry__join(const struct path_entry *entry, const GArray *folders)
{
	const char *folder = entry->folder < folders->len
				     ? g_array_index(folders, struct path_entry, entry->folder).name
				     : NULL;

	return folder && *entry->name != '/' ? g_strconcat(folder, "/", entry->name, NULL)
					     : g_strdup(entry->name);
}

GPtrArray *line_header__find_files(const struct line_header *header, const struct dwarf_file *file,
				   const char *build_folder, const char *suffix)
{
	struct name_reader reader = { file, header->names, header->offset_size };
	g_autoptr(GArray) folders = array__new(struct path_entry);
	g_autoptr(GArray) files = array__new(struct path_entry);
	const char *ending = source_path__last_part(suffix);
	GPtrArray *paths;

	if (header->version >= 5) {
		read_described_list(&reader, folders);
		read_described_list(&reader, files);
	} else {
		read_fixed_list(&reader.in, build_folder, false, folders);
		read_fixed_list(&reader.in, "", true, files);
	}
	if (reader.in.overran)
		return NULL;
	paths = g_ptr_array_new_full(files->len, g_free);
	array_for_each (const struct path_entry, entry, files) {
		char *path = g_str_has_suffix(entry->name, ending)
				     ? path_entry__join(entry, folders)
				     : NULL;

		if (path && !source_path__matches(build_folder, path, suffix))
			g_clear_pointer(&path, g_free);
		g_ptr_array_add(paths, path);
	}
	return paths;
}

char *target__declaration_file(struct target *target, Dwarf_Die *die)
{
	const struct dwarf_file *file = &target__debug_info(target)->main;
	g_autoptr(GPtrArray) paths = NULL;
	Dwarf_Attribute attribute, folder;
	struct line_header header;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) ||
	    dwarf_cu_getdwarf(attribute.cu) != file->dwarf ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	header = line_header__of(file, &unit);
	paths = line_header__find_files(
		&header, file, dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &folder)), "");
	return paths && index < paths->len ? g_steal_pointer(&paths->pdata[index]) : NULL;
}
