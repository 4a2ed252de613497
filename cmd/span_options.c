#include "cmd/span_options.h"

#include <string.h>

/* GROUP:EVENT. In a definition, a colon comes before a line, a star, a colon or a marker's name. */
static bool is_event(const char *text)
{
	return !g_str_has_prefix(text, "sdt_") &&
	       g_regex_match_simple("^[\\w-]+:[[:alpha:]_][\\w*?]*(\\s|$)", text, G_REGEX_RAW, 0);
}

static struct spec *last_spec(const struct options *options)
{
	return &g_array_index(options->specs, struct spec, options->specs->len - 1);
}

struct error *span_options__take_end(struct option_parser *parser, const char *value)
{
	struct options *options = parser->options;
	const unsigned int number = options->spans->len + 1;
	const struct option_entry *start = g_steal_pointer(&parser->latest_point);
	struct span_option span = { 0 };

	if (!start)
		return error__new(
			ERROR_USAGE,
			"  Error: each --until needs its own -a DEF or -e EVENT before it, where the span starts.");
	if (start->letter == 'e')
		span.start_event =
			g_ptr_array_steal_index(options->events, options->events->len - 1);
	else
		last_spec(options)->span = number;
	if (is_event(value)) {
		span.end_event = value;
	} else {
		TRY(option_parser__add_spec(parser, value));
		last_spec(options)->span = number;
		last_spec(options)->ends_span = true;
	}
	g_array_append_val(options->spans, span);
	return NULL;
}

static struct error *add_key(struct arena *arena, const char *from, const char *to, GPtrArray *keys)
{
	const char *text = g_strstrip(arena__adopt(arena, g_strndup(from, to - from)));

	g_ptr_array_add(keys, (char *)text);
	return *text ? NULL
		     : error__new(
			       ERROR_USAGE,
			       "  Error: --key takes EXPR or START=END, with commas between several.");
}

/* It serves each span before it that has none. */
struct error *span_options__take_keys(struct option_parser *parser, const char *value)
{
	struct options *options = parser->options;
	GPtrArray *starts = arena__ptr_array(options->arena),
		  *ends = arena__ptr_array(options->arena);
	bool is_used = false;

	for (const char *at = value, *end = NULL; !end || *end; at = end + 1) {
		const char *equals;

		end = at + spec__item_length(at);
		equals = MIN(strchrnul(at, '='), end);
		TRY(add_key(options->arena, at, equals, starts));
		TRY(add_key(options->arena, equals < end ? equals + 1 : at, end, ends));
	}
	g_ptr_array_add(starts, NULL);
	g_ptr_array_add(ends, NULL);
	array_for_each (struct span_option, span, options->spans) {
		if (span->start_keys)
			continue;
		span->start_keys = (const char *const *)starts->pdata;
		span->end_keys = (const char *const *)ends->pdata;
		is_used = true;
	}
	return is_used ? NULL
		       : error__new(ERROR_USAGE,
				    "  Error: each --key needs its own --until before it.");
}
