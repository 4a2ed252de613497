/*
 * The line is a printf format and its operands, in the kernel's C after preprocessing. They are
 * never run on a hit. Each is only folded, to see whether it is one field, perhaps masked, shifted
 * or looked up in a table of constants.
 */
#include "util/perf/print_format.h"

#include <stdlib.h>
#include <string.h>

#include "util/base/array.h"

#define IDENTIFIER_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
	NESTING_LIMIT = 128,
};

enum term_kind {
	TERM_UNKNOWN,
	TERM_NUMBER,
	TERM_STRING,
	TERM_FIELD,
	TERM_CHOICE, /* REC->FIELD & @number ? "@text" : "" */
};

/* An expression, folded. */
struct term {
	enum term_kind kind;
	uint64_t number; /* of a field, its mask, or 0 */
	const char *text;
	bool is_negated;
	struct print_hint hint; /* of a field */
};

struct folder {
	struct arena *arena;
	const char *at;
	int depth;
};

static const struct term unknown;

/* Returns what follows the string that opens at @text. */
static const char *skip_string(const char *text)
{
	for (text++; *text && *text != '"'; text++)
		text += *text == '\\' && text[1];
	return text + !!*text;
}

/* Moves to the comma, the closing bracket or the end that follows an expression. */
static void skip_expression(struct folder *folder)
{
	const char *at = folder->at;

	for (int depth = 0; *at && (depth || !strchr(",)}]", *at));) {
		depth += !!strchr("({[", *at) - !!strchr(")}]", *at);
		at = *at == '"' ? skip_string(at) : at + 1;
	}
	folder->at = at;
}

static bool accept(struct folder *folder, const char *token)
{
	folder->at += strspn(folder->at, " \t\n");
	if (strncmp(folder->at, token, strlen(token)) != 0)
		return false;
	folder->at += strlen(token);
	return true;
}

static const char *take_name(struct folder *folder)
{
	const char *start = folder->at + strspn(folder->at, " ");

	folder->at = start + strspn(start, IDENTIFIER_CHARACTERS);
	return arena__adopt(folder->arena, g_strndup(start, folder->at - start));
}

/* Passes the rest of a list, and the bracket that closes it. */
static void leave_brackets(struct folder *folder)
{
	do
		skip_expression(folder);
	while (accept(folder, ","));
	folder->at += !!*folder->at;
}

static struct term fold_expression(struct folder *folder);

/* One item of a list, which is unknown unless all of it is understood. */
static struct term fold_item(struct folder *folder)
{
	const struct term term = fold_expression(folder);
	const char *end = folder->at += strspn(folder->at, " \t\n");

	skip_expression(folder);
	return folder->at == end ? term : unknown;
}

/* After the field come `, { 1, "ONE" }, ...`. */
static GArray *fold_table(struct folder *folder, bool is_negated)
{
	GArray *table = arena__array(folder->arena, struct enumerator);

	while (accept(folder, ",") && accept(folder, "{")) {
		const struct term value = fold_item(folder);
		const struct term name = accept(folder, ",") ? fold_item(folder) : unknown;
		const struct enumerator enumerator = { name.text,
						       is_negated ? -value.number : value.number };

		if (value.kind == TERM_NUMBER && name.kind == TERM_STRING && *name.text)
			g_array_append_val(table, enumerator);
		leave_brackets(folder);
	}
	return table;
}

static bool is_plain_field(const struct term *term)
{
	return term->kind == TERM_FIELD && !term->hint.enumerators && !term->hint.notation;
}

static struct term fold_call(struct folder *folder, const char *function)
{
	struct term term;

	/* These take a bare name. */
	if (g_str_has_prefix(function, "__get_"))
		return (struct term){ TERM_FIELD, .hint.field = take_name(folder) };
	term = fold_item(folder);
	if (!is_plain_field(&term))
		return unknown;
	if (g_str_has_prefix(function, "__print_flags") && !term.is_negated) {
		const struct term separator = accept(folder, ",") ? fold_item(folder) : unknown;

		term.hint.notation = NOTATION_FLAGS;
		/* A space parts the fields of a hit. */
		if (separator.kind == TERM_STRING && !strchr(separator.text, ' '))
			term.hint.separator = separator.text;
		term.hint.enumerators = fold_table(folder, false);
	} else if (g_str_has_prefix(function, "__print_symbolic")) {
		term.hint.enumerators = fold_table(folder, term.is_negated);
		term.is_negated = false;
	} else if (g_str_has_prefix(function, "__print_hex") ||
		   !strcmp(function, "__print_array")) {
		term.hint.as_bytes = true;
	} else if (g_str_has_prefix(function, "__builtin_bswap") ||
		   g_str_has_prefix(function, "__fswab")) {
		term.hint.is_swapped = true;
	} else {
		return strcmp(function, "__builtin_constant_p") ? unknown
								: (struct term){ TERM_NUMBER };
	}
	return term;
}

