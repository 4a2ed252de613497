/*
 * .gopclntab, the table by which Go's runtime names functions and lines and walks its stacks, and
 * which is therefore still there after linking with -s -w. This reads the formats from Go 1.18 on.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/target/file/elf_file.h"

struct pclntab {
	const struct elf_file *file;
	bool has_start_lines; /* from Go 1.20 */
	unsigned int quantum; /* the unit of its distances in code */
	uint64_t function_count, text;
	struct cursor names, units, files, values, functions;
	uint64_t funcdata; /* the address from which that counts, or 0 if it is not known */
};

struct go_function {
	uint64_t entry, end;
	const char *name;
	uint32_t unit; /* the functions of one package have the same */
	uint32_t start_line; /* or 0 */
	bool is_outermost; /* of a stack */
	/* Its tables for pclntab__values(): */
	uint32_t frame_sizes, files, lines, inlined_calls;
	uint64_t inline_tree; /* an address, or 0 */
};

/* A number that holds from @start up to the next one's. */
struct pc_value {
	uint64_t start;
	int32_t value;
};

struct go_inlined_call {
	const char *name;
	uint64_t parent_pc; /* an instruction with the call's own line, in the function around it */
	uint32_t start_line; /* or 0 */
};

/* Each returns false if there is none, or it is damaged. */
bool pclntab__open(const struct elf_file *file, struct pclntab *ret);
bool pclntab__function(const struct pclntab *table, uint64_t index, struct go_function *ret);
bool pclntab__inlined_call(const struct pclntab *table, const struct go_function *function,
			   int32_t index, struct go_inlined_call *ret);

/* Replaces @values with a struct pc_value for each step of a table, and a last one of -1 at its
 * end. */
void pclntab__values(const struct pclntab *table, const struct go_function *function,
		     uint32_t offset, GArray *values);
/* Returns "?" for a number that names none. */
const char *pclntab__file(const struct pclntab *table, const struct go_function *function,
			  int32_t number);
