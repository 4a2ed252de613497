/*
 * An assignment such as `n >>= 7` needs no instruction if the argument is a constant. The first
 * instruction of the call then lies past it. Only gcc's views can name the state before, and not
 * every instance has one.
 */
#include "util/resolve/value/assignment.h"

#include <string.h>

#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/source.h"
#include "util/resolve/value/evaluate.h"

static bool is_constant(const struct location *location)
{
	return location->kind == LOCATION_VALUE && location->fetch->op == FETCH_CONSTANT;
}

/* The line of the instance itself that the site is at, or else the next one. */
static unsigned int find_site_line(const struct srcloc *srcloc)
{
	Dwarf_Die function = srcloc->function, callee;
	const struct line_rows rows = line_rows__of(&function);
	struct line_row row = { 0 };

	line_rows__covering(&rows, srcloc->address, &row);
	row.address = srcloc->address;
	for (size_t i = line_rows__find(&rows, row.address + 1); !row.line && i < rows.count; i++)
		row = line_rows__get(&rows, i);
	if (die__inlined_at(&function, row.address, &callee))
		return die__number(&callee, DW_AT_call_line);
	return dwarf_haspc(&function, row.address) > 0 ? row.line : 0;
}

static bool is_assigned_in_source(struct resolver *resolver, const struct srcloc *srcloc,
				  const char *name)
{
	Dwarf_Die function = srcloc->function;
	const char *file = die__file(&function, DW_AT_decl_file);
	const struct source *source = file ? source__at_hand(resolver, &function, file) : NULL;
	const unsigned int top = die__number(&function, DW_AT_decl_line);
	const unsigned int line = source ? find_site_line(srcloc) : 0;
	g_autofree char *text = NULL, *word = NULL, *regex = NULL;
	const char *start, *last;
	size_t length;

	if (!top || line < top || line > source__line_count(source))
		return false;
	start = source__line(source, top, &length);
	last = source__line(source, line, &length);
	text = g_strndup(start, last + length - start);
	word = g_regex_escape_string(name, -1);
	/* Neither a member of that name, nor what it points to, nor a new variable of Rust. */
	regex = g_strdup_printf(
		"(?<![\\w.*]|->|let )%1$s\\s*([-+*/%%&|^]|<<|>>)?=[^=]|"
		"(?<![\\w.]|->)%1$s\\s*(\\+\\+|--)|(\\+\\+|--)\\s*%1$s(?![\\w.[]|->)",
		word);
	return g_regex_match_simple(regex, strchr(text, '{') ?: "", G_REGEX_RAW, 0);
}

bool parameter__may_be_assigned(const struct eval_context *eval, Dwarf_Die *parameter,
				const struct location *location)
{
	const struct location *first;

	if (eval->srcloc->view != VIEW_LAST || location__is_nowhere(location))
		return false;
	first = is_constant(location) ? variable__read_first_location(eval, parameter) : NULL;
	return (first && is_constant(first) && !fetch__equal(first->fetch, location->fetch)) ||
	       is_assigned_in_source(eval->resolver, eval->srcloc, dwarf_diename(parameter));
}
