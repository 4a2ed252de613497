/* A unit's line table, which libdw keeps sorted by address. */
#pragma once

#include "util/resolve/dwarf/die.h"

struct rows {
	Dwarf_Lines *lines;
	size_t count;
};

struct row {
	uint64_t address;
	const char *file;
	unsigned int line, column;
	bool is_statement; /* never for the mark that ends a sequence */
	bool ends_prologue;
	bool ends_sequence;
};

/* The table of the unit that holds @die. It is empty if there is none. */
struct rows rows__of(Dwarf_Die *die);
struct row rows__get(const struct rows *rows, size_t index);
/* Only the line of a row, which is quicker. */
unsigned int rows__line(const struct rows *rows, size_t index);
/* The index of the first row at or after @address. */
size_t rows__find(const struct rows *rows, uint64_t address);
/* The row that describes the instruction at @address. */
bool rows__covering(const struct rows *rows, uint64_t address, struct row *ret);
/* How many rows before this one share its address. */
unsigned int rows__view(const struct rows *rows, size_t index);
