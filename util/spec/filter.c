/* Parses a filter into a tree of globs joined by !, & and |, and matches names against it. */
#include "util/spec/filter.h"

#include <string.h>

#include "util/base/glob.h"

enum filter_op {
	FILTER_GLOB,
	FILTER_NOT,
	FILTER_AND,
	FILTER_OR,
};

/* Operands form a list, so that a long chain of them nests no deeper. */
struct filter_node {
	enum filter_op kind;
	const char *glob;
	size_t prefix; /* how many plain characters open @glob */
	struct filter_node *operands, *next;
};

struct filter {
	const char *text;
	struct filter_node *root;
	struct filter *earlier;
};

struct filter_parser {
	struct arena *arena;
	const char *text, *at;
};

static struct filter_node *filter_node__new(struct arena *arena, enum filter_op kind)
{
	struct filter_node *node = arena__make(arena, struct filter_node, 1);

	node->kind = kind;
	return node;
}

static bool accept_sign(struct filter_parser *parser, char sign)
{
	while (g_ascii_isspace(*parser->at))
		parser->at++;
	if (*parser->at != sign)
		return false;
	parser->at += sign != '\0';
	return true;
}

static struct error *syntax_error(const struct filter_parser *parser)
{
	const int column = (int)(parser->at - parser->text) + 1;

	return error__new(ERROR_SPEC, "Filter parse error at %d.\nSource: \"%s\"\n         %*c",
			  column, parser->text, column, '^');
}

static struct error *parse_glob(struct filter_parser *parser, struct filter_node **ret)
{
	const char *start = parser->at, *at = start;

	while (*at && !g_ascii_isspace(*at) && !strchr("!&|()", *at))
		at += (*at == '\\' && at[1]) || (*at == '[' && at[1] == '!') ? 2 : 1;
	if (at == start)
		return syntax_error(parser);
	parser->at = at;
	*ret = filter_node__new(parser->arena, FILTER_GLOB);
	(*ret)->glob = arena__adopt(parser->arena, g_strndup(start, (size_t)(at - start)));
	(*ret)->prefix = strcspn((*ret)->glob, "*?[\\");
	return NULL;
}

static struct error *parse_list(struct filter_parser *parser, enum filter_op kind,
				unsigned int depth, struct filter_node **ret);

static struct error *parse_operand(struct filter_parser *parser, unsigned int depth,
				   struct filter_node **ret)
{
	if (depth > FILTER_DEPTH_LIMIT)
		return error__new(ERROR_TOO_BIG, "A filter can nest %d deep at most.",
				  FILTER_DEPTH_LIMIT);
	if (accept_sign(parser, '!')) {
		*ret = filter_node__new(parser->arena, FILTER_NOT);
		return parse_operand(parser, depth + 1, &(*ret)->operands);
	}
	if (!accept_sign(parser, '('))
		return parse_glob(parser, ret);
	TRY(parse_list(parser, FILTER_OR, depth + 1, ret));
	return accept_sign(parser, ')') ? NULL : syntax_error(parser);
}

static struct error *parse_list(struct filter_parser *parser, enum filter_op kind,
				unsigned int depth, struct filter_node **ret)
{
	struct filter_node *list = filter_node__new(parser->arena, kind), **last = &list->operands;

	do {
		TRY(kind == FILTER_OR ? parse_list(parser, FILTER_AND, depth, last)
				      : parse_operand(parser, depth, last));
		last = &(*last)->next;
	} while (accept_sign(parser, kind == FILTER_OR ? '|' : '&'));
	*ret = list->operands->next ? list : list->operands;
	return NULL;
}

struct error *filter__add(struct arena *arena, const char *text, struct filter **filter)
{
	struct filter_parser parser = { arena, text, text };
	struct filter added = { .text = arena__strdup(arena, text), .earlier = *filter };

	TRY(parse_list(&parser, FILTER_OR, 0, &added.root));
	if (!accept_sign(&parser, '\0'))
		return syntax_error(&parser);
	*filter = arena__copy(arena, &added, sizeof(added));
	return NULL;
}

/* The plain prefix settles most names, which matters over a kernel's symbols. */
static bool glob_matches(const struct filter_node *node, const char *name)
{
	const char *rest = node->glob + node->prefix;

	if (strncmp(node->glob, name, node->prefix))
		return false;
	return !strcmp(rest, "*") || glob__match(rest, name + node->prefix);
}

static bool filter_node__match(const struct filter_node *node, const char *name, const char *alias)
{
	const bool settles = node->kind == FILTER_OR;

	if (node->kind == FILTER_GLOB)
		return glob_matches(node, name) || (alias && glob_matches(node, alias));
	if (node->kind == FILTER_NOT)
		return !filter_node__match(node->operands, name, alias);
	for (node = node->operands; node; node = node->next)
		if (filter_node__match(node, name, alias) == settles)
			return settles;
	return !settles;
}

bool filter__match_either(const struct filter *filter, const char *name, const char *alias)
{
	while (filter && !filter_node__match(filter->root, name, alias))
		filter = filter->earlier;
	return filter;
}

bool filter__match(const struct filter *filter, const char *name)
{
	return filter__match_either(filter, name, NULL);
}

char *filter__text(const struct filter *filter)
{
	GString *text = g_string_new(filter->text);

	while ((filter = filter->earlier))
		g_string_prepend(g_string_prepend_c(text, '|'), filter->text);
	return g_string_free(text, false);
}
