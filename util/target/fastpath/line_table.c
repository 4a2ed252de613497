/*
 * Reads .debug_line without libdw, which gives nothing of a table before it has decoded and sorted
 * all rows, on one thread. Headers are searched as raw bytes for a file's name, and only the line
 * programs that have it are run, side by side, keeping the statements of the wanted lines or files.
 */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/base/parallel.h"
#include "util/target/dwarf/debug_info.h"

struct line_header {
	struct cursor names; /* of the folders and files */
	struct cursor program;
	const uint8_t *operand_counts;
	uint16_t version;
	uint8_t offset_size, instruction_size, line_range, first_special;
	int8_t line_base;
	bool starts_as_statement;
};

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

/* That of the unit which holds @die. If it is missing or invalid, its cursors are empty. */
static struct line_header line_header__of(const struct dwarf_file *file, Dwarf_Die *die)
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
	case DW_FORM_data2 ... DW_FORM_data8:
		*number =
			cursor__number(in, form == DW_FORM_data1 ? 1 : 2 << (form - DW_FORM_data2));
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

/*
 * Returns, by file number, the path of each file that source_path__matches() @suffix, as libdw
 * spells it, and NULL for the others. Returns NULL if the names cannot be read.
 */
static GPtrArray *line_header__find_files(const struct line_header *header,
					  const struct dwarf_file *file, const char *build_folder,
					  const char *suffix)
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
	Dwarf_Attribute attribute;
	struct line_header header;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) ||
	    dwarf_cu_getdwarf(attribute.cu) != file->dwarf ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	header = line_header__of(file, &unit);
	paths = line_header__find_files(&header, file, die__string(&unit, DW_AT_comp_dir), "");
	return paths && index < paths->len ? g_steal_pointer(&paths->pdata[index]) : NULL;
}

enum {
	BYTES_PER_THREAD = 256 << 10
};

struct line_program {
	struct row_request *request;
	struct line_header header;
};

/* The registers of a line program. */
struct line_machine {
	struct statement_row row, latest_statement;
	bool is_statement;
};

static struct line_machine line_machine__start(const struct line_program *program)
{
	return (struct line_machine){ { .file = 1, .line = 1 },
				      .is_statement = program->header.starts_as_statement };
}

static inline void line_machine__move_to(struct line_machine *machine, uint64_t address)
{
	machine->row.view = address == machine->row.address ? machine->row.view : 0;
	machine->row.address = address;
}

static inline void line_machine__advance(struct line_machine *machine,
					 const struct line_program *program, uint64_t steps)
{
	line_machine__move_to(machine,
			      machine->row.address + steps * program->header.instruction_size);
}

static inline bool is_wanted(const struct row_request *request, const struct statement_row *row)
{
	if (request->paths)
		return row->file < request->paths->len && request->paths->pdata[row->file];
	return request->lines[row->line % ROW_REQUEST_LINES];
}

static inline void line_machine__end_row(struct line_machine *machine,
					 const struct row_request *request)
{
	if ((machine->is_statement || request->paths) && is_wanted(request, &machine->row)) {
		struct statement_row row = machine->row;

		row.repeats_position = row.line == machine->latest_statement.line &&
				       row.column == machine->latest_statement.column &&
				       row.file == machine->latest_statement.file;
		g_array_append_val(request->rows, row);
	}
	if (machine->is_statement)
		machine->latest_statement = machine->row;
	machine->row.view++;
}

static inline void run_extended(struct line_machine *machine, const struct line_program *program,
				struct cursor *in)
{
	const uint64_t size = cursor__leb128(in);
	const uint8_t *bytes = in->at;

	if (!size || !cursor__skip(in, size))
		return;
	if (*bytes == DW_LNE_end_sequence)
		*machine = line_machine__start(program);
	else if (*bytes == DW_LNE_set_address)
		line_machine__move_to(machine, bytes__number(bytes + 1, MIN(size - 1, 8)));
}

