/*
 * Without the headers, C cannot be parsed. But its punctuation shows where a statement begins, and
 * which parts of it may not run.
 */
#include "util/resolve/point/written_calls.h"

#include <string.h>

enum {
	DEEPEST = 64
};

/* A word, a number or an operator. */
struct token {
	char *text;
	size_t length;
};

struct call_scan {
	GHashTable *names;
	GArray *calls;
	unsigned int line;
	struct token recent[4]; /* this one first */
	bool in_directive;
	bool line_has_code, line_forks; /* so what follows may not run as often as its start */
	guint first_call; /* of the statement in hand */
	struct statement_scan {
		unsigned int first_line; /* 0 until it has a token */
		bool is_control, is_label;
		unsigned int depth; /* of parentheses. The next two have a bit for each */
		uint64_t may_skip; /* up to the next comma */
		uint64_t is_uncertain;
		struct token outer;
		unsigned int outer_depth;
	} statement;
};

/* Each of @texts ends in a space. */
static bool token__is(struct token token, const char *texts)
{
	for (const char *at = texts; token.length && *at; at++)
		if (*at == *token.text && (at == texts || at[-1] == ' ') &&
		    !strncmp(at, token.text, token.length) && at[token.length] == ' ')
			return true;
	return false;
}

static bool is_word_character(char character)
{
	return g_ascii_isalnum(character) || character == '_';
}

static bool token__is_word(struct token token)
{
	return token.length && is_word_character(*token.text);
}

static const char *token__intern(struct token token)
{
	g_autofree char *text = token__is_word(token) ? g_strndup(token.text, token.length) : NULL;

	return g_intern_string(text);
}

static struct token token__at(char *text)
{
	struct token token = { text, 2 };

	if (g_ascii_ispunct(*text) && g_ascii_ispunct(text[1]) && token__is(token, ":: -> && || "))
		return token;
	for (token.length = 1; is_word_character(*text) && is_word_character(text[token.length]);)
		token.length++;
	return token;
}

static struct written_call *call_at(const struct call_scan *scan, guint index)
{
	return &g_array_index(scan->calls, struct written_call, index);
}

static void end_statement(struct call_scan *scan, bool forks)
{
	for (; scan->first_call < scan->calls->len; scan->first_call++) {
		struct written_call *call = call_at(scan, scan->first_call);

		call->last_line = scan->line;
		for (guint i = scan->first_call;
		     i-- && call_at(scan, i)->last_line >= call->first_line;)
			if (call_at(scan, i)->name == call->name)
				call->is_certain = call_at(scan, i)->is_certain = false;
	}
	scan->line_forks |= forks && scan->line_has_code;
	scan->statement = (struct statement_scan){ 0 };
}

static bool is_wanted(const struct call_scan *scan, struct token word)
{
	const char after = word.text[word.length];
	bool is_key;

	word.text[word.length] = '\0';
	is_key = g_hash_table_contains(scan->names, word.text);
	word.text[word.length] = after;
	return is_key;
}

/* At a word before a parenthesis. */
static void add_call(struct call_scan *scan)
{
	const struct statement_scan *statement = &scan->statement;
	const struct token before = scan->recent[1];
	const bool is_declared =
		token__is_word(before) && !token__is(before, "return else do throw ");
	const enum call_form form = token__is(before, "define ") ? CALL_MACRO
				    : is_declared		 ? CALL_DECLARATION
				    : token__is(before, ":: ")	 ? CALL_SCOPED
				    : token__is(before, ". ")	 ? CALL_DOT
				    : token__is(before, "-> ")	 ? CALL_ARROW
								 : CALL_PLAIN;
	const bool is_lone = form == CALL_SCOPED || !token__is(scan->recent[3], ". -> :: ");

	array__push(scan->calls, written_call, token__intern(scan->recent[0]),
		    statement->first_line,
		    .is_certain =
			    !scan->in_directive && !statement->may_skip && !statement->is_uncertain,
		    form, form && is_lone ? token__intern(scan->recent[2]) : NULL,
		    token__intern(statement->outer));
}