/* Without the kernel's typedefs, a cast is words in brackets with no binary operator after them. */
static bool accept_cast(struct folder *folder)
{
	const char *end = folder->at + strspn(folder->at, IDENTIFIER_CHARACTERS " *");
	const char *first = folder->at + strspn(folder->at, " "), *next;

	if (*end != ')' || first == end || g_ascii_isdigit(*first))
		return false;
	next = end + 1 + strspn(end + 1, " ");
	if (end[-1] != '*' && !(*next && strchr(IDENTIFIER_CHARACTERS "(~", *next)))
		return false;
	folder->at = next;
	return true;
}

static struct term fold_primary(struct folder *folder)
{
	const char *start = folder->at, *name;
	struct term term = unknown;

	if (*start == '"') {
		folder->at = skip_string(start);
		name = arena__adopt(folder->arena,
				    g_strndup(start + 1, MAX(folder->at - start, 2) - 2));
		return (struct term){ TERM_STRING, .text = name };
	}
	if (accept(folder, "REC->"))
		return (struct term){ TERM_FIELD, .hint.field = take_name(folder) };
	name = take_name(folder);
	if (g_ascii_isdigit(*name))
		return (struct term){ TERM_NUMBER, strtoull(name, NULL, 0) };
	if (accept(folder, "(")) {
		term = *name ? fold_call(folder, name) : fold_item(folder);
		leave_brackets(folder);
	}
	return term;
}

static struct term fold_unary(struct folder *folder)
{
	bool is_negated, is_inverted;
	const char *start;
	struct term term;

	do
		start = folder->at;
	while (accept(folder, "&") || (accept(folder, "(") && accept_cast(folder)));
	folder->at = start;
	is_negated = accept(folder, "-");
	is_inverted = accept(folder, "~");
	term = fold_primary(folder);
	/* An element says how the whole array is printed. */
	if (accept(folder, "[")) {
		leave_brackets(folder);
		term.hint.as_bytes = true;
	}
	if (term.kind == TERM_NUMBER) {
		term.number = is_inverted ? ~term.number : term.number;
		term.number = is_negated ? -term.number : term.number;
	} else if (is_inverted || (is_negated && term.number)) {
		return unknown;
	}
	term.is_negated ^= is_negated;
	return term;
}

static struct term apply(char sign, struct term left, struct term right)
{
	const uint64_t a = left.number, b = right.number;

	if (right.kind != TERM_NUMBER)
		return unknown;
	if (is_plain_field(&left) && !left.is_negated && !left.number) {
		if (sign == '&' && b)
			left.number = b;
		else if (sign == '>' && b == DEVICE_MINOR_BITS)
			left.hint.notation = NOTATION_DEVICE;
		else
			return unknown;
		return left;
	}
	switch (left.kind == TERM_NUMBER ? sign : 0) {
	case '|':
		return (struct term){ TERM_NUMBER, a | b };
	case '^':
		return (struct term){ TERM_NUMBER, a ^ b };
	case '&':
		return (struct term){ TERM_NUMBER, a & b };
	case '<':
		return (struct term){ TERM_NUMBER, a << (b & 63) };
	case '>':
		return (struct term){ TERM_NUMBER, a >> (b & 63) };
	case '+':
		return (struct term){ TERM_NUMBER, a + b };
	case '-':
		return (struct term){ TERM_NUMBER, a - b };
	case '*':
		return (struct term){ TERM_NUMBER, a * b };
	default:
		return unknown;
	}
}

static struct term fold_binary(struct folder *folder, size_t level)
{
	static const char *const levels[][2] = { { "|" },	 { "^" },      { "&" },
						 { "<<", ">>" }, { "+", "-" }, { "*" } };
	struct term left;

	if (level == G_N_ELEMENTS(levels))
		return fold_unary(folder);
	left = fold_binary(folder, level + 1);
	for (;;) {
		const char *const *tokens = levels[level];

		if (!accept(folder, *tokens) && !(*++tokens && accept(folder, *tokens)))
			return left;
		/* && and || */
		if (*folder->at == **tokens)
			return unknown;
		left = apply(**tokens, left, fold_binary(folder, level + 1));
	}
}