static inline void run_standard(struct line_machine *machine, const struct line_program *program,
				struct cursor *in, unsigned int opcode)
{
	switch (opcode) {
	case 0:
		run_extended(machine, program, in);
		break;
	case DW_LNS_copy:
		line_machine__end_row(machine, program->request);
		break;
	case DW_LNS_advance_pc:
		line_machine__advance(machine, program, cursor__leb128(in));
		break;
	case DW_LNS_advance_line:
		machine->row.line += cursor__signed_leb128(in);
		break;
	case DW_LNS_set_file:
		machine->row.file = cursor__leb128(in);
		break;
	case DW_LNS_set_column:
		machine->row.column = cursor__leb128(in);
		break;
	case DW_LNS_negate_stmt:
		machine->is_statement = !machine->is_statement;
		break;
	case DW_LNS_const_add_pc:
		line_machine__advance(machine, program,
				      (255U - program->header.first_special) /
					      program->header.line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		line_machine__move_to(machine, machine->row.address + cursor__number(in, 2));
		break;
	default:
		for (unsigned int i = 0; i < program->header.operand_counts[opcode - 1]; i++)
			cursor__leb128(in);
	}
}

static void run_program(size_t index, void *programs)
{
	const struct line_program program = ((const struct line_program *)programs)[index];
	struct line_machine machine = line_machine__start(&program);

	for (struct cursor in = program.header.program; cursor__left(&in);) {
		const unsigned int opcode = *in.at++,
				   special = opcode - program.header.first_special;

		if (opcode < program.header.first_special) {
			run_standard(&machine, &program, &in, opcode);
			continue;
		}
		line_machine__advance(&machine, &program, special / program.header.line_range);
		machine.row.line += program.header.line_base + special % program.header.line_range;
		line_machine__end_row(&machine, program.request);
	}
}

static void row_request__clear(struct row_request *request)
{
	g_clear_pointer(&request->rows, g_array_unref);
	g_clear_pointer(&request->paths, g_ptr_array_unref);
}

GArray *row_requests__new(void)
{
	GArray *requests = array__new(struct row_request);

	g_array_set_clear_func(requests, (GDestroyNotify)row_request__clear);
	return requests;
}

void target__read_statements(struct target *target, struct row_request *requests, size_t count)
{
	g_autofree struct line_program *programs = g_new(struct line_program, count);
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		programs[i] = (struct line_program){
			&requests[i], line_header__of(&target->debug_info->main, &requests[i].die)
		};
		size += cursor__left(&programs[i].header.program);
	}
	parallel__for_each(count, size / BYTES_PER_THREAD + 1, run_program, programs);
}

/* Where DW_AT_stmt_list is in a top entry, unless long strings come before it. */
#define TOP_ENTRY_WINDOW 64

/* Offsets into a section, to be looked for among raw bytes. */
struct offset_set {
	GHashTable *all;
	bool low_bytes[256];
};

static void offset_set__add(struct offset_set *set, uint64_t offset)
{
	g_hash_table_add(set->all, GSIZE_TO_POINTER(offset));
	set->low_bytes[offset & 0xff] = true;
}

static bool offset_set__occurs_in(const struct offset_set *set, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i + 4 <= size; i++)
		if (set->low_bytes[bytes[i]] &&
		    g_hash_table_contains(set->all, GSIZE_TO_POINTER(bytes__number(bytes + i, 4))))
			return true;
	return false;
}

static void find_strings(const struct section *strings, const char *ending,
			 struct offset_set *found)
{
	size_t size = strlen(ending) + 1;
	const uint8_t *at = strings->data;

	while (at && (at = memmem(at, strings->data + strings->size - at, ending, size))) {
		/* The linker lets a string start inside another that ends like it. */
		size_t offset = at - strings->data;

		do
			offset_set__add(found, offset);
		while (offset && strings->data[--offset]);
		at += size;
	}
}

/* Finds the line tables whose headers hold @name, as text or by its offset in .debug_line_str. */
static void find_line_tables(const struct dwarf_file *file, const char *name,
			     struct offset_set *tables)
{
	struct cursor all = cursor__over(file->line.data, file->line.size);
	g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
	struct offset_set strings = { .all = offsets };

