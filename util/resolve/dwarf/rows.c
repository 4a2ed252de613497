#include "util/resolve/dwarf/rows.h"

struct rows rows__of(Dwarf_Die *die)
{
	struct rows rows;
	Dwarf_Die unit;

	if (dwarf_getsrclines(dwarf_diecu(die, &unit, NULL, NULL), &rows.lines, &rows.count))
		return (struct rows){ 0 };
	return rows;
}

unsigned int rows__line(const struct rows *rows, size_t index)
{
	int line = 0;

	dwarf_lineno(dwarf_onesrcline(rows->lines, index), &line);
	return (unsigned int)line;
}

static uint64_t address_of(const struct rows *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows->lines, index), &address);
	return address;
}

struct row rows__get(const struct rows *rows, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(rows->lines, index);
	struct row row = { .address = address_of(rows, index),
			   .file = dwarf_linesrc(line, NULL, NULL) ?: "",
			   .line = rows__line(rows, index) };
	int column = 0;

	dwarf_linecol(line, &column);
	row.column = (unsigned int)column;
	dwarf_linebeginstatement(line, &row.is_statement);
	dwarf_lineprologueend(line, &row.ends_prologue);
	dwarf_lineendsequence(line, &row.ends_sequence);
	row.is_statement &= !row.ends_sequence;
	return row;
}

size_t rows__find(const struct rows *rows, uint64_t address)
{
	return BISECT(i, rows->count, address_of(rows, i) < address);
}

bool rows__covering(const struct rows *rows, uint64_t address, struct row *ret)
{
	const size_t after = rows__find(rows, address + 1);

	if (!after)
		return false;
	*ret = rows__get(rows, after - 1);
	return !ret->ends_sequence;
}

unsigned int rows__view(const struct rows *rows, size_t index)
{
	unsigned int view = 0;

	for (size_t i = rows__find(rows, address_of(rows, index)); i < index; i++)
		view += !rows__get(rows, i).ends_sequence;
	return view;
}
