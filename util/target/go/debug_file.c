/*
 * Writes symbols, and DWARF 4 for functions, inlined calls, lines and frames, so that all that
 * reads a debug file serves these programs unchanged. There are no variables or types. Each run of
 * functions from one package is a unit.
 */
#include "util/target/go/debug_file.h"

#include <dwarf.h>

#include "arch/arch.h"
#include "util/base/arena.h"
#include "util/base/array.h"
#include "util/target/go/pclntab.h"

enum part {
	PART_SYMBOLS,
	PART_STRINGS,
	PART_INFO,
	PART_ABBREV,
	PART_LINE,
	PART_RANGES,
	PART_FRAME,
	PART_COUNT
};

enum abbreviation {
	ABBREV_UNIT = 1,
	ABBREV_FUNCTION,
	ABBREV_ORIGIN,
	ABBREV_INLINED,
};

enum {
	INLINE_DEPTH_LIMIT = 64
};

/* clang-format off */
#define DECLARATION \
	DW_AT_name, DW_FORM_string, DW_AT_decl_file, DW_FORM_udata, DW_AT_decl_line, DW_FORM_udata
#define EXTENT DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr

static const uint8_t abbreviations[] = {
	ABBREV_UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_name, DW_FORM_string, DW_AT_producer, DW_FORM_string,
		DW_AT_language, DW_FORM_data1, DW_AT_stmt_list, DW_FORM_sec_offset, EXTENT, 0, 0,
	ABBREV_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_yes,
		DECLARATION, EXTENT, DW_AT_external, DW_FORM_flag_present, 0, 0,
	ABBREV_ORIGIN, DW_TAG_subprogram, DW_CHILDREN_no,
		DECLARATION, DW_AT_inline, DW_FORM_data1, 0, 0,
	ABBREV_INLINED, DW_TAG_inlined_subroutine, DW_CHILDREN_yes,
		DW_AT_abstract_origin, DW_FORM_ref4, DW_AT_call_file, DW_FORM_udata,
		DW_AT_call_line, DW_FORM_udata, DW_AT_ranges, DW_FORM_sec_offset, 0, 0,
	0
};
/* clang-format on */

struct inlined_call {
	struct go_inlined_call go;
	int32_t parent; /* an index, or -1 for the function itself */
	uint32_t origin; /* the offset of its DIE in the unit; 0 if the call has no code */
};

struct dwarf_writer {
	struct pclntab table;
	const struct arch *arch;
	GByteArray *parts[PART_COUNT];
	/* Of the unit at hand: */
	size_t unit_start, high_pc_at;
	uint64_t low_pc;
	GByteArray *file_names, *rows;
	GHashTable *file_numbers, *origins; /* by name */
	/* Of the function at hand: */
	struct go_function function;
	GArray *files, *lines, *frame_sizes, *call_indexes; /* of struct pc_value */
	GArray *calls; /* of struct inlined_call */
};

static void put(GByteArray *out, uint64_t number, size_t size)
{
	g_byte_array_append(out, (const uint8_t *)&number, size);
}

static void put_leb128(GByteArray *out, int64_t number)
{
	for (; number < -64 || number > 63; number >>= 7)
		put(out, number | 0x80, 1);
	put(out, number & 0x7f, 1);
}

static void put_string(GByteArray *out, const char *text)
{
	g_byte_array_append(out, (const uint8_t *)text, strlen(text) + 1);
}

/* Fills in the length with which the bytes from @start on begin. */
static void end_length(GByteArray *out, size_t start)
{
	memcpy(out->data + start, &(uint32_t){ out->len - start - 4 }, 4);
}

static const struct pc_value *step_at(const GArray *values, uint64_t address)
{
	const struct pc_value *low = &g_array_index(values, struct pc_value, 0);

	for (size_t count = values->len; count > 1; count -= count / 2)
		if (low[count / 2].start <= address)
			low += count / 2;
	return low;
}

static uint32_t file_at(struct dwarf_writer *writer, uint64_t address)
{
	const char *name = pclntab__file(&writer->table, &writer->function,
					 step_at(writer->files, address)->value);

	if (!g_hash_table_contains(writer->file_numbers, name)) {
		g_hash_table_insert(writer->file_numbers, (void *)name,
				    GUINT_TO_POINTER(g_hash_table_size(writer->file_numbers) + 1));
		put_string(writer->file_names, name);
		put(writer->file_names, 0, 3); /* its folder, time and size */
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(writer->file_numbers, name));
}

