/*
 * A recursive descent over expressions. From the loosest binding to the tightest:
 *
 *	or         = and { "||" and }
 *	and        = comparison { "&&" comparison }
 *	comparison = mask [ ("==" | "!=" | "<" | "<=" | ">" | ">=" | "~" | "!~") mask ]
 *	mask       = unary { "&" unary }
 *	unary      = ("!" | "*") unary | postfix
 *	postfix    = primary { "." NAME | "->" NAME | "[" NUMBER "]" }
 *	primary    = "(" or ")" | STRING | ["-"] NUMBER | ["-"] NAME
 *
 * A condition starts at `or`, and takes no `*` or postfix operator. An argument starts at `unary`
 * and takes only those and a NAME, or else is a raw one, in tracefs's syntax. All such limits are
 * tests of is_argument().
 */
#include "util/spec/expr.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/text.h"
#include "util/spec/name.h"

enum {
	CONDITION_NODE_LIMIT = 256,
	RAW_DEPTH_LIMIT = 14, /* the kernel's */
};

struct expr_parser {
	struct arena *arena;
	const char *text, *at;
	const char *word; /* the definition's word that holds @text; NULL in a condition */
	unsigned int node_count;
};

typedef struct error *parse_fn(struct expr_parser *parser, const struct expr **ret);

static parse_fn parse_or;

static bool is_argument(const struct expr_parser *parser)
{
	return parser->word;
}

static error_result struct error *fail(const struct expr_parser *parser, const char *problem)
{
	g_autofree char *before = g_strndup(parser->text, parser->at - parser->text);
	g_autofree char *safe_before = text__safe(before), *safe = text__safe(parser->text);

	return error__new(ERROR_USAGE, "--if: %s\n  %s\n  %*s^", problem, safe,
			  (int)g_utf8_strlen(safe_before, -1), "");
}

static void skip_spaces(struct expr_parser *parser)
{
	while (g_ascii_isspace(*parser->at))
		parser->at++;
}

static bool accept_token(struct expr_parser *parser, const char *token)
{
	skip_spaces(parser);
	if (!g_str_has_prefix(parser->at, token) ||
	    (strcmp(token, "&") == 0 && parser->at[1] == '&'))
		return false;
	parser->at += strlen(token);
	return true;
}

static const char *copy_from(const struct expr_parser *parser, const char *start)
{
	return arena__adopt(parser->arena, g_strndup(start, (size_t)(parser->at - start)));
}

/* Parentheses count too, which bounds the recursion. */
static struct error *count_node(struct expr_parser *parser)
{
	parser->node_count++;
	if (is_argument(parser) && parser->node_count > SPEC_STEP_LIMIT + 1)
		return error__new(ERROR_TOO_BIG,
				  "An argument can have %d members, indexes and stars at most.",
				  SPEC_STEP_LIMIT);
	if (parser->node_count > CONDITION_NODE_LIMIT)
		return error__new(ERROR_TOO_BIG, "--if: the test has more than %d parts.",
				  CONDITION_NODE_LIMIT);
	return NULL;
}

