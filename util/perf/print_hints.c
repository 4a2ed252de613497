#include "util/perf/print_hints.h"

#include <stdlib.h>
#include <string.h>

#include "util/base/array.h"

#define IDENTIFIER_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

struct print_hint {
	char conversion[2]; /* what follows the flags, width and length: "x", "pS" */
	char *expression;
};

struct print_hints {
	GArray *hints;
};

/* Returns what follows the string that opens at @text. */
static const char *skip_string(const char *text)
{
	for (text++; *text && *text != '"'; text++)
		text += *text == '\\' && text[1];
	return text + !!*text;
}

/* Returns the comma or the end that follows the expression at @text. */
static const char *skip_expression(const char *text)
{
	for (int depth = 0; *text && (*text != ',' || depth > 0);) {
		depth += !!strchr("({[", *text) - !!strchr(")}]", *text);
		text = *text == '"' ? skip_string(text) : text + 1;
	}
	return text;
}

/* *@list is at the comma before an expression. */
static char *take_expression(const char **list)
{
	const char *start = *list + !!**list;

	*list = skip_expression(start);
	return g_strstrip(g_strndup(start, *list - start));
}

struct print_hints *print_hints__new(const char *line)
{
	struct print_hints *hints = g_new(struct print_hints, 1);
	const char *end = *line ? skip_string(line) : line, *list = skip_expression(end);

	hints->hints = array__new(struct print_hint);
	for (const char *at = line; (at = strchr(at, '%')) && at < end; at += !!*at) {
		for (at++; *at && strchr("0123456789#-+ .*hlLzjt", *at); at++)
			if (*at == '*')
				g_free(take_expression(&list));
		if (*at && *at != '%') {
			struct print_hint hint = { { at[0], at[1] }, take_expression(&list) };

			g_array_append_val(hints->hints, hint);
		}
	}
	return hints;
}

void print_hints__free(struct print_hints *hints)
{
	if (!hints)
		return;
	array_for_each (struct print_hint, hint, hints->hints)
		g_free(hint->expression);
	g_array_unref(hints->hints);
	g_free(hints);
}

/* Returns the rest of @expression, if its first field is @field and no operator follows. */
static const char *after_field(const char *expression, const char *field)
{
	const char *name = strstr(expression, "REC->");
	size_t length = name ? strspn(name += strlen("REC->"), IDENTIFIER_CHARACTERS) : 0;

	if (!name || length != strlen(field) || strncmp(name, field, length) != 0)
		return NULL;
	name += length + strspn(name + length, ") ");
	return !*name || *name == ',' || *name == '[' ? name : NULL;
}

/* @list is `, { 1, "ONE" }, ...`. Values that are not plain numbers are left out. */
static void read_enumerators(const char *list, struct arena *arena, struct type *type)
{
	GArray *found = array__new(struct enumerator);

	while ((list = strchr(list, '{'))) {
		char *end;
		struct enumerator enumerator = { .value = strtoll(++list, &end, 0) };
		const char *quote = end + strspn(end, "uUlL, ");

		if (end == list || *quote != '"')
			continue;
		list = skip_string(quote);
		enumerator.name =
			arena__adopt(arena, g_strndup(quote + 1, MAX(list - quote, 2) - 2));
		g_array_append_val(found, enumerator);
	}
	if (found->len)
		type->kind = TYPE_ENUM;
	type->count = found->len;
	type->enumerators = arena__adopt(arena, g_array_free(found, FALSE));
}

void print_hints__refine(const struct print_hints *hints, const char *field, struct arena *arena,
			 struct type *type)
{
	array_for_each (const struct print_hint, hint, hints->hints) {
		const char *rest = after_field(hint->expression, field);
		const char *conversion = hint->conversion;

		if (!rest)
			continue;
		if (g_str_has_prefix(hint->expression, "__print_symbolic") && !type->count)
			read_enumerators(rest, arena, type);
		else if (conversion[0] == 'p' && conversion[1] && strchr("sSfF", conversion[1]))
			type->kind = TYPE_SYMBOL;
		else if (conversion[0] == 'c' && type->size == 1)
			type->kind = TYPE_CHAR;
		else if (strchr("xXp", conversion[0]) ||
			 g_str_has_prefix(hint->expression, "__print_flags"))
			type->is_hex = !type->is_signed;
	}
}
