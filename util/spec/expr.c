/*
 * A recursive descent over expressions. From the loosest binding to the tightest:
 *
 *	binary  = operand { OPERATOR operand }, with the levels of the table `operators`
 *	operand = unary { ":" FORMAT | "@user" | "@return" }
 *	unary   = ("!" | "*" | "&" | "-" | "~" | "(" TYPE ")") unary | postfix
 *	postfix = primary { ("." | "->") NAME | "[" [":"] binary "]" | ".(" TYPE ")" }
 *	primary = "(" binary ")" | "container_of" "(" binary "," TYPE "," postfix ")" |
 *		  STRING | NUMBER | NAME | "$arg" N | "$retval" [N] | "%" REGISTER
 *
 * It is C's grammar, but that &, ^ and | bind tighter than a comparison. An argument may instead be
 * a raw one, in tracefs's syntax.
 */
#include "util/spec/expr.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/errno_name.h"
#include "util/base/text.h"
#include "util/spec/integer.h"
#include "util/spec/name.h"
#include "util/spec/spec.h"

enum {
	NODE_LIMIT = 256,
	RAW_DEPTH_LIMIT = 14, /* the kernel's */
};

struct expr_parser {
	struct arena *arena;
	const char *text, *at;
	const char *option; /* whose value @text is; NULL in a definition */
	const char *word; /* the definition's word that holds @text */
	unsigned int node_count, step_count;
};

/* From the loosest binding to the tightest. */
enum level {
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_COMPARISON,
	LEVEL_BIT_OR,
	LEVEL_XOR,
	LEVEL_MASK,
	LEVEL_SHIFT,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_UNARY,
};

/* A token comes before those that start it. */
static const struct binary_operator {
	const char *token;
	enum expr_op op;
	enum level level;
} operators[] = {
	{ "||", EXPR_OR, LEVEL_OR },
	{ "&&", EXPR_AND, LEVEL_AND },
	{ "<<", EXPR_SHIFT_LEFT, LEVEL_SHIFT },
	{ ">>", EXPR_SHIFT_RIGHT, LEVEL_SHIFT },
	{ "==", EXPR_EQUAL, LEVEL_COMPARISON },
	{ "!=", EXPR_UNEQUAL, LEVEL_COMPARISON },
	{ "<=", EXPR_AT_MOST, LEVEL_COMPARISON },
	{ ">=", EXPR_AT_LEAST, LEVEL_COMPARISON },
	{ "!~", EXPR_MISMATCHES, LEVEL_COMPARISON },
	{ "<", EXPR_LESS, LEVEL_COMPARISON },
	{ ">", EXPR_GREATER, LEVEL_COMPARISON },
	{ "~", EXPR_MATCHES, LEVEL_COMPARISON },
	{ "|", EXPR_BIT_OR, LEVEL_BIT_OR },
	{ "^", EXPR_XOR, LEVEL_XOR },
	{ "&", EXPR_MASK, LEVEL_MASK },
	{ "+", EXPR_ADD, LEVEL_SUM },
	{ "-", EXPR_SUBTRACT, LEVEL_SUM },
	{ "*", EXPR_MULTIPLY, LEVEL_PRODUCT },
	{ "/", EXPR_DIVIDE, LEVEL_PRODUCT },
	{ "%", EXPR_REMAINDER, LEVEL_PRODUCT },
};

static struct error *parse_binary(struct expr_parser *parser, enum level level,
				  const struct expr **ret);
static struct error *parse_postfix(struct expr_parser *parser, const struct expr **ret);

static error_result struct error *fail(const struct expr_parser *parser, const char *problem)
{
	g_autofree char *before = g_strndup(parser->text, parser->at - parser->text);
	g_autofree char *safe_before = text__safe(before), *safe = text__safe(parser->text);
	const int column = (int)g_utf8_strlen(safe_before, -1);

	if (!parser->option)
		return semantic_error("In %s, %s\n  %s\n  %*s^", parser->word, problem, safe,
				      column, "");
	return error__new(ERROR_USAGE, "%s: %s\n  %s\n  %*s^", parser->option, problem, safe,
			  column, "");
}

static void skip_spaces(struct expr_parser *parser)
{
	while (g_ascii_isspace(*parser->at))
		parser->at++;
}