static uint32_t line_at(const struct dwarf_writer *writer, uint64_t address)
{
	return MAX(step_at(writer->lines, address)->value, 0);
}

static void put_extended(GByteArray *out, unsigned int opcode, uint64_t operand, size_t size)
{
	put(out, (1 + size) << 8 | opcode << 16, 3);
	put(out, operand, size);
}

/* A function is one sequence, with a row wherever its file or its line changes. */
static void write_rows(struct dwarf_writer *writer)
{
	const struct go_function *function = &writer->function;
	int64_t line = 1;

	put_extended(writer->rows, DW_LNE_set_address, function->entry, 8);
	for (uint64_t at = function->entry, next; at < function->end; at = next) {
		const struct pc_value *steps[] = { step_at(writer->lines, at),
						   step_at(writer->files, at) };

		next = function->end;
		for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
			const GArray *all = i ? writer->files : writer->lines;

			if (steps[i] != &g_array_index(all, struct pc_value, all->len - 1))
				next = MIN(next, steps[i][1].start);
		}
		put(writer->rows, DW_LNS_set_file, 1);
		put_leb128(writer->rows, file_at(writer, at));
		put(writer->rows, DW_LNS_advance_line, 1);
		put_leb128(writer->rows, line_at(writer, at) - line);
		put(writer->rows, DW_LNS_copy | DW_LNS_advance_pc << 8, 2);
		put_leb128(writer->rows, (int64_t)(next - at));
		line = line_at(writer, at);
	}
	put_extended(writer->rows, DW_LNE_end_sequence, 0, 0);
}

static unsigned int return_column(const struct arch *arch)
{
	return arch->pushed_by_call ? arch->program_counter : arch->link_register;
}

static void write_common_frame(struct dwarf_writer *writer)
{
	const struct arch *arch = writer->arch;
	GByteArray *out = writer->parts[PART_FRAME];
	const uint8_t fields[] = { 1,
				   0,
				   1,
				   0x7f /* offsets count down by bytes */,
				   return_column(arch),
				   DW_CFA_def_cfa,
				   arch->stack_pointer,
				   arch->pushed_by_call };

	put(out, (uint64_t)UINT32_MAX << 32, 8);
	g_byte_array_append(out, fields, sizeof(fields));
	end_length(out, 0);
}

/* Where a call pushes nothing, Go keeps the return address at the bottom of a frame. */
static void write_frame(struct dwarf_writer *writer)
{
	const unsigned int pushed = writer->arch->pushed_by_call;
	GByteArray *out = writer->parts[PART_FRAME];
	const size_t start = out->len;

	put(out, 0, 8);
	put(out, writer->function.entry, 8);
	put(out, writer->function.end - writer->function.entry, 8);
	for (guint i = 0; i + 1 < writer->frame_sizes->len; i++) {
		const struct pc_value *step =
			&g_array_index(writer->frame_sizes, struct pc_value, i);
		const int64_t size = MAX(step->value, 0), depth = pushed ?: size;

		put(out, DW_CFA_def_cfa_offset, 1);
		put_leb128(out, size + pushed);
		put(out,
		    writer->function.is_outermost ? DW_CFA_undefined
		    : depth			  ? DW_CFA_offset_extended
						  : DW_CFA_same_value,
		    1);
		put(out, return_column(writer->arch), 1);
		if (depth && !writer->function.is_outermost)
			put_leb128(out, depth);
		put(out, DW_CFA_advance_loc4 | (step[1].start - step->start) << 8, 5);
	}
	end_length(out, start);
}

static struct inlined_call *call_at(const struct dwarf_writer *writer, int32_t index)
{
	return &g_array_index(writer->calls, struct inlined_call, index);
}

