#include "util/resolve/value/contradiction.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/point/source.h"
#include "util/resolve/value/ctype.h"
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

/*
 * An assignment such as `n >>= 7` needs no instruction if the argument is a constant. The first
 * instruction of the call then lies past it. Only gcc's views can name the state before, and not
 * every instance has one. A number that the debug data computes is so often the outcome of a
 * `--n` that it needs no word from the source.
 */
static bool may_be_assigned(const struct eval_context *eval, Dwarf_Die *parameter,
			    const struct location *location)
{
	const struct location *first;

	if (eval->srcloc->view != VIEW_LAST)
		return false;
	if (location->kind == LOCATION_VALUE && !is_constant(location) &&
	    location->fetch->op != FETCH_REGISTER && ctype__of_die(parameter).kind == CTYPE_INTEGER)
		return true;
	first = is_constant(location) ? variable__read_first_location(eval, parameter) : NULL;
	return (first && is_constant(first) && !fetch__equal(first->fetch, location->fetch)) ||
	       is_assigned_in_source(eval->resolver, eval->srcloc, dwarf_diename(parameter));
}

/* The next instruction in straight code from the srcloc that uses the register @number, or NULL. */
static const struct instruction *find_next_use(const struct eval_context *eval, int64_t number)
{
	const struct body *body = body__of(eval->resolver, eval->srcloc);

	for (int i = body__find(body, eval->srcloc->address);
	     i >= 0 && i < (int)body->instructions->len; i++) {
		const struct instruction *at = body__at(body, i);

		if ((at->read | at->written) >> number & 1)
			return at;
		if (at->flow != FLOW_NEXT &&
		    (at->flow != FLOW_CALL || !(eval->resolver->arch->callee_saved >> number & 1)))
			break;
	}
	return NULL;
}

/*
 * Where a shift will drop the upper half of a value of @size bytes, LLVM computes only the lower
 * half rightly, and still gives that as the variable.
 */
static bool has_stray_bits(const struct eval_context *eval, const struct fetch *value,
			   uint64_t size)
{
	const struct instruction *use;

	if (!value || value->op == FETCH_MEMORY)
		return false;
	if (value->op != FETCH_REGISTER)
		return has_stray_bits(eval, value->left, size) ||
		       has_stray_bits(eval, value->right, size);
	use = find_next_use(eval, value->number);
	return use && use->left_shift >= size * 4;
}

/* Whether the straight code from the srcloc goes on to store into the stack slot at @address. */
static bool is_stored_later(const struct eval_context *eval, const struct fetch *address)
{
	const struct body *body = body__of(eval->resolver, eval->srcloc);
	const unsigned int stack_pointer = eval->resolver->arch->stack_pointer;

	for (int i = body__find(body, eval->srcloc->address);
	     i >= 0 && i < (int)body->instructions->len; i++) {
		const struct instruction *at = body__at(body, i);

		if (at->flow != FLOW_NEXT || at->written >> stack_pointer & 1)
			break;
		if (at->stored_slot &&
		    fetch__is_register_plus(address, stack_pointer, at->stored_slot - 1))
			return true;
	}
	return false;
}

const char *location__find_contradiction(const struct eval_context *eval, Dwarf_Die *variable,
					 bool is_argument, const struct location *location)
{
	if (location__is_nowhere(location))
		return NULL;
	if (is_argument && may_be_assigned(eval, variable, location))
		return "the inlined function may have assigned to it before its first instruction";
	if (is_argument && location->kind == LOCATION_MEMORY &&
	    is_stored_later(eval, location->fetch))
		return "it has not been stored yet at the function's entry";
	if (location->kind == LOCATION_VALUE && die__is_from_clang(variable) &&
	    ctype__of_die(variable).size >= sizeof(int32_t) &&
	    has_stray_bits(eval, location->fetch, ctype__of_die(variable).size))
		return "the code needs only its low bits, so the others may be wrong";
	return NULL;
}
