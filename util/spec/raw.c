/* A value in tracefs's own syntax, as a tree. What its names mean depends on the target. */
#include <stdlib.h>
#include <string.h>

#include "util/spec/name.h"

enum {
	DEPTH_LIMIT = 14 /* the kernel's */
};

static bool accept(const char **at, const char *text)
{
	if (!g_str_has_prefix(*at, text))
		return false;
	*at += strlen(text);
	return true;
}

static bool scan_number(const char **at, int64_t *ret)
{
	const char *start = *at;
	char *end;

	*ret = (int64_t)strtoull(start, &end, 0);
	*at = end;
	return end != start;
}

static bool scan_ordinal(const char **at, int64_t *ret)
{
	return scan_number(at, ret) && *ret >= 1 && *ret <= UINT8_MAX;
}

static const char *scan_until(struct arena *arena, const char **at, const char *ends)
{
	const char *start = *at;

	*at += strcspn(start, ends);
	return arena__adopt(arena, g_strndup(start, (size_t)(*at - start)));
}

/* After the $. */
static enum raw_kind parse_variable(const char **at, int64_t *number)
{
	if (accept(at, "retval"))
		return !g_ascii_isdigit(**at) || scan_ordinal(at, number) ? RAW_RESULT
									  : RAW_UNKNOWN;
	if (accept(at, "stack"))
		return g_ascii_isdigit(**at) && scan_number(at, number) ? RAW_STACK_SLOT
									: RAW_STACK;
	return accept(at, "arg") && scan_ordinal(at, number) ? RAW_NUMBERED : RAW_UNKNOWN;
}

/* After the @. */
static enum raw_kind parse_static(struct arena *arena, const char **at, struct raw *raw)
{
	const bool is_address = g_ascii_isdigit(**at);

	if (is_address || strchr("+-)", **at))
		return !scan_number(at, &raw->number) ? RAW_UNKNOWN
		       : is_address		      ? RAW_ADDRESS
						      : RAW_FILE_OFFSET;
	raw->text = scan_until(arena, at, "+-)");
	scan_number(at, &raw->number);
	return RAW_SYMBOL;
}

static struct raw *parse(struct arena *arena, const char **at, int depth);

static enum raw_kind parse_memory(struct arena *arena, const char **at, int depth, struct raw *raw)
{
	const bool is_negative = accept(at, "-");

	if (depth == DEPTH_LIMIT || (!is_negative && !accept(at, "+")))
		return RAW_UNKNOWN;
	raw->user = accept(at, "u");
	if (!scan_number(at, &raw->number) || !accept(at, "("))
		return RAW_UNKNOWN;
	if (is_negative)
		raw->number = (int64_t)(0 - (uint64_t)raw->number);
	raw->base = parse(arena, at, depth + 1);
	return raw->base->kind != RAW_UNKNOWN && accept(at, ")") ? RAW_MEMORY : RAW_UNKNOWN;
}

static struct raw *parse(struct arena *arena, const char **at, int depth)
{
	struct raw *raw = arena__make(arena, struct raw, 1);

	if (accept(at, "%"))
		*raw = (struct raw){ RAW_REGISTER, .text = scan_until(arena, at, ")") };
	else if (accept(at, "$"))
		raw->kind = parse_variable(at, &raw->number);
	else if (accept(at, "\\"))
		raw->kind = scan_number(at, &raw->number) ? RAW_NUMBER : RAW_UNKNOWN;
	else if (accept(at, "@"))
		raw->kind = parse_static(arena, at, raw);
	else
		raw->kind = parse_memory(arena, at, depth, raw);
	return raw;
}

struct raw raw__parse(struct arena *arena, const char *text)
{
	const size_t length = strlen(text);
	const struct raw *raw;

	if (!g_ascii_strcasecmp(text, "$comm"))
		return (struct raw){ RAW_COMM };
	if (length > 2 && text[length - 1] == '"' && accept(&text, "\\\""))
		return (struct raw){ RAW_TEXT,
				     .text = arena__adopt(arena, g_strndup(text, length - 3)) };
	raw = parse(arena, &text, 0);
	return *text ? (struct raw){ RAW_UNKNOWN } : *raw;
}

const struct raw *raw__innermost(const struct raw *raw)
{
	while (raw->kind == RAW_MEMORY)
		raw = raw->base;
	return raw;
}

bool arg_spec__reads_numbered(const struct arg_spec *arg)
{
	return raw__innermost(&arg->raw)->kind == RAW_NUMBERED;
}

bool arg_spec__reads_registers(const struct arg_spec *arg)
{
	const enum raw_kind kind = raw__innermost(&arg->raw)->kind;

	return kind == RAW_REGISTER || kind == RAW_STACK || kind == RAW_STACK_SLOT ||
	       kind == RAW_NUMBERED;
}