/* Reads the call @index and those around it, whose indexes are lower, and writes their origins. */
static void read_call(struct dwarf_writer *writer, int32_t index, uint64_t address)
{
	GByteArray *info = writer->parts[PART_INFO];

	while (index >= 0 && index <= UINT16_MAX) {
		struct inlined_call *call;

		g_array_set_size(writer->calls, MAX(writer->calls->len, (guint)index + 1));
		call = call_at(writer, index);
		if (call->origin ||
		    !pclntab__inlined_call(&writer->table, &writer->function, index, &call->go))
			return;
		call->parent =
			MIN(step_at(writer->call_indexes, call->go.parent_pc)->value, index - 1);
		call->origin =
			GPOINTER_TO_UINT(g_hash_table_lookup(writer->origins, call->go.name));
		if (!call->origin) {
			call->origin = info->len - writer->unit_start;
			g_hash_table_insert(writer->origins, (void *)call->go.name,
					    GUINT_TO_POINTER(call->origin));
			put(info, ABBREV_ORIGIN, 1);
			put_string(info, call->go.name);
			put_leb128(info, file_at(writer, address));
			put_leb128(info, call->go.start_line);
			put(info, DW_INL_inlined, 1);
		}
		address = call->go.parent_pc;
		index = call->parent;
	}
}

static bool lies_within(const struct dwarf_writer *writer, int32_t inner, int32_t outer)
{
	while (inner > outer && inner < (int32_t)writer->calls->len &&
	       call_at(writer, inner)->origin)
		inner = call_at(writer, inner)->parent;
	return inner == outer;
}

static void write_ranges(struct dwarf_writer *writer, int32_t index)
{
	GByteArray *out = writer->parts[PART_RANGES];
	bool was_inside = false;

	array_for_each (const struct pc_value, step, writer->call_indexes) {
		if (lies_within(writer, step->value, index) == was_inside)
			continue;
		put(out, step->start - writer->low_pc, 8);
		was_inside = !was_inside;
	}
	put(out, 0, 8);
	put(out, 0, 8);
}

static void write_calls(struct dwarf_writer *writer, int32_t parent, unsigned int depth)
{
	GByteArray *info = writer->parts[PART_INFO];

	for (int32_t i = parent + 1; i < (int32_t)writer->calls->len && depth < INLINE_DEPTH_LIMIT;
	     i++) {
		const struct inlined_call *call = call_at(writer, i);

		if (!call->origin || MAX(call->parent, -1) != parent)
			continue;
		put(info, ABBREV_INLINED | (uint64_t)call->origin << 8, 5);
		put_leb128(info, file_at(writer, call->go.parent_pc));
		put_leb128(info, line_at(writer, call->go.parent_pc));
		put(info, writer->parts[PART_RANGES]->len, 4);
		write_ranges(writer, i);
		write_calls(writer, i, depth + 1);
	}
	put(info, 0, 1);
}

static void write_function(struct dwarf_writer *writer)
{
	struct go_function *function = &writer->function;
	GByteArray *info = writer->parts[PART_INFO];
	Elf64_Sym symbol = { writer->parts[PART_STRINGS]->len, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			     .st_shndx = PART_COUNT + 1, function->entry };

	pclntab__values(&writer->table, function, function->frame_sizes, writer->frame_sizes);
	/* The list of functions counts the padding after each. */
	if (writer->frame_sizes->len > 1)
		function->end = step_at(writer->frame_sizes, function->end)->start;
	pclntab__values(&writer->table, function, function->files, writer->files);
	pclntab__values(&writer->table, function, function->lines, writer->lines);
	pclntab__values(&writer->table, function, function->inlined_calls, writer->call_indexes);
	symbol.st_size = function->end - function->entry;
	g_byte_array_append(writer->parts[PART_SYMBOLS], (const uint8_t *)&symbol, sizeof(symbol));
	put_string(writer->parts[PART_STRINGS], function->name);
	write_rows(writer);
	write_frame(writer);
	g_array_set_size(writer->calls, 0);
	array_for_each (const struct pc_value, step, writer->call_indexes)
		read_call(writer, step->value, step->start);
	put(info, ABBREV_FUNCTION, 1);
	put_string(info, function->name);
	put_leb128(info, file_at(writer, function->entry));
	put_leb128(info, function->start_line);
	put(info, function->entry, 8);
	put(info, function->end, 8);
	write_calls(writer, -1, 0);
	memcpy(info->data + writer->high_pc_at, &function->end, 8);
}

static void begin_unit(struct dwarf_writer *writer)
{
	GByteArray *info = writer->parts[PART_INFO];

	writer->unit_start = info->len;
	writer->low_pc = writer->function.entry;
	put(info, (uint64_t)4 << 32, 6); /* the length and the version */
	put(info, (uint64_t)8 << 32 | (uint64_t)ABBREV_UNIT << 40, 6);
	put_string(info, "go");
	put_string(info, PRODUCER_GOPCLNTAB);
	put(info, DW_LANG_Go | (uint64_t)writer->parts[PART_LINE]->len << 8, 5);
	put(info, writer->low_pc, 8);
	writer->high_pc_at = info->len;
	put(info, 0, 8);
}