static bool accept_token(struct expr_parser *parser, const char *token)
{
	skip_spaces(parser);
	if (!g_str_has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static const char *copy_from(const struct expr_parser *parser, const char *start)
{
	return arena__adopt(parser->arena, g_strndup(start, (size_t)(parser->at - start)));
}

static const char *scan_until(struct expr_parser *parser, const char *ends)
{
	const char *start = parser->at;

	parser->at += strcspn(start, ends);
	return copy_from(parser, start);
}

static const char *scan_while(struct expr_parser *parser, const char *characters)
{
	const char *start = parser->at;

	parser->at += strspn(start, characters);
	return copy_from(parser, start);
}

static struct error *expect(struct expr_parser *parser, const char *token, const char *problem)
{
	return accept_token(parser, token) ? NULL : fail(parser, problem);
}

/* Whatever recurses counts a part first, which bounds the depth. */
static struct error *count_node(struct expr_parser *parser)
{
	if (++parser->node_count <= NODE_LIMIT)
		return NULL;
	return error__new(ERROR_TOO_BIG, "%s: the expression has more than %d parts.",
			  parser->option ?: "An argument is too long", NODE_LIMIT);
}

static struct error *count_step(struct expr_parser *parser)
{
	if (!parser->option && ++parser->step_count > SPEC_STEP_LIMIT)
		return error__new(ERROR_TOO_BIG,
				  "An argument can have %d members, indexes and stars at most.",
				  SPEC_STEP_LIMIT);
	return count_node(parser);
}

/* @node is the text from @start up to here. */
static const struct expr *make_node(struct expr_parser *parser, const char *start, struct expr node)
{
	node.source = g_strstrip(arena__adopt(parser->arena, g_strndup(start, parser->at - start)));
	return arena__copy(parser->arena, &node, sizeof(node));
}

static struct error *add_node(struct expr_parser *parser, const char *start, struct expr node,
			      const struct expr **ret)
{
	*ret = make_node(parser, start, node);
	return count_node(parser);
}

static struct error *parse_quoted(struct expr_parser *parser, const struct expr **ret)
{
	const char quote = *parser->at, *const start = parser->at + 1, *end = start;
	g_autoptr(GString) text = g_string_new(NULL);

	for (; *end != quote; end++) {
		const char *const escapes = "n\nt\tr\r\\\\\"\"''", *escape;

		if (!*end)
			return fail(parser, "this string has no closing quote.");
		escape = *end == '\\' && end[1] ? strchr(escapes, end[1]) : NULL;
		if (*end == '\\' && end[1] == 'x' && g_ascii_isxdigit(end[2]) &&
		    g_ascii_isxdigit(end[3])) {
			g_string_append_c(text, (char)(g_ascii_xdigit_value(end[2]) * 16 +
						       g_ascii_xdigit_value(end[3])));
			end += 3;
		} else if (escape && (escape - escapes) % 2 == 0) {
			g_string_append_c(text, escape[1]);
			end++;
		} else {
			g_string_append_c(text, *end); /* Any other backslash is for a glob. */
		}
	}
	if (strlen(text->str) != text->len)
		return fail(parser, "a string cannot hold a NUL.");
	parser->at = end + 1;
	return add_node(
		parser, start - 1,
		(struct expr){ .op = EXPR_STRING, .text = arena__strdup(parser->arena, text->str) },
		ret);
}

/* Returns the nanoseconds in the unit of time that follows a number, or 0 if none does. */
static uint64_t accept_unit(struct expr_parser *parser)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t scale = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++, scale *= 1000) {
		if (g_str_has_prefix(parser->at, units[i])) {
			parser->at += strlen(units[i]);
			return scale;
		}
	}
	return 0;
}

