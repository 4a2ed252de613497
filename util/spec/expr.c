/* A recursive descent over the text of --if. */
#include "util/spec/expr.h"

#include <errno.h>
#include <string.h>

#include "util/base/text.h"

struct parser {
	struct arena *arena;
	const char *text, *at;
	unsigned int node_count;
};

typedef struct error *parse_fn(struct parser *parser, const struct expr **ret);

static parse_fn parse_or;

static error_result struct error *fail(const struct parser *parser, const char *problem)
{
	g_autofree char *before = g_strndup(parser->text, parser->at - parser->text);
	g_autofree char *safe_before = text__safe(before), *safe = text__safe(parser->text);

	return error__new(ERROR_USAGE, "--if: %s\n  %s\n  %*s^", problem, safe,
			  (int)g_utf8_strlen(safe_before, -1), "");
}

static void skip_spaces(struct parser *parser)
{
	while (g_ascii_isspace(*parser->at))
		parser->at++;
}

static bool accept_token(struct parser *parser, const char *token)
{
	skip_spaces(parser);
	if (!g_str_has_prefix(parser->at, token) ||
	    (strcmp(token, "&") == 0 && parser->at[1] == '&'))
		return false;
	parser->at += strlen(token);
	return true;
}

/* Parentheses count too, which bounds the recursion. */
static struct error *count_node(struct parser *parser)
{
	if (++parser->node_count <= EXPR_NODE_LIMIT)
		return NULL;
	return error__new(ERROR_TOO_BIG, "--if: the test has more than %d parts.", EXPR_NODE_LIMIT);
}

static struct error *add_node(struct parser *parser, struct expr node, const struct expr **ret)
{
	*ret = arena__copy(parser->arena, &node, sizeof(node));
	return count_node(parser);
}

static struct error *parse_quoted(struct parser *parser, const struct expr **ret)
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
static uint64_t accept_unit(struct parser *parser)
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

static struct error *parse_number(struct parser *parser, bool is_negative, const struct expr **ret)
{
	struct expr node = { EXPR_NUMBER, .is_signed = is_negative };
	const struct parser start = *parser;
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

static struct error *parse_word(struct parser *parser, const struct expr **ret)
{
	const bool is_negative = accept_token(parser, "-");
	size_t length;

	skip_spaces(parser);
	if (g_ascii_isdigit(*parser->at))
		return parse_number(parser, is_negative, ret);
	length = strspn(parser->at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$");
	if (!length)
		return fail(parser, "expected a name, a number or a \"string\".");
	parser->at += length;
	if (strchr(".[", *parser->at ?: ' ') || g_str_has_prefix(parser->at, "->"))
		return fail(
			parser,
			"a test takes only the names of arguments. Fetch the member in the definition, as NAME=EXPRESSION.");
	return add_node(
		parser,
		(struct expr){ EXPR_NAME, .is_signed = is_negative,
			       .text = arena__adopt(parser->arena,
						    g_strndup(parser->at - length, length)) },
		ret);
}

static struct error *parse_operand(struct parser *parser, const struct expr **ret)
{
	const struct expr *inner = NULL;

	if (accept_token(parser, "!")) {
		TRY(add_node(parser, (struct expr){ .op = EXPR_NOT }, ret));
		TRY(parse_operand(parser, &inner));
		((struct expr *)*ret)->left = inner;
		return NULL;
	}
	if (accept_token(parser, "(")) {
		TRY(count_node(parser));
		TRY(parse_or(parser, ret));
		return accept_token(parser, ")") ? NULL
						 : fail(parser, "expected an operator or ')'.");
	}
	return *parser->at == '"' || *parser->at == '\'' ? parse_quoted(parser, ret)
							 : parse_word(parser, ret);
}

static struct error *add_binary(struct parser *parser, enum expr_op op, parse_fn *parse_right,
				const struct expr **left)
{
	struct expr node = { op, .left = *left };

	TRY(parse_right(parser, &node.right));
	return add_node(parser, node, left);
}

static struct error *parse_chain(struct parser *parser, const char *token, enum expr_op op,
				 parse_fn *parse_link, const struct expr **ret)
{
	TRY(parse_link(parser, ret));
	while (accept_token(parser, token))
		TRY(add_binary(parser, op, parse_link, ret));
	return NULL;
}

static struct error *parse_mask(struct parser *parser, const struct expr **ret)
{
	return parse_chain(parser, "&", EXPR_MASK, parse_operand, ret);
}

static struct error *parse_comparison(struct parser *parser, const struct expr **ret)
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

static struct error *parse_and(struct parser *parser, const struct expr **ret)
{
	return parse_chain(parser, "&&", EXPR_AND, parse_comparison, ret);
}

static struct error *parse_or(struct parser *parser, const struct expr **ret)
{
	return parse_chain(parser, "||", EXPR_OR, parse_and, ret);
}

struct error *expr__parse_condition(struct arena *arena, const char *text, const struct expr **ret)
{
	struct parser parser = { arena, text, text, 0 };

	TRY(parse_or(&parser, ret));
	return *parser.at ? fail(&parser, "expected && or || here, or the end.") : NULL;
}