static void end_unit(struct dwarf_writer *writer)
{
	/* From the least instruction's size to the empty list of folders. No special opcode is
	 * used. */
	static const uint8_t fields[] = { 1, 1, true, 0, 1, DW_LNS_set_file + 1, 0, 1, 1, 1, 0 };
	GByteArray *line = writer->parts[PART_LINE];
	const size_t start = line->len;

	put(writer->parts[PART_INFO], 0, 1);
	end_length(writer->parts[PART_INFO], writer->unit_start);
	put(line, (uint64_t)4 << 32, 6);
	put(line, sizeof(fields) + writer->file_names->len + 1, 4);
	g_byte_array_append(line, fields, sizeof(fields));
	g_byte_array_append(line, writer->file_names->data, writer->file_names->len);
	put(line, 0, 1);
	g_byte_array_append(line, writer->rows->data, writer->rows->len);
	end_length(line, start);
	g_byte_array_set_size(writer->file_names, 0);
	g_byte_array_set_size(writer->rows, 0);
	g_hash_table_remove_all(writer->file_numbers);
	g_hash_table_remove_all(writer->origins);
}

static void write_all(struct dwarf_writer *writer)
{
	uint64_t unit = UINT64_MAX, end = 0;

	g_byte_array_append(writer->parts[PART_ABBREV], abbreviations, sizeof(abbreviations));
	g_byte_array_append(writer->parts[PART_SYMBOLS], (const uint8_t *)&(Elf64_Sym){ 0 },
			    sizeof(Elf64_Sym));
	put(writer->parts[PART_STRINGS], 0, 1);
	write_common_frame(writer);
	for (uint64_t i = 0; i < writer->table.function_count; i++) {
		/* Those that were linked in from C have no tables, and the linker's own no code. */
		if (!pclntab__function(&writer->table, i, &writer->function) ||
		    !writer->function.lines || writer->function.entry < end)
			continue;
		if (writer->function.unit != unit && end)
			end_unit(writer);
		if (writer->function.unit != unit)
			begin_unit(writer);
		unit = writer->function.unit;
		end = writer->function.end;
		write_function(writer);
	}
	if (end)
		end_unit(writer);
}

static GByteArray *own_bytes(struct arena *arena)
{
	return arena__own(arena, g_byte_array_unref, g_byte_array_new());
}

struct elf_file *go_debug_file__make(const struct elf_file *program)
{
	autofree(arena) arena = NULL;
	struct dwarf_writer writer = { .arch = arch__for_elf(program->header.e_machine) };
	GArray **const steps[] = { &writer.files, &writer.lines, &writer.frame_sizes,
				   &writer.call_indexes };
	struct made_section sections[PART_COUNT + 1] = {
		{ ".symtab", { .sh_type = SHT_SYMTAB, .sh_link = PART_STRINGS + 1, .sh_info = 1 } },
		{ ".strtab", { .sh_type = SHT_STRTAB } },
		{ ".debug_info" },
		{ ".debug_abbrev" },
		{ ".debug_line" },
		{ ".debug_ranges" },
		{ ".debug_frame" },
		{ ".text" },
	};

	if (!writer.arch || !program->code || !pclntab__open(program, &writer.table))
		return NULL;
	arena = arena__new();
	for (size_t i = 0; i < PART_COUNT; i++) {
		sections[i].data = writer.parts[i] = own_bytes(arena);
		sections[i].header.sh_type = sections[i].header.sh_type ?: SHT_PROGBITS;
	}
	sections[PART_COUNT].header = program->code->header;
	sections[PART_COUNT].header.sh_type = SHT_NOBITS;
	/* After -w alone the program has its own, with data too. */
	if (elf_file__section_of_type(program, SHT_SYMTAB))
		sections[PART_SYMBOLS].header.sh_type = SHT_PROGBITS;
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		*steps[i] = arena__array(arena, struct pc_value);
	writer.calls = arena__array(arena, struct inlined_call);
	writer.file_names = own_bytes(arena);
	writer.rows = own_bytes(arena);
	writer.file_numbers = arena__table(arena);
	writer.origins = arena__table(arena);
	write_all(&writer);
	return writer.low_pc ? elf_file__assemble(program, sections, G_N_ELEMENTS(sections)) : NULL;
}
