/* FUNC[@SRC][:FIRST[+COUNT|-LAST]] and SRC[:FIRST[+COUNT|-LAST]], for -L. */
#include <limits.h>
#include <string.h>

#include "util/spec/name.h"

static struct error *parse_subject(struct arena *arena, const char **at, struct line_range *range)
{
	const char *end = *at, *path = NULL;
	struct error *err = name__scan_path(arena, &end, &path);

	if (!error__dismiss(&err, ERROR_SPEC) && (!*end || (*end == ':' && end[1] != ':')) &&
	    name__is_source(path)) {
		range->file = path;
		*at = end;
		return NULL;
	}
	if (**at != '@')
		TRY(name__scan(arena, at, &range->function));
	if (**at == '@') {
		++*at;
		TRY(name__scan_path(arena, at, &range->file));
	}
	if ((range->function && !*range->function) || (range->file && !*range->file))
		return semantic_error("A line range needs a function or a file.");
	return NULL;
}

static struct error *parse_lines(const char **at, struct line_range *range)
{
	uint64_t first, number;
	char sign;

	if (!number__scan(at, INT_MAX, &first))
		return semantic_error("'start line' is not a valid number.");
	range->first = (unsigned int)first;
	sign = **at;
	if (sign != '+' && sign != '-')
		return NULL;
	++*at;
	if (!number__scan(at, INT_MAX, &number))
		return semantic_error("'end line' is not a valid number.");
	if (sign == '+' ? !number : number < first)
		return semantic_error("Start line must be smaller than end line.");
	range->last = (unsigned int)(sign == '+' ? first + number - 1 : number);
	return NULL;
}

struct error *line_range__parse(struct arena *arena, const char *text, struct line_range *ret)
{
	*ret = (struct line_range){ .last = UINT_MAX };
	TRY(spec__check_text(text));
	TRY(parse_subject(arena, &text, ret));
	if (*text == ':') {
		text++;
		TRY(parse_lines(&text, ret));
	}
	if (*text)
		return semantic_error("Tailing with invalid str '%s'.", text);
	return NULL;
}
