/* Arguments in tracefs's own syntax, and the assembler operands of SDT markers. */
#include <stdlib.h>
#include <string.h>

#include "util/resolve/code/prologue.h"
#include "util/resolve/event/reading.h"
#include "util/resolve/value/convention.h"
#include "util/resolve/value/frame.h"

enum {
	DEPTH_LIMIT = 14
};

struct parser {
	const struct moment *moment;
	enum site_role role;
	const char *at;
	bool is_translated; /* the kernel would not understand the text, or not at this site */
	bool needs_entry;
	struct error *err;
};

static bool accept(struct parser *parser, const char *text)
{
	if (!g_str_has_prefix(parser->at, text))
		return false;
	parser->at += strlen(text);
	return true;
}

static bool parse_number(struct parser *parser, int64_t *ret)
{
	const char *start = parser->at;
	char *end;

	*ret = (int64_t)strtoull(start, &end, 0);
	parser->at = end;
	return end != start;
}

static const struct fetch *find_data(const struct moment *moment, const char *text, size_t length)
{
	struct resolver *resolver = moment->resolver;
	g_autofree char *name = g_strndup(text, length);
	g_autoptr(GArray) symbols = resolver__symbols_named(resolver, name);

	if (symbols->len != 1)
		return fetch__unavailable(
			resolver->arena,
			arena__printf(resolver->arena, "%s has %u symbols called %s",
				      resolver->identity->name, symbols->len, name));
	return moment__static(moment,
			      g_array_index(symbols, struct symbol_match, 0).symbol.address);
}

/* @ADDR, @+FILE_OFFSET or @SYMBOL[+OFFSET], after the @. */
static const struct fetch *parse_static(struct parser *parser)
{
	const struct moment *moment = parser->moment;
	struct resolver *resolver = moment->resolver;
	const size_t length = strcspn(parser->at, "+-)");
	const struct fetch *base;
	uint64_t site_offset = 0;
	int64_t number = 0;

	if (g_ascii_isdigit(*parser->at))
		return parse_number(parser, &number) ? fetch__constant(resolver->arena, number)
						     : NULL;
	if (!length) {
		if (resolver->in_kernel || !parse_number(parser, &number))
			return NULL;
		target__file_offset(resolver->target, moment->site, &site_offset);
		return moment__static(moment, moment->site + (uint64_t)number - site_offset);
	}
	base = find_data(moment, parser->at, length);
	parser->is_translated = true;
	parser->at += length;
	parse_number(parser, &number);
	return fetch__offset(resolver->arena, base, number);
}

static const struct location *parse_variable(struct parser *parser)
{
	struct resolver *resolver = parser->moment->resolver;
	const struct place *place = parser->moment->place;
	struct arena *arena = resolver->arena;
	const struct fetch *stack = fetch__register(arena, resolver->arch->stack_pointer);
	int64_t index;

	if (accept(parser, "retval")) {
		parser->is_translated |= parser->role == SITE_EXIT;
		if (parser->role == SITE_PLAIN)
			parser->err = error__new(
				ERROR_SPEC,
				"$retval exists only at a return. Add %%return to the probe point.");
		return location__value(arena,
				       parser->role == SITE_EXIT
					       ? fetch__register(arena, resolver->arch->result)
					       : fetch__new(arena, (struct fetch){ FETCH_RESULT }));
	}
	if (accept(parser, "stack")) {
		if (!g_ascii_isdigit(*parser->at) || !parse_number(parser, &index))
			return location__value(arena, stack);
		return location__memory(
			arena, fetch__offset(arena, stack, (int64_t)((uint64_t)index * 8)), false);
	}
	if (!accept(parser, "arg") || !parse_number(parser, &index) || index < 1 ||
	    index > UINT8_MAX)
		return NULL;
	parser->is_translated = parser->needs_entry = true;
	if (!place->is_entry || place->is_inlined)
		return location__nowhere(
			arena, "$argN exists only at the entry of a function that is not inlined");
	return location__value(arena, convention__integer(resolver, (size_t)index - 1,
							  place__is_go(resolver, place)));
}

static const struct location *parse_register(struct parser *parser)
{
	struct resolver *resolver = parser->moment->resolver;
	const size_t length = strcspn(parser->at, ")");
	const int number = arch__find_register(resolver->arch, parser->at, length);
	g_autoptr(GString) known = NULL;

	parser->at += length;
	if (number >= 0)
		return location__value(resolver->arena,
				       fetch__register(resolver->arena, (unsigned int)number));
	known = g_string_new(NULL);
	for (size_t i = 0; i < ARCH_REGISTER_LIMIT; i++)
		if (resolver->arch->registers[i].name)
			g_string_append_printf(known, " %%%s", resolver->arch->registers[i].name);
	parser->err =
		error__new(ERROR_SPEC, "%%%.*s is not a register of %s. These are:%s", (int)length,
			   parser->at - length, resolver->arch->name, known->str);
	return NULL;
}

static const struct location *parse(struct parser *parser, int depth)
{
	struct arena *arena = parser->moment->resolver->arena;
	const bool is_negative = *parser->at == '-';
	const struct location *inner;
	const struct fetch *address;
	int64_t number;
	bool user;

	if (accept(parser, "%"))
		return parse_register(parser);
	if (accept(parser, "$"))
		return parse_variable(parser);
	if (accept(parser, "\\"))
		return parse_number(parser, &number)
			       ? location__value(arena, fetch__constant(arena, number))
			       : NULL;
	if (accept(parser, "@")) {
		address = parse_static(parser);
		return address ? location__memory(arena, address, false) : NULL;
	}
	if (depth == DEPTH_LIMIT || (!accept(parser, "+") && !accept(parser, "-")))
		return NULL;
	user = accept(parser, "u");
	if (!parse_number(parser, &number) || !accept(parser, "("))
		return NULL;
	inner = parse(parser, depth + 1);
	if (!inner || !accept(parser, ")"))
		return NULL;
	address = location__read(arena, inner, 0, 64, false, false);
	return location__memory(
		arena,
		fetch__offset(arena, address, is_negative ? (int64_t) - (uint64_t)number : number),
		user && parser->moment->resolver->in_kernel);
}