static void open_parenthesis(struct call_scan *scan)
{
	struct statement_scan *statement = &scan->statement;
	const struct token before = scan->recent[1];

	statement->depth++;
	if (token__is(before, "while sizeof decltype typeof __typeof__ alignof noexcept "))
		statement->is_uncertain |= UINT64_C(1) << statement->depth % DEEPEST;
	if (statement->outer.length || !token__is_word(before) ||
	    token__is(before, "if switch for return "))
		return;
	statement->outer = before;
	statement->outer_depth = statement->depth;
}

static void close_parenthesis(struct call_scan *scan)
{
	struct statement_scan *statement = &scan->statement;
	const uint64_t outside = (UINT64_C(1) << statement->depth % DEEPEST) - 1;

	/* It closes what began before a lambda or a list in braces. */
	if (!statement->depth) {
		statement->is_uncertain = 1;
		return;
	}
	statement->may_skip &= outside;
	statement->is_uncertain &= outside;
	if (statement->depth-- == statement->outer_depth)
		statement->outer.length = 0;
	if (!statement->depth && statement->is_control)
		end_statement(scan, true);
}

/* What stands before a brace, if it is not the head of an `if` or the like, is a heading. */
static void open_brace(struct call_scan *scan)
{
	for (guint i = scan->first_call; i < scan->calls->len && !scan->statement.depth; i++) {
		call_at(scan, i)->is_certain = false;
		if (i == scan->first_call && !call_at(scan, i)->outer)
			call_at(scan, i)->form = CALL_DEFINITION;
	}
	end_statement(scan, scan->statement.depth);
}

static void begin_statement(struct call_scan *scan, struct token token, const char *next)
{
	scan->statement = (struct statement_scan){
		scan->line,
		.is_control = token__is(token, "if switch while for catch "),
		.is_label = token__is(token, "case ") || (*next == ':' && next[1] != ':'),
		.is_uncertain =
			scan->line_forks || token__is(token, "static static_assert constexpr "),
	};
	scan->line_has_code |= !scan->statement.is_label && !token__is(token, "{ } ; ");
}

static void scan_operator(struct call_scan *scan, struct token token)
{
	struct statement_scan *statement = &scan->statement;
	const uint64_t bit = UINT64_C(1) << statement->depth % DEEPEST;

	if (token__is(token, "( "))
		open_parenthesis(scan);
	else if (token__is(token, ") "))
		close_parenthesis(scan);
	else if (token__is(token, "{ "))
		open_brace(scan);
	else if (token__is(token, "} ") || (token__is(token, ": ") && statement->is_label))
		end_statement(scan, true);
	else if (token__is(token, "; ") && !statement->depth)
		end_statement(scan, false);
	else if (token__is(token, "; "))
		statement->is_uncertain |= bit;
	else if (token__is(token, ", ") && statement->depth)
		statement->may_skip &= ~bit;
	else if (token__is(token, "? && || "))
		statement->may_skip |= bit;
}

static void scan_token(struct call_scan *scan, struct token token)
{
	const char *next = token.text + token.length;

	while (g_ascii_isspace(*next))
		next++;
	memmove(scan->recent + 1, scan->recent, sizeof(scan->recent) - sizeof(token));
	*scan->recent = token;
	if (token__is(token, "# ")) {
		scan->in_directive = true;
		scan->statement.is_uncertain |= 1;
	}
	if (!scan->in_directive && !scan->statement.first_line) {
		if (token__is(token, "else do try ")) {
			end_statement(scan, true);
			return;
		}
		begin_statement(scan, token, next);
	}
	if (*next == '(' && token__is_word(token) && is_wanted(scan, token))
		add_call(scan);
	else if (!scan->in_directive && !token__is_word(token))
		scan_operator(scan, token);
}

static void end_line(struct call_scan *scan)
{
	if (scan->in_directive && !token__is(*scan->recent, "\\ ")) {
		scan->in_directive = false;
		scan->recent->length = 0;
		if (!scan->statement.first_line)
			end_statement(scan, false);
	}
	scan->line++;
	scan->line_has_code = scan->statement.first_line;
	scan->line_forks = false;
}

void source__list_calls(const struct source *source, GHashTable *names, GArray *calls)
{
	g_autofree char *text = source__bare_text(source);
	struct call_scan scan = { names, calls, 1, .first_call = calls->len };

	for (char *at = text; *at; at++) {
		if (*at == '\n')
			end_line(&scan);
		if (g_ascii_isspace(*at))
			continue;
		scan_token(&scan, token__at(at));
		at += scan.recent->length - 1;
	}
}
