/* From an address back to the source, for -l. */
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/declaration.h"
#include "util/resolve/resolve.h"

/* Whether @line has a statement that starts at @address. */
static bool starts_line(const struct line_rows *rows, uint64_t address, struct line_row *ret)
{
	for (size_t i = line_rows__find(rows, address + 1); i--;) {
		const struct line_row row = line_rows__get(rows, i);

		if (row.address != address)
			break;
		if (row.is_statement && source_path__same(row.file, ret->file) &&
		    row.line >= ret->line) {
			*ret = row;
			return true;
		}
	}
	return false;
}

/* The start of an inlined instance is told as the line that calls it. */
static void describe_inside(struct resolver *resolver, Dwarf_Die function, uint64_t address,
			    struct description *description)
{
	const struct line_rows rows = line_rows__of(&function);
	struct line_row row = { 0 };
	Dwarf_Die inner;
	uint64_t entry;

	while (!row.line && die__inlined_at(&function, address, &inner)) {
		if (die__entry(&inner, &entry) && entry == address)
			row = (struct line_row){ .file = die__file(&inner, DW_AT_call_file),
						 .line = (unsigned int)die__number(
							 &inner, DW_AT_call_line) };
		else
			function = inner;
	}
	const struct declaration declaration = declaration__of(resolver, &function);
	const unsigned int top = declaration.line;

	if (!row.line) {
		row = (struct line_row){ .file = declaration.file, .line = top };
		if (!starts_line(&rows, address, &row))
			row.line = top;
	}
	/* Where no line says it, the offset into the symbol does. */
	if (!top || row.line <= top || !dwarf_diename(&function)) {
		if (line_rows__covering(&rows, address, &row) &&
		    source_path__same(row.file, description->file))
			description->line = row.line;
		return;
	}
	*description = (struct description){ dwarf_diename(&function), row.file, row.line,
					     row.line - top };
}

void resolve__describe(struct target *target, uint64_t address, struct description *ret)
{
	static const struct resolve_options options;
	autofree(arena) arena = arena__new();
	autofree(resolver) resolver = resolver__new(target, &options, arena);
	struct declaration declaration;
	Dwarf_Die function;
	struct symbol symbol;
	uint64_t entry;

	*ret = (struct description){ 0 };
	if (target__symbol_at(target, address, &symbol))
		*ret = (struct description){ symbol.name, .offset = address - symbol.address };
	address = patch_area__skip(target, address);
	if (!target__function_at(target, address, &function))
		return;
	declaration = declaration__of(resolver, &function);
	ret->file = declaration.file;
	ret->line = declaration.line;
	if (die__entry(&function, &entry) && entry == address)
		*ret = (struct description){ dwarf_diename(&function) ?: ret->function, ret->file,
					     ret->line };
	else
		describe_inside(resolver, function, address, ret);
}