static bool read_text(struct arena *arena, const char *value, struct reading *reading)
{
	const size_t length = strlen(value);

	if (!g_ascii_strcasecmp(value, "$comm"))
		reading->fetch = fetch__new(arena, (struct fetch){ FETCH_COMM });
	else if (length > 2 && g_str_has_prefix(value, "\\\"") && value[length - 1] == '"')
		reading->fetch = fetch__new(
			arena, (struct fetch){ FETCH_TEXT,
					       .text = arena__printf(arena, "%.*s", (int)length - 3,
								     value + 2) });
	else
		return false;
	reading->type = type__from_tracefs(arena, "string");
	return true;
}

/* A bare $retval has the type that the function returns. */
static void type_result(const struct moment *moment, struct reading *reading)
{
	struct resolver *resolver = moment->resolver;
	struct ctype function, result;
	struct type type;

	if (!scope__function_type(resolver, moment->place, &function))
		return;
	result = ctype__inner(&function);
	if (!ctype__is_number(&result))
		return;
	type = *ctype__to_plan(resolver, &result);
	type.may_be_errno = resolver->in_kernel &&
			    (type.kind == TYPE_POINTER ||
			     (type.kind == TYPE_INTEGER && type.is_signed && type.size >= 4));
	reading->type = arena__copy(resolver->arena, &type, sizeof(type));
	if (result.kind == CTYPE_FLOAT)
		reading->fetch = fetch__unavailable(resolver->arena, LOCATION_IN_VECTOR_REGISTER);
}

struct error *reading__of_raw(const struct moment *moment, enum site_role role,
			      const struct arg_spec *arg, struct reading *reading)
{
	struct resolver *resolver = moment->resolver;
	const bool is_live = resolver->options->live;
	struct parser parser = { moment, role, arg->value };
	struct object object = { .type.size = 8 };

	/* The kernel has the last word on what goes to it unchanged. */
	reading->is_verbatim = !is_live;
	reading->fetch = fetch__constant(resolver->arena, 0);
	if (read_text(resolver->arena, arg->value, reading) ||
	    (!is_live && resolver->in_kernel && !strchr(arg->value, '%')))
		return NULL;
	object.location = parse(&parser, 0);
	if (!is_live)
		error__free(g_steal_pointer(&parser.err));
	TRY(parser.err);
	if (!object.location || *parser.at)
		return !is_live
			       ? NULL
			       : error__new(
					 ERROR_SPEC,
					 "%s is not an argument. Raw ones look like %%di, +8(%%si), @symbol, $retval, $arg1, $stack0, $comm or \\5.",
					 arg->value);
	reading->is_verbatim &= !parser.is_translated;
	reading->after_call =
		strstr(arg->value, "$retval") || (reading->after_call && !parser.needs_entry);
	/* In this syntax a string is at the address that is read, not behind a pointer there. */
	if (object.location->kind == LOCATION_MEMORY)
		object.type.kind = CTYPE_ARRAY;
	TRY(reading__of_object(resolver, &object, arg->cast ?: "x64", reading));
	if (is_live && !arg->cast && !strcmp(arg->value, "$retval"))
		type_result(moment, reading);
	return NULL;
}

static const struct location *locate_operand(const struct moment *moment, const char *text)
{
	struct resolver *resolver = moment->resolver;
	struct arena *arena = resolver->arena;
	const struct fetch *sum;
	struct operand operand;

	if (!resolver->arch->parse_operand(text, &operand))
		return location__nowhere(
			arena, arena__printf(arena, "probes cannot read its operand %s", text));
	sum = operand.symbol ? find_data(moment, operand.symbol, operand.symbol_length)
			     : fetch__constant(arena, 0);
	if (operand.base >= 0)
		sum = fetch__binary(arena, FETCH_ADD, sum,
				    fetch__register(arena, (unsigned int)operand.base));
	if (operand.index >= 0)
		sum = fetch__binary(
			arena, FETCH_ADD, sum,
			fetch__binary(arena, FETCH_MULTIPLY,
				      fetch__register(arena, (unsigned int)operand.index),
				      fetch__constant(arena, operand.scale)));
	if (operand.shift)
		sum = fetch__bits(arena, sum, operand.shift, 8, false);
	sum = fetch__offset(arena, sum, operand.offset);
	return operand.in_memory ? location__memory(arena, sum, false)
				 : location__value(arena, sum);
}

void marker__list_objects(const struct moment *moment, GArray *objects)
{
	/* Spaces part the operands, but arm64 has them within one too: "8@[sp, 16]". */
	g_auto(GStrv) operands =
		g_regex_split_simple("(?<!,) +", moment->place->marker->operands, G_REGEX_RAW, 0);

	for (char **operand = operands; *operand; operand++) {
		const char *at = strchr(*operand, '@');
		const long size = at ? strtol(*operand, NULL, 10) : 8;
		const struct object object = {
			{ CTYPE_INTEGER, size < 0, .size = size ? (uint64_t)labs(size % 32) : 8 },
			locate_operand(moment, at ? at + 1 : *operand),
		};

		if (**operand)
			g_array_append_val(objects, object);
	}
}