static struct term choose(struct term test, struct term then, struct term otherwise)
{
	if (test.kind == TERM_NUMBER)
		return test.number ? then : otherwise;
	if (!is_plain_field(&test) || otherwise.kind != TERM_STRING)
		return unknown;
	if (then.kind == TERM_STRING && test.number && !*otherwise.text)
		return (struct term){ TERM_CHOICE, test.number, then.text, .hint = test.hint };
	if (then.kind != TERM_FIELD || !then.hint.enumerators ||
	    strcmp(then.hint.field, test.hint.field) != 0)
		return unknown;
	if (*otherwise.text)
		g_array_prepend_vals(then.hint.enumerators, &(struct enumerator){ otherwise.text },
				     1);
	return then;
}

static struct term fold_expression(struct folder *folder)
{
	struct term term = unknown;

	if (folder->depth == NESTING_LIMIT)
		return unknown;
	folder->depth++;
	term = fold_binary(folder, 0);
	if (accept(folder, "?")) {
		const struct term then = fold_expression(folder);

		term = accept(folder, ":") ? choose(term, then, fold_expression(folder)) : unknown;
	}
	folder->depth--;
	return term;
}

/* One more flag, printed right after the others: the + of a task's state, R+. */
static void add_suffix(struct arena *arena, const struct term *choice, GArray *hints)
{
	const struct print_hint *flags =
		hints->len ? &g_array_index(hints, struct print_hint, hints->len - 1) : NULL;
	const struct enumerator *first;
	struct enumerator suffixed = { .value = (int64_t)choice->number };

	if (!flags || flags->notation != NOTATION_FLAGS || !flags->enumerators->len ||
	    strcmp(flags->field, choice->hint.field) != 0)
		return;
	first = &g_array_index(flags->enumerators, struct enumerator, 0);
	suffixed.name = arena__printf(arena, "%s%s", first->value ? "" : first->name, choice->text);
	g_array_append_val(flags->enumerators, suffixed);
}

/* The kernel's extensions of %p. The letters h and l mean another order of the bytes. */
static enum notation pointer_notation(const char *conversion)
{
	if (strpbrk(conversion, "hlLR"))
		return NOTATION_NONE;
	if (g_str_has_prefix(conversion, "pI"))
		return conversion[2] == 'S' ? NOTATION_SOCKADDR : NOTATION_IP;
	if (g_str_has_prefix(conversion, "pM"))
		return NOTATION_MAC;
	return g_str_has_prefix(conversion, "pU") ? NOTATION_UUID : NOTATION_NONE;
}

static void add_hint(struct arena *arena, struct term term, const char *conversion, GArray *hints)
{
	const size_t length = *conversion == 'p' ? strspn(conversion, IDENTIFIER_CHARACTERS) : 1;
	struct print_hint *hint = &term.hint;

	if (term.kind == TERM_CHOICE)
		add_suffix(arena, &term, hints);
	if (term.kind != TERM_FIELD || term.is_negated || (term.number && !hint->enumerators))
		return;
	hint->conversion = arena__adopt(arena, g_strndup(conversion, length));
	hint->notation = hint->notation ?: pointer_notation(hint->conversion);
	hint->as_bytes |= g_str_has_prefix(conversion, "ph");
	if (hint->notation == NOTATION_DEVICE) {
		if (!conversion[1] || !strchr(",:", conversion[1]) || conversion[2] != '%')
			return;
		hint->separator = conversion[1] == ',' ? "," : ":";
	}
	g_array_append_val(hints, *hint);
}

static struct term next_operand(struct folder *folder)
{
	return accept(folder, ",") ? fold_item(folder) : unknown;
}

const GArray *print_format__read(struct arena *arena, const char *line)
{
	GArray *hints = arena__array(arena, struct print_hint);
	const char *end = *line ? skip_string(line) : line;
	struct folder folder = { arena, end };

	skip_expression(&folder);
	for (const char *at = line; (at = strchr(at, '%')) && at < end; at += !!*at) {
		for (at++; *at && strchr("0123456789#-+ .*hlLzjt", *at); at++)
			if (*at == '*')
				next_operand(&folder);
		if (*at && *at != '%')
			add_hint(arena, next_operand(&folder), at, hints);
	}
	return hints;
}
