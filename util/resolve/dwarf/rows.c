#include "util/resolve/dwarf/rows.h"

struct line_rows line_rows__of(Dwarf_Die *die)
{
	struct line_rows rows;
	Dwarf_Die unit;

	if (dwarf_getsrclines(dwarf_diecu(die, &unit, NULL, NULL), &rows.lines, &rows.count))
		return (struct line_rows){ 0 };
	return rows;
}

unsigned int line_rows__line(const struct line_rows *rows, size_t index)
{
	int line = 0;

	dwarf_lineno(dwarf_onesrcline(rows->lines, index), &line);
	return (unsigned int)line;
}

static uint64_t address_of(const struct line_rows *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows->lines, index), &address);
	return address;
}

struct line_row line_rows__get(const struct line_rows *rows, size_t index)
{
	Dwarf_Line *line = dwarf_onesrcline(rows->lines, index);
	struct line_row row = { .address = address_of(rows, index),
				.file = dwarf_linesrc(line, NULL, NULL) ?: "",
				.line = line_rows__line(rows, index) };
	int column = 0;

	dwarf_linecol(line, &column);
	row.column = (unsigned int)column;
	dwarf_linebeginstatement(line, &row.is_statement);
	dwarf_lineprologueend(line, &row.ends_prologue);
	dwarf_lineendsequence(line, &row.ends_sequence);
	row.is_statement &= !row.ends_sequence;
	return row;
}

size_t line_rows__find(const struct line_rows *rows, uint64_t address)
{
	return BISECT(i, rows->count, address_of(rows, i) < address);
}

bool line_rows__covering(const struct line_rows *rows, uint64_t address, struct line_row *ret)
{
	const size_t after = line_rows__find(rows, address + 1);

	if (!after)
		return false;
	*ret = line_rows__get(rows, after - 1);
	return !ret->ends_sequence;
}

unsigned int line_rows__view(const struct line_rows *rows, size_t index)
{
	unsigned int view = 0;

	for (size_t i = line_rows__find(rows, address_of(rows, index)); i < index; i++)
		view += !line_rows__get(rows, i).ends_sequence;
	return view;
}