static struct error *add_node(struct expr_parser *parser, struct expr node, const struct expr **ret)
{
	*ret = arena__copy(parser->arena, &node, sizeof(node));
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
		parser,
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

static struct error *parse_number(struct expr_parser *parser, bool is_negative,
				  const struct expr **ret)
{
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
	if (g_ascii_isalnum(*parser->at) || *parser->at == '_')
		return fail(&start, "this is not a number. Write one as in C, or a time as 10ms.");
	if (is_real && !scale) {
		node.op = EXPR_REAL;
		node.real *= is_negative ? -1 : 1;
		return add_node(parser, node, ret);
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
	return add_node(parser, node, ret);
}

static bool starts_variable(char c)
{
	return g_ascii_isalpha(c) || c == '_' || (unsigned char)c >= 0x80;
}

/* A name in the source may be qualified, or not ASCII. Returns NULL if none starts here. */
static const char *scan_name(struct expr_parser *parser)
{
	const char *start = parser->at;

	if (!is_argument(parser))
		parser->at += strspn(start, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$");
	else if (starts_variable(*start))
		while (starts_variable(*parser->at) || g_ascii_isdigit(*parser->at) ||
		       *parser->at == '$' || g_str_has_prefix(parser->at, "::"))
			parser->at += *parser->at == ':' ? 2 : 1;
	return parser->at > start ? copy_from(parser, start) : NULL;
}

static struct error *parse_name(struct expr_parser *parser, bool is_negative,
				const struct expr **ret)
{
	const char *name = scan_name(parser);

	if (name)
		return add_node(parser,
				(struct expr){ EXPR_NAME, .is_signed = is_negative, .text = name },
				ret);
	return is_argument(parser)
		       ? semantic_error("A variable must follow the * in %s", parser->word)
		       : fail(parser, "expected a name, a number or a \"string\".");
}

static struct error *parse_primary(struct expr_parser *parser, const struct expr **ret)
{
	bool is_negative;

	if (is_argument(parser))
		return parse_name(parser, false, ret);
	if (accept_token(parser, "(")) {
		TRY(count_node(parser));
		TRY(parse_or(parser, ret));
		return accept_token(parser, ")") ? NULL
						 : fail(parser, "expected an operator or ')'.");
	}
	if (*parser->at == '"' || *parser->at == '\'')
		return parse_quoted(parser, ret);
	is_negative = accept_token(parser, "-");
	skip_spaces(parser);
	if (g_ascii_isdigit(*parser->at))
		return parse_number(parser, is_negative, ret);
	TRY(parse_name(parser, is_negative, ret));
	if (strchr(".[", *parser->at ?: ' ') || g_str_has_prefix(parser->at, "->"))
		return fail(
			parser,
			"a test takes only the names of arguments. Fetch the member in the definition, as NAME=EXPRESSION.");
	return NULL;
}

static struct error *parse_step(struct expr_parser *parser, struct expr *step)
{
	if (accept_token(parser, "[")) {
		const bool is_negative = accept_token(parser, "-");

		if (!number__scan(&parser->at, INT32_MAX, &step->number) ||
		    !accept_token(parser, "]"))
			return semantic_error("Array index must be a number, in %s", parser->word);
		step->op = EXPR_INDEX;
		step->number = is_negative ? -step->number : step->number;
		return NULL;
	}
	if (accept_token(parser, "."))
		step->op = EXPR_DOT;
	else if (accept_token(parser, "->"))
		step->op = EXPR_ARROW;
	else
		return semantic_error(
			"Argument parse error: only ., -> or [N] can stand at %s in %s", parser->at,
			parser->word);
	step->text = scan_name(parser);
	return step->text ? NULL : semantic_error("A member's name is missing in %s", parser->word);
}

static struct error *parse_postfix(struct expr_parser *parser, const struct expr **ret)
{
	TRY(parse_primary(parser, ret));
	while (is_argument(parser) && *parser->at) {
		struct expr step = { .left = *ret };

		TRY(parse_step(parser, &step));
		TRY(add_node(parser, step, ret));
	}
	return NULL;
}

static struct error *parse_unary(struct expr_parser *parser, const struct expr **ret)
{
	struct expr *node;

	if (!accept_token(parser, is_argument(parser) ? "*" : "!"))
		return parse_postfix(parser, ret);
	*ret = node = arena__make(parser->arena, struct expr, 1);
	node->op = is_argument(parser) ? EXPR_DEREFERENCE : EXPR_NOT;
	TRY(count_node(parser));
	return parse_unary(parser, &node->left);
}

static struct error *add_binary(struct expr_parser *parser, enum expr_op op, parse_fn *parse_right,
				const struct expr **left)
{
	struct expr node = { op, .left = *left };

	TRY(parse_right(parser, &node.right));
	return add_node(parser, node, left);
}

static struct error *parse_chain(struct expr_parser *parser, const char *token, enum expr_op op,
				 parse_fn *parse_link, const struct expr **ret)
{
	TRY(parse_link(parser, ret));
	while (accept_token(parser, token))
		TRY(add_binary(parser, op, parse_link, ret));
	return NULL;
}

static struct error *parse_mask(struct expr_parser *parser, const struct expr **ret)
{
	return parse_chain(parser, "&", EXPR_MASK, parse_unary, ret);
}

static struct error *parse_comparison(struct expr_parser *parser, const struct expr **ret)
{
	static const struct {
		const char *token;
		enum expr_op op;
	} operators[] = {
		{ "==", EXPR_EQUAL },	 { "!=", EXPR_UNEQUAL },    { "<=", EXPR_AT_MOST },
		{ ">=", EXPR_AT_LEAST }, { "<", EXPR_LESS },	    { ">", EXPR_GREATER },
		{ "~", EXPR_MATCHES },	 { "!~", EXPR_MISMATCHES },
	};

	TRY(parse_mask(parser, ret));
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
		if (accept_token(parser, operators[i].token))
			return add_binary(parser, operators[i].op, parse_mask, ret);
	}
	return *parser->at == '=' ? fail(parser, "write == to compare.") : NULL;
}

static struct error *parse_and(struct expr_parser *parser, const struct expr **ret)
{
	return parse_chain(parser, "&&", EXPR_AND, parse_comparison, ret);
}

static struct error *parse_or(struct expr_parser *parser, const struct expr **ret)
{
	return parse_chain(parser, "||", EXPR_OR, parse_and, ret);
}

struct error *expr__parse_condition(struct arena *arena, const char *text, const struct expr **ret)
{
	struct expr_parser parser = { arena, text, .at = text };

	TRY(parse_or(&parser, ret));
	return *parser.at ? fail(&parser, "expected && or || here, or the end.") : NULL;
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

static const char *scan_until(struct expr_parser *parser, const char *ends)
{
	const char *start = parser->at;

	parser->at += strcspn(start, ends);
	return copy_from(parser, start);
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

struct error *expr__parse_argument(struct arena *arena, const char *text, const char *word,
				   const struct expr **ret)
{
	struct expr_parser parser = { arena, text, text, .word = word };

	if (starts_variable(*text) || *text == '*')
		return parse_unary(&parser, ret);
	return add_node(&parser, parse_whole_raw(&parser), ret);
}

const struct expr *expr__parse_key(struct arena *arena, const char *text)
{
	return arena__copy(arena, &(struct expr){ EXPR_NAME, .text = text }, sizeof(struct expr));
}

const struct expr *expr__leaf(const struct expr *expr)
{
	while (expr->left)
		expr = expr->left;
	return expr;
}
