/*
 * Runs line programs for the statements of a few lines. libdw would build and sort each whole
 * table, which takes many times as long, and on one thread.
 */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/target/dwarf/debug_info.h"
#include "util/target/parallel.h"

enum {
	BYTES_PER_THREAD = 256 << 10
};

struct line_program {
	struct row_request *request;
	struct cursor in;
	const uint8_t *operand_counts;
	uint8_t instruction_size, line_range, first_special;
	int8_t line_base;
	bool starts_as_statement;
};

/* The registers of a line program. */
struct machine {
	struct picked_row row, latest_statement;
	bool is_statement;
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

/* One that is missing or invalid is empty. */
static struct line_program line_program__open(const struct dwarf_file *file,
					      struct row_request *request)
{
	uint8_t offset_size;
	struct line_program program = { request, find_table(file, &request->die, &offset_size) };
	const uint64_t version = cursor__number(&program.in, 2);
	struct cursor header;
	uint64_t header_size;

	cursor__skip(&program.in, version >= 5 ? 2 : 0);
	header_size = cursor__number(&program.in, offset_size);
	header = program.in;
	cursor__skip(&program.in, header_size);
	program.instruction_size = cursor__number(&header, 1);
	cursor__skip(&header, version >= 4);
	program.starts_as_statement = cursor__number(&header, 1);
	program.line_base = (int8_t)cursor__number(&header, 1);
	program.line_range = cursor__number(&header, 1);
	program.first_special = cursor__number(&header, 1);
	program.operand_counts = header.at;
	if (!cursor__skip(&header, program.first_special - UINT64_C(1)) || !program.line_range ||
	    version < 2 || version > 5)
		program.in = (struct cursor){ 0 };
	return program;
}

static struct machine machine__start(const struct line_program *program)
{
	return (struct machine){ { .file = 1, .line = 1 },
				 .is_statement = program->starts_as_statement };
}

static inline void machine__move_to(struct machine *machine, uint64_t address)
{
	machine->row.view = address == machine->row.address ? machine->row.view : 0;
	machine->row.address = address;
}

static inline void machine__advance(struct machine *machine, const struct line_program *program,
				    uint64_t steps)
{
	machine__move_to(machine, machine->row.address + steps * program->instruction_size);
}

static inline void machine__end_row(struct machine *machine, const struct row_request *request)
{
	if (machine->is_statement) {
		if (request->lines[machine->row.line % ROW_REQUEST_LINES]) {
			struct picked_row row = machine->row;

			row.follows_twin = row.line == machine->latest_statement.line &&
					   row.column == machine->latest_statement.column &&
					   row.file == machine->latest_statement.file;
			g_array_append_val(request->rows, row);
		}
		machine->latest_statement = machine->row;
	}
	machine->row.view++;
}

static inline void run_extended(struct machine *machine, const struct line_program *program,
				struct cursor *in)
{
	const uint64_t size = cursor__leb128(in);
	const uint8_t *bytes = in->at;

	if (!size || !cursor__skip(in, size))
		return;
	if (*bytes == DW_LNE_end_sequence)
		*machine = machine__start(program);
	else if (*bytes == DW_LNE_set_address)
		machine__move_to(machine, bytes__number(bytes + 1, MIN(size - 1, 8)));
}

static inline void run_standard(struct machine *machine, const struct line_program *program,
				struct cursor *in, unsigned int opcode)
{
	switch (opcode) {
	case 0:
		run_extended(machine, program, in);
		break;
	case DW_LNS_copy:
		machine__end_row(machine, program->request);
		break;
	case DW_LNS_advance_pc:
		machine__advance(machine, program, cursor__leb128(in));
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
		machine__advance(machine, program,
				 (255U - program->first_special) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine__move_to(machine, machine->row.address + cursor__number(in, 2));
		break;
	default:
		for (unsigned int i = 0; i < program->operand_counts[opcode - 1]; i++)
			cursor__leb128(in);
	}
}

static void run_program(size_t index, void *programs)
{
	const struct line_program program = ((const struct line_program *)programs)[index];
	struct machine machine = machine__start(&program);

	for (struct cursor in = program.in; cursor__left(&in);) {
		const unsigned int opcode = *in.at++, special = opcode - program.first_special;

		if (opcode < program.first_special) {
			run_standard(&machine, &program, &in, opcode);
			continue;
		}
		machine__advance(&machine, &program, special / program.line_range);
		machine.row.line += program.line_base + special % program.line_range;
		machine__end_row(&machine, program.request);
	}
}

void target__pick_rows(struct target *target, struct row_request *requests, size_t count)
{
	g_autofree struct line_program *programs = g_new(struct line_program, count);
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		programs[i] = line_program__open(&target->debug_info->main, &requests[i]);
		size += cursor__left(&programs[i].in);
	}
	parallel__for_each(count, size / BYTES_PER_THREAD + 1, run_program, programs);
}