	find_strings(&file->line_str, name, &strings);
	while (cursor__left(&all)) {
		uint64_t offset = all.at - file->line.data, size;
		uint8_t offset_size;
		struct cursor in = cursor__dwarf_piece(&all, &offset_size);

		if (cursor__number(&in, 2) >= 5)
			cursor__skip(&in, 2);
		size = cursor__number(&in, offset_size);
		size = MIN(size, cursor__left(&in));
		if (!size)
			continue;
		if (memmem(in.at, size, name, strlen(name) + 1) ||
		    offset_set__occurs_in(&strings, in.at, size))
			offset_set__add(tables, offset);
	}
}

/*
 * Adds the units that own one of @tables, and returns how many of the tables have an owner.
 * Decoding a top entry takes most of its unit's abbreviations, so at a
 * @by_bytes only those are decoded whose first bytes hold a table's offset.
 */
static size_t find_owners(struct dwarf_file *file, const struct offset_set *tables, bool by_bytes,
			  GPtrArray *owners)
{
	g_autoptr(GHashTable) owned = g_hash_table_new(NULL, NULL);
	struct unit *unit;

	g_ptr_array_set_size(owners, 0);
	for (size_t i = 0; (unit = dwarf_file__peek_unit(file, i)); i++) {
		size_t size =
			MIN(file->info.data + unit->end - unit->first_entry, TOP_ENTRY_WINDOW);
		Dwarf_Attribute attribute;
		Dwarf_Word table;
		Dwarf_Die top;

		if ((unit->type != DW_UT_compile && unit->type != DW_UT_skeleton) ||
		    (by_bytes && !offset_set__occurs_in(tables, unit->first_entry, size)))
			continue;
		if (!unit__top(unit, &top) ||
		    dwarf_formudata(dwarf_attr(&top, DW_AT_stmt_list, &attribute), &table) ||
		    !g_hash_table_contains(tables->all, GSIZE_TO_POINTER(table)))
			continue;
		g_hash_table_add(owned, GSIZE_TO_POINTER(table));
		g_ptr_array_add(owners, unit);
	}
	return g_hash_table_size(owned);
}

static void narrow_down(struct dwarf_file *file, const char *suffix, GPtrArray *units)
{
	g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
	struct offset_set tables = { .all = offsets };

	find_line_tables(file, source_path__last_part(suffix), &tables);
	if (g_hash_table_size(offsets) &&
	    find_owners(file, &tables, true, units) < g_hash_table_size(offsets))
		find_owners(file, &tables, false, units);
}

static struct error *request_file(const struct dwarf_file *file, const struct unit *unit,
				  const char *suffix, GArray *requests)
{
	struct row_request request = { 0 };
	struct line_header header;

	unit__top(unit, &request.die);
	header = line_header__of(file, &request.die);
	request.paths = line_header__find_files(&header, file,
						die__string(&request.die, DW_AT_comp_dir), suffix);
	if (!request.paths)
		return elf_file__damaged(file->file, "a line table is invalid");
	request.rows = array__new(struct statement_row);
	g_array_append_val(requests, request);
	return NULL;
}

struct error *target__units_with_file(struct target *target, const char *suffix, GArray **ret)
{
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	g_autoptr(GArray) requests = row_requests__new();
	struct dwarf_file *file;

	*ret = row_requests__new();
	TRY(target__need_dwarf(target));
	file = &target->debug_info->main;
	narrow_down(file, suffix, candidates);
	ptr_array_for_each (const struct unit, unit, candidates)
		TRY(request_file(file, unit, suffix, requests));
	target__read_statements(target, (struct row_request *)(void *)requests->data,
				requests->len);
	for (guint i = 0; i < requests->len; i++) {
		struct row_request *request = &g_array_index(requests, struct row_request, i);

		if (!request->rows->len ||
		    !target__open_unit(target, candidates->pdata[i], &request->die))
			continue;
		g_array_append_val(*ret, *request);
		*request = (struct row_request){ 0 };
	}
	return file->is_damaged ? dwarf_file__damaged(file) : NULL;
}
