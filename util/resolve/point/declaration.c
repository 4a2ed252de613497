/*
 * Go gives a function no DW_AT_decl_line before 1.20, and one that it inlines no DW_AT_decl_file.
 * Both are then worked out from the line table, the source and the parameters.
 */
#include "util/resolve/point/declaration.h"

#include <string.h>

#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/source.h"

/* The earliest source line of @function's own code. A prologue has the line of the declaration. */
static struct line_row find_first_row(Dwarf_Die *function)
{
	const struct line_rows rows = line_rows__of(function);
	const bool is_inlined = dwarf_tag(function) == DW_TAG_inlined_subroutine;
	struct line_row first = { 0 };
	Dwarf_Die inner;

	die_for_each_range (start, end, function) {
		for (size_t i = line_rows__find(&rows, start); i < line_rows__find(&rows, end);
		     i++) {
			const struct line_row row = line_rows__get(&rows, i);

			if (row.ends_sequence || die__inlined_at(function, row.address, &inner))
				continue;
			if (row.ends_prologue && !is_inlined)
				return row;
			if (!first.line || (row.line < first.line && row.file == first.file))
				first = (struct line_row){ .file = row.file, .line = row.line };
		}
	}
	return first;
}

/* The nearest line with the keyword, from @first upwards. A named function's starts with it. */
static unsigned int find_keyword(struct resolver *resolver, Dwarf_Die *function,
				 const struct line_row *first)
{
	const bool is_literal =
		g_regex_match_simple("\\.func[0-9.]+$", dwarf_diename(function) ?: "", 0, 0);
	autofree(source) source = NULL;

	error__free(source__open(resolver, function, first->file, &source));
	if (!source || first->line > source__line_count(source))
		return 0;
	for (unsigned int number = first->line; number; number--) {
		size_t length;
		const char *text = source__line(source, number, &length);

		if (is_literal ? memmem(text, length, "func(", strlen("func(")) != NULL
			       : g_str_has_prefix(text, "func "))
			return number;
	}
	return 0;
}

static unsigned int find_first_parameter(Dwarf_Die *function)
{
	die_for_each_child (child, function)
		if (dwarf_tag(child) == DW_TAG_formal_parameter &&
		    die__number(child, DW_AT_decl_line))
			return (unsigned int)die__number(child, DW_AT_decl_line);
	return 0;
}

struct declaration declaration__of(struct resolver *resolver, Dwarf_Die *function)
{
	struct declaration found = { die__file(function, DW_AT_decl_file),
				     (unsigned int)die__number(function, DW_AT_decl_line) };
	struct line_row first;

	if ((found.file && found.line) || die__language(function) != LANGUAGE_GO)
		return found;
	first = find_first_row(function);
	if (!found.line && first.line)
		found.line = first.ends_prologue ? first.line
						 : find_keyword(resolver, function, &first)
							   ?: find_first_parameter(function);
	found.file = found.line ? found.file ?: first.file : NULL;
	return found;
}