/* Returns the type that a suffix such as UL gives a number, or NULL if none follows. */
static const char *accept_suffix(struct expr_parser *parser)
{
	static const char *const suffixes[][2] = {
		{ "ull", "unsigned long" }, { "ul", "unsigned long" }, { "u", "unsigned int" },
		{ "ll", "long" },	    { "l", "long" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		if (!g_ascii_strncasecmp(parser->at, suffixes[i][0], strlen(suffixes[i][0]))) {
			parser->at += strlen(suffixes[i][0]);
			return suffixes[i][1];
		}
	}
	return NULL;
}

/* @minus is where its sign is, or NULL. */
static struct error *parse_number(struct expr_parser *parser, const char *minus,
				  const struct expr **ret)
{
	const bool is_negative = minus;
	struct expr node = { EXPR_NUMBER, .is_signed = is_negative };
	const struct expr_parser start = *parser;
	char *end, *real_end;
	uint64_t scale;
	bool is_real, overflows;

	node.real = g_ascii_strtod(parser->at, &real_end);
	node.number = g_ascii_strtoull(parser->at, &end, 0);
	overflows = errno == ERANGE;
	is_real = real_end > end && *end && strchr(".eE", *end);
	parser->at = is_real ? real_end : end;
	scale = accept_unit(parser);
	node.text = is_real || scale ? NULL : accept_suffix(parser);
	if (g_ascii_isalnum(*parser->at) || *parser->at == '_')
		return fail(&start, "this is not a number. Write one as in C, or a time as 10ms.");
	if (is_real && !scale) {
		node.op = EXPR_REAL;
		node.real *= is_negative ? -1 : 1;
		return add_node(parser, minus ?: start.at, node, ret);
	}
	if (is_real) {
		overflows = node.real * (double)scale >= 0x1p63;
		node.number = overflows ? 0 : (uint64_t)(node.real * (double)scale + 0.25);
	} else {
		overflows |= __builtin_mul_overflow(node.number, scale ?: 1, &node.number);
	}
	if (overflows || (is_negative && node.number > 1ULL << 63))
		return fail(&start, "this number does not fit in 64 bits.");
	node.number = is_negative ? -node.number : node.number;
	return add_node(parser, minus ?: start.at, node, ret);
}

static bool starts_variable(char c)
{
	return g_ascii_isalpha(c) || c == '_' || (unsigned char)c >= 0x80;
}

/* A name in the source may be qualified, or not ASCII. Returns NULL if none starts here. */
static const char *scan_name(struct expr_parser *parser)
{
	const char *start;

	skip_spaces(parser);
	start = parser->at;
	if (starts_variable(*start) || *start == '$')
		while (starts_variable(*parser->at) || g_ascii_isdigit(*parser->at) ||
		       *parser->at == '$' || g_str_has_prefix(parser->at, "::"))
			parser->at += *parser->at == ':' ? 2 : 1;
	return parser->at > start ? copy_from(parser, start) : NULL;
}

/* Reads words and then stars into @node. Returns false if no word starts here. */
static bool scan_type(struct expr_parser *parser, struct expr *node)
{
	static const char *const qualifiers[] = { "const", "volatile", "restrict", NULL };
	g_autoptr(GString) words = g_string_new(NULL);

	for (;;) {
		const char *word = scan_name(parser);

		if (word && g_strv_contains(qualifiers, word))
			continue;
		if (word && (node->number || *word == '$'))
			return false;
		if (word)
			g_string_append_printf(words, "%s%s", words->len ? " " : "", word);
		else if (words->len && node->number < SPEC_STEP_LIMIT && accept_token(parser, "*"))
			node->number++;
		else
			break;
	}
	node->text = arena__strdup(parser->arena, words->str);
	return words->len;
}

/*
 * Reads "(TYPE)" if that is what stands here. Without declarations, (a) - b could be a cast, and is
 * one only if a is a standard type.
 */
static bool accept_cast(struct expr_parser *parser, struct expr *node)
{
	struct expr_parser ahead = *parser;
	struct expr cast = { EXPR_CAST };
	struct integer_type integer;

	if (!accept_token(&ahead, "(") || !scan_type(&ahead, &cast) || !accept_token(&ahead, ")"))
		return false;
	skip_spaces(&ahead);
	if (!cast.number && !strchr(cast.text, ' ') && !starts_variable(*ahead.at) &&
	    !g_ascii_isdigit(*ahead.at) && !strchr("($", *ahead.at ?: ' ') &&
	    !(integer_type__from_name(cast.text, &integer) && strchr("-*&~%", *ahead.at ?: ' ')))
		return false;
	*parser = ahead;
	*node = cast;
	return true;
}

/* After "container_of(". */
static struct error *parse_container(struct expr_parser *parser, struct expr *node)
{
	static const char usage[] = "write container_of(POINTER, TYPE, MEMBER).";

	*node = (struct expr){ EXPR_CONTAINER };
	TRY(count_node(parser));
	TRY(parse_binary(parser, LEVEL_OR, &node->left));
	TRY(expect(parser, ",", usage));
	if (!scan_type(parser, node) || node->number)
		return fail(parser, usage);
	TRY(expect(parser, ",", usage));
	TRY(parse_postfix(parser, &node->right));
	for (const struct expr *step = node->right; step->op != EXPR_NAME; step = step->left)
		if (step->op != EXPR_DOT && step->op != EXPR_INDEX)
			return fail(parser, usage);
	return expect(parser, ")", usage);
}

/* Whether @name is @prefix and then a number from 1. */
static bool is_numbered(const char *name, const char *prefix, uint64_t *number)
{
	return g_str_has_prefix(name, prefix) &&
	       g_ascii_string_to_unsigned(name + strlen(prefix), 10, 1, UINT8_MAX, number, NULL);
}

static struct error *parse_name(struct expr_parser *parser, const struct expr **ret)
{
	const char *start = parser->at;
	const bool is_register = accept_token(parser, "%");
	struct expr node = { is_register ? EXPR_REGISTER : EXPR_NAME, .text = scan_name(parser) };

	if (!node.text)
		return fail(parser, "expected a name, a number or a \"string\".");
	if (!strcmp(node.text, "$retval") || is_numbered(node.text, "$retval", &node.number))
		node.op = EXPR_RESULT;
	else if (is_numbered(node.text, "$arg", &node.number))
		node.op = EXPR_PARAMETER;
	else if (!strcmp(node.text, "container_of") && accept_token(parser, "("))
		TRY(parse_container(parser, &node));
	return add_node(parser, start, node, ret);
}

static struct error *parse_primary(struct expr_parser *parser, const struct expr **ret)
{
	if (accept_token(parser, "(")) {
		TRY(count_node(parser));
		TRY(parse_binary(parser, LEVEL_OR, ret));
		return expect(parser, ")", "expected an operator or ')'.");
	}
	if (*parser->at == '"' || *parser->at == '\'')
		return parse_quoted(parser, ret);
	if (g_ascii_isdigit(*parser->at))
		return parse_number(parser, NULL, ret);
	return parse_name(parser, ret);
}

static struct error *parse_postfix(struct expr_parser *parser, const struct expr **ret)
{
	const char *start = parser->at;

	TRY(parse_primary(parser, ret));
	for (;;) {
		struct expr step = { .left = *ret };

		if (accept_token(parser, "["))
			step.op = accept_token(parser, ":") ? EXPR_SLICE : EXPR_INDEX;
		else if (accept_token(parser, ".("))
			step.op = EXPR_ASSERTION;
		else if (accept_token(parser, "."))
			step.op = EXPR_DOT;
		else if (accept_token(parser, "->"))
			step.op = EXPR_ARROW;
		else
			return NULL;
		TRY(count_step(parser));
		if (step.op == EXPR_SLICE || step.op == EXPR_INDEX) {
			TRY(parse_binary(parser, LEVEL_OR, &step.right));
			TRY(expect(parser, "]", "expected ']', as in x[INDEX] or x[:LENGTH]."));
		} else if (step.op == EXPR_ASSERTION) {
			step.text = scan_until(parser, ")");
			TRY(expect(parser, ")", "expected ')', as in err.(*main.Failure)."));
		} else if (g_ascii_isdigit(*parser->at)) {
			/* rustc's name for a field of a tuple. */
			step.text = arena__printf(parser->arena, "__%s",
						  scan_while(parser, G_CSET_DIGITS));
		} else if (!(step.text = scan_name(parser))) {
			return fail(parser, "a member's name is missing.");
		}
		*ret = make_node(parser, start, step);
	}
}

static struct error *parse_unary(struct expr_parser *parser, const struct expr **ret)
{
	static const char signs[] = "!*&-~";
	static const enum expr_op ops[] = { EXPR_NOT, EXPR_DEREFERENCE, EXPR_ADDRESS_OF,
					    EXPR_NEGATE, EXPR_COMPLEMENT };
	const char *start, *sign;
	struct expr node;

	skip_spaces(parser);
	start = parser->at;
	sign = *start ? strchr(signs, *start) : NULL;
	if (sign) {
		node = (struct expr){ ops[sign - signs] };
		parser->at++;
		skip_spaces(parser);
	} else if (!accept_cast(parser, &node)) {
		return parse_postfix(parser, ret);
	}
	if (node.op == EXPR_NEGATE && g_ascii_isdigit(*parser->at))
		return parse_number(parser, start, ret);
	TRY(node.op == EXPR_DEREFERENCE ? count_step(parser) : count_node(parser));
	TRY(parse_unary(parser, &node.left));
	*ret = make_node(parser, start, node);
	return NULL;
}

static struct error *parse_operand(struct expr_parser *parser, const struct expr **ret)
{
	const char *start = parser->at;
	struct expr node = { EXPR_SUFFIXED };

	TRY(parse_unary(parser, ret));
	for (;; node.left = *ret) {
		if (accept_token(parser, "@user")) {
			node.user = true;
		} else if (accept_token(parser, "@return")) {
			node.at_return = true;
		} else if (!node.cast && accept_token(parser, ":")) {
			const struct expr_parser before = *parser;

			node.cast = cast__parse(parser->arena, scan_name(parser) ?: "");
			if (!node.cast->kind)
				return fail(&before, "expected a format, such as :string or :u32.");
		} else {
			return node.left ? add_node(parser, start, node, ret) : NULL;
		}
	}
}

static const struct binary_operator *accept_operator(struct expr_parser *parser, enum level level)
{
	skip_spaces(parser);
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
		if (g_str_has_prefix(parser->at, operators[i].token))
			return operators[i].level == level &&
					       accept_token(parser, operators[i].token)
				       ? &operators[i]
				       : NULL;
	return NULL;
}

static struct error *parse_binary(struct expr_parser *parser, enum level level,
				  const struct expr **ret)
{
	const char *start = parser->at;
	const struct binary_operator *found;

	if (level == LEVEL_UNARY)
		return parse_operand(parser, ret);
	TRY(parse_binary(parser, level + 1, ret));
	while ((found = accept_operator(parser, level))) {
		struct expr node = { found->op, .left = *ret };

		TRY(parse_binary(parser, level + 1, &node.right));
		TRY(add_node(parser, start, node, ret));
		/* a < b < c does not mean what it seems to. */
		if (level == LEVEL_COMPARISON)
			return NULL;
	}
	return level == LEVEL_COMPARISON && *parser->at == '='
		       ? fail(parser, "write == to compare.")
		       : NULL;
}

static struct error *parse_whole(struct expr_parser *parser, const char *problem,
				 const struct expr **ret)
{
	TRY(parse_binary(parser, LEVEL_OR, ret));
	return *parser->at ? fail(parser, problem) : NULL;
}

struct error *expr__parse_condition(struct arena *arena, const char *text, const struct expr **ret)
{
	struct expr_parser parser = { arena, text, text, .option = "--if" };

	return parse_whole(&parser, "expected && or || here, or the end.", ret);
}

static bool scan_number(struct expr_parser *parser, uint64_t *ret)
{
	const char *start = parser->at;
	char *end;

	*ret = strtoull(start, &end, 0);
	parser->at = end;
	return end != start;
}

static bool scan_ordinal(struct expr_parser *parser, uint64_t *ret)
{
	return scan_number(parser, ret) && *ret >= 1 && *ret <= UINT8_MAX;
}

/* After the $. */
static enum expr_op parse_raw_variable(struct expr_parser *parser, uint64_t *number)
{
	if (accept_token(parser, "retval"))
		return !g_ascii_isdigit(*parser->at) || scan_ordinal(parser, number) ? EXPR_RESULT
										     : EXPR_UNKNOWN;
	if (accept_token(parser, "stack"))
		return g_ascii_isdigit(*parser->at) && scan_number(parser, number)
			       ? EXPR_STACK_SLOT
			       : EXPR_STACK_POINTER;
	return accept_token(parser, "arg") && scan_ordinal(parser, number) ? EXPR_PARAMETER
									   : EXPR_UNKNOWN;
}

/* After the @. */
static enum expr_op parse_raw_static(struct expr_parser *parser, struct expr *raw)
{
	const bool is_address = g_ascii_isdigit(*parser->at);

	if (is_address || strchr("+-)", *parser->at))
		return !scan_number(parser, &raw->number) ? EXPR_UNKNOWN
		       : is_address			  ? EXPR_ADDRESS
							  : EXPR_FILE_OFFSET;
	raw->text = scan_until(parser, "+-)");
	scan_number(parser, &raw->number);
	return EXPR_SYMBOL;
}

static struct expr *parse_raw(struct expr_parser *parser, int depth);

static enum expr_op parse_raw_memory(struct expr_parser *parser, int depth, struct expr *raw)
{
	const bool is_negative = accept_token(parser, "-");

	if (depth == RAW_DEPTH_LIMIT || (!is_negative && !accept_token(parser, "+")))
		return EXPR_UNKNOWN;
	raw->user = accept_token(parser, "u");
	if (!scan_number(parser, &raw->number) || !accept_token(parser, "("))
		return EXPR_UNKNOWN;
	if (is_negative)
		raw->number = -raw->number;
	raw->left = parse_raw(parser, depth + 1);
	return raw->left->op != EXPR_UNKNOWN && accept_token(parser, ")") ? EXPR_MEMORY
									  : EXPR_UNKNOWN;
}

static struct expr *parse_raw(struct expr_parser *parser, int depth)
{
	struct expr *raw = arena__make(parser->arena, struct expr, 1);

	if (accept_token(parser, "%"))
		*raw = (struct expr){ EXPR_REGISTER, .text = scan_until(parser, ")") };
	else if (accept_token(parser, "$"))
		raw->op = parse_raw_variable(parser, &raw->number);
	else if (accept_token(parser, "\\"))
		raw->op = scan_number(parser, &raw->number) ? EXPR_NUMBER : EXPR_UNKNOWN;
	else if (accept_token(parser, "@"))
		raw->op = parse_raw_static(parser, raw);
	else
		raw->op = parse_raw_memory(parser, depth, raw);
	return raw;
}

/* Bad syntax is no error yet: a newer kernel may know it. */
static struct expr parse_whole_raw(struct expr_parser *parser)
{
	const size_t length = strlen(parser->text);
	const struct expr *raw;

	if (!g_ascii_strcasecmp(parser->text, "$comm"))
		return (struct expr){ .op = EXPR_COMM };
	if (length > 2 && parser->text[length - 1] == '"' && accept_token(parser, "\\\""))
		return (struct expr){ EXPR_STRING,
				      .text = arena__adopt(parser->arena,
							   g_strndup(parser->at, length - 3)) };
	raw = parse_raw(parser, 0);
	return *parser->at || raw->op == EXPR_UNKNOWN ? (struct expr){ .op = EXPR_UNKNOWN } : *raw;
}

bool expr__is_c_syntax(const char *text)
{
	const char *rest = text + 1 + strspn(text + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);

	if (*text == '-')
		return *rest != '(' || rest == text + 1;
	if (*text == '%' || g_ascii_isdigit(*text) || g_str_has_prefix(text, "$retval") ||
	    (g_str_has_prefix(text, "$arg") && g_ascii_isdigit(text[strlen("$arg")])))
		return *rest;
	return starts_variable(*text) || strchr("*&(~!", *text) ||
	       g_str_has_prefix(text, "$goroutine");
}

struct error *expr__parse_argument(struct arena *arena, const char *text, const char *word,
				   const struct expr **ret)
{
	struct expr_parser parser = { arena, text, text, .word = word };
	struct expr raw;

	if (expr__is_c_syntax(text))
		return parse_whole(&parser, "expected an operator here, or the end.", ret);
	raw = parse_whole_raw(&parser);
	raw.source = text;
	*ret = arena__copy(arena, &raw, sizeof(raw));
	return NULL;
}

const struct expr *expr__leaf(const struct expr *expr)
{
	while (expr->left)
		expr = expr->left;
	return expr;
}

bool expr__is_arithmetic(const struct expr *expr)
{
	struct integer_type type;

	if (expr->op == EXPR_CAST)
		return !expr->number && integer_type__from_name(expr->text, &type);
	return expr->op >= EXPR_NEGATE && expr->op <= EXPR_BIT_OR;
}

bool expr__has(const struct expr *expr, enum expr_op op)
{
	return expr && (expr->op == op || expr__has(expr->left, op) || expr__has(expr->right, op));
}

bool expr__find_constant(const char *name, uint64_t *ret)
{
	*ret = strcmp(name, "true") ? (uint64_t)errno__from_name(name) : 1;
	return *ret || !strcmp(name, "false") || !strcmp(name, "NULL") || !strcmp(name, "nil");
}
