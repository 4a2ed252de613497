/* A unit's line table, which libdw keeps sorted by address. */
#pragma once

#include "util/resolve/dwarf/die.h"

struct line_rows {
	Dwarf_Lines *lines;
	size_t count;
};

struct line_row {
	uint64_t address;
	const char *file;
	unsigned int line, column;
	bool is_statement; /* never for an end_sequence row */
	bool ends_prologue;
	bool ends_sequence;
};

/* The table of the unit that holds @die. It is empty if there is none. */
struct line_rows line_rows__of(Dwarf_Die *die);
struct line_row line_rows__get(const struct line_rows *rows, size_t index);
/* Only the line of a row, which is quicker. */
unsigned int line_rows__line(const struct line_rows *rows, size_t index);
/* The index of the first row at or after @address. */
size_t line_rows__find(const struct line_rows *rows, uint64_t address);
/* The row that describes the instruction at @address. */
bool line_rows__covering(const struct line_rows *rows, uint64_t address, struct line_row *ret);
/* How many rows before this one share its address. */
unsigned int line_rows__view(const struct line_rows *rows, size_t index);
