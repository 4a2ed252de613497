/* The header of a line table. libdw gives none of it without decoding and sorting all rows. */
#pragma once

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

/* That of the unit which holds @die. If it is missing or invalid, its cursors are empty. */
struct line_header line_header__of(const struct dwarf_file *file, Dwarf_Die *die);

/*
 * Returns, by file number, the path of each file that source_path__matches() @suffix, as libdw
 * spells it, and NULL for the others. Returns NULL if the names cannot be read.
 */
GPtrArray *line_header__find_files(const struct line_header *header, const struct dwarf_file *file,
				   const char *build_folder, const char *suffix);
