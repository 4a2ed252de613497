/*
 * Statements that follow each other in a block, one to a line, run equally often. Anything else
 * between them ends the search: a brace, a label, a keyword of control or a preprocessor line.
 */
#include "util/resolve/point/neighbours.h"

#include <string.h>

enum {
	FARTHEST = 12 /* lines, without empty ones */
};

#define JUMPS "(return|break|continue|goto|throw)\\b"
#define CONTROLS "(if|else|for|while|do|switch|case|default|loop|match|static|co_\\w+)\\b"

static bool matches(const char *regex, const char *text)
{
	return g_regex_match_simple(regex, text, G_REGEX_RAW, 0);
}

/* The lines without comments, literals and outer spaces. The first is an empty line 0. */
static GStrv list_bare_lines(const struct source *source)
{
	g_autofree char *bare = source__bare_text(source);
	g_autofree char *text = g_strconcat("\n", bare, NULL);
	GStrv lines = g_strsplit(text, "\n", 0);

	for (char **line = lines; *line; line++)
		g_strstrip(*line);
	return lines;
}

/* The next line with any text, up or down by @step, or 0. */
static unsigned int step_from(GStrv lines, unsigned int line, int step)
{
	do
		line += step;
	while (line && lines[line] && !*lines[line]);
	return lines[line] ? line : 0;
}

/* Whether the line is one whole statement of a block, and not the body of an `if` or a loop. */
static bool is_statement(GStrv lines, unsigned int line)
{
	return matches("^(?!" CONTROLS
		       "|\\w+ ?:[^:])[\\w*(+-](?:[^;{}()]|(\\((?:[^;{}()]|(?-1))*\\)))*;$",
		       lines[line]) &&
	       matches("(^[^#].*|^)[;{}]$|^(case .*|\\w+) ?:$", lines[step_from(lines, line, -1)]);
}

static bool is_assignment(const char *text)
{
	return matches("^(?!" JUMPS ")[^(?!]*(=|\\+\\+|--)[^(?!]*$", text);
}

void source__list_neighbours(const struct source *source, unsigned int line, GArray *neighbours)
{
	g_auto(GStrv) lines = list_bare_lines(source);
	bool is_past_call = false;
	unsigned int at = line;

	if (line >= g_strv_length(lines) || !is_statement(lines, line) ||
	    !matches("^" JUMPS "|[=(]|\\+\\+|--", lines[line]))
		return;
	for (int i = 0; i < FARTHEST && is_statement(lines, at) && !matches("^" JUMPS, lines[at]);
	     i++) {
		is_past_call |= !is_assignment(lines[at]);
		at = step_from(lines, at, 1);
		if (!is_statement(lines, at) && !matches("^(if|switch|return)\\b", lines[at]))
			break;
		array__push(neighbours, neighbour, at, is_past_call);
	}
	at = line;
	for (int i = 0; i < FARTHEST; i++) {
		at = step_from(lines, at, -1);
		if (!is_statement(lines, at) || !is_assignment(lines[at]))
			break;
		array__push(neighbours, neighbour, at);
	}
}
