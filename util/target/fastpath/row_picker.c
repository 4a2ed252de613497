/*
 * Runs line programs for the statements of a few lines or files. libdw would build and sort each
 * whole table, which takes many times as long, and on one thread.
 */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/base/parallel.h"
#include "util/target/fastpath/line_header.h"

enum {
	BYTES_PER_THREAD = 256 << 10
};

struct line_program {
	struct row_request *request;
	struct line_header header;
};

/* The registers of a line program. */
struct machine {
	struct picked_row row, latest_statement;
	bool is_statement;
};

static struct machine machine__start(const struct line_program *program)
{
	return (struct machine){ { .file = 1, .line = 1 },
				 .is_statement = program->header.starts_as_statement };
}

static inline void machine__move_to(struct machine *machine, uint64_t address)
{
	machine->row.view = address == machine->row.address ? machine->row.view : 0;
	machine->row.address = address;
}

static inline void machine__advance(struct machine *machine, const struct line_program *program,
				    uint64_t steps)
{
	machine__move_to(machine, machine->row.address + steps * program->header.instruction_size);
}

static inline bool is_wanted(const struct row_request *request, const struct picked_row *row)
{
	if (request->paths)
		return row->file < request->paths->len && request->paths->pdata[row->file];
	return request->lines[row->line % ROW_REQUEST_LINES];
}

static inline void machine__end_row(struct machine *machine, const struct row_request *request)
{
	if (machine->is_statement) {
		if (is_wanted(request, &machine->row)) {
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
				 (255U - program->header.first_special) /
					 program->header.line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine__move_to(machine, machine->row.address + cursor__number(in, 2));
		break;
	default:
		for (unsigned int i = 0; i < program->header.operand_counts[opcode - 1]; i++)
			cursor__leb128(in);
	}
}

static void run_program(size_t index, void *programs)
{
	const struct line_program program = ((const struct line_program *)programs)[index];
	struct machine machine = machine__start(&program);

	for (struct cursor in = program.header.program; cursor__left(&in);) {
		const unsigned int opcode = *in.at++,
				   special = opcode - program.header.first_special;

		if (opcode < program.header.first_special) {
			run_standard(&machine, &program, &in, opcode);
			continue;
		}
		machine__advance(&machine, &program, special / program.header.line_range);
		machine.row.line += program.header.line_base + special % program.header.line_range;
		machine__end_row(&machine, program.request);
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

void target__pick_rows(struct target *target, struct row_request *requests, size_t count)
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
