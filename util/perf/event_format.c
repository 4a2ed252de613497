/*
 * libtraceevent parses the fields. It is not shown the `print fmt` line, whose C expressions it
 * would evaluate, which is not safe for a file from elsewhere. That line is only scanned here, for
 * hints at the fields' types.
 */
#include "util/perf/event_format.h"

#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/array.h"

#define PRINT_LINE "\nprint fmt: "
#define IDENTIFIER_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum field_storage {
	STORAGE_NUMBER,
	STORAGE_INLINE, /* bytes in the field itself */
	STORAGE_DATA_LOC, /* the field holds a length << 16, plus an offset into the raw data */
	STORAGE_REL_LOC, /* the same, with the offset counted from the field's end */
};

struct format_field {
	enum field_storage storage;
	uint16_t offset, size;
};

struct format_parser {
	struct arena *arena;
	const char *group;
	const GArray *hints; /* of struct print_hint */
};

/* One conversion of the `print fmt` line. */
struct print_hint {
	char conversion[2]; /* what follows the flags, width and length: "x", "pS" */
	const char *expression;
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

/* @line starts at the opening quote. */
static void print_hints__read(struct arena *arena, const char *line, GArray *hints)
{
	const char *end = *line ? skip_string(line) : line, *list = skip_expression(end);

	for (const char *at = line; (at = strchr(at, '%')) && at < end; at += !!*at) {
		for (at++; *at && strchr("0123456789#-+ .*hlLzjt", *at); at++)
			if (*at == '*')
				g_free(take_expression(&list));
		if (*at && *at != '%') {
			struct print_hint hint = { { at[0], at[1] },
						   arena__adopt(arena, take_expression(&list)) };

			g_array_append_val(hints, hint);
		}
	}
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

/* Makes the integer @type of @field hexadecimal, a symbol, a character or an enum, as printed. */
static void print_hints__refine(const GArray *hints, const char *field, struct arena *arena,
				struct type *type)
{
	array_for_each (const struct print_hint, hint, hints) {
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

static bool is_integer_size(unsigned int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum field_storage field__storage(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size == 4)
		return field->flags & TEP_FIELD_IS_RELATIVE ? STORAGE_REL_LOC : STORAGE_DATA_LOC;
	if (field->flags & TEP_FIELD_IS_ARRAY || !is_integer_size(field->size))
		return STORAGE_INLINE;
	return STORAGE_NUMBER;
}

/* The events of system calls declare each argument's C type, but store it as an unsigned long. */
static void narrow_syscall_argument(const char *declared, struct type *type)
{
	static const char *const ints[] = { "int",     "pid_t", "clockid_t",
					    "timer_t", "key_t", "key_serial_t",
					    "mqd_t",   "__s32", NULL };
	static const char *const longs[] = { "long", "off_t", "loff_t", NULL };

	if (g_str_has_prefix(declared, "const "))
		declared += strlen("const ");
	if (g_strv_contains(ints, declared) || !strcmp(declared, "unsigned int"))
		type->size = 4;
	type->is_signed = g_strv_contains(ints, declared) || g_strv_contains(longs, declared);
}

static struct type *number_type(const struct format_parser *parser,
				const struct tep_format_field *field, unsigned int size)
{
	struct type *type = arena__make(parser->arena, struct type, 1);
	const bool of_syscall = g_str_has_suffix(parser->group, "syscalls");

	type->size = size;
	type->is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	type->may_be_errno = of_syscall && !strcmp(field->name, "ret");
	if (field->flags & TEP_FIELD_IS_POINTER && size == 8)
		type->kind = TYPE_POINTER;
	else if (!strcmp(field->type, "bool"))
		type->kind = TYPE_BOOL;
	if (!strcmp(parser->group, "syscalls") && size == 8 && !(field->flags & TEP_FIELD_IS_ARRAY))
		narrow_syscall_argument(field->type, type);
	else
		print_hints__refine(parser->hints, field->name, parser->arena, type);
	return type;
}

/* libtraceevent takes any array of bytes for a string, even a MAC address. */
static bool field__is_string(const struct tep_format_field *field)
{
	return field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	       !strstr(field->type, "unsigned") && !strchr(field->type, '*');
}

static const struct type *field__type(const struct format_parser *parser,
				      const struct tep_format_field *field)
{
	const enum field_storage storage = field__storage(field);
	struct type *type;

	if (storage == STORAGE_NUMBER)
		return number_type(parser, field, field->size);
	type = arena__make(parser->arena, struct type, 1);
	type->kind = field__is_string(field) ? TYPE_STRING : TYPE_ARRAY;
	if (type->kind == TYPE_STRING)
		return type;
	type->element = number_type(parser, field,
				    is_integer_size(field->elementsize) ? field->elementsize : 1);
	type->is_open = type->is_exact = storage != STORAGE_INLINE;
	type->count = (type->is_open ? UINT16_MAX : field->size) / type->element->size;
	type->size = type->count * type->element->size;
	return type;
}

/* Returns false for an argument. */
static bool event_format__take_own_field(struct event_format *format,
					 const struct tep_format_field *field)
{
	if (!g_str_has_prefix(field->name, "__probe_"))
		return !strcmp(field->name, "__syscall_nr");
	format->is_probe = true;
	if (!strcmp(field->name, "__probe_ret_ip"))
		format->event->is_return = true;
	else if (field->size == 8 && !format->ip_offset)
		format->ip_offset = field->offset;
	return true;
}

/* After a damaged line, nr_fields is not the length of the list. */
static size_t count_fields(const struct tep_format *source)
{
	size_t count = 0;

	for (const struct tep_format_field *field = source->fields; field; field = field->next)
		count++;
	return count;
}

static struct error *event_format__read_fields(struct event_format *format,
					       const struct format_parser *parser,
					       const struct tep_format *source)
{
	const size_t room = count_fields(source);
	struct argument *arguments = arena__make(parser->arena, struct argument, room);
	struct format_field *fields = arena__make(parser->arena, struct format_field, room);
	size_t count = 0;

	for (const struct tep_format_field *field = source->fields; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 ||
		    field->offset > UINT16_MAX - field->size)
			return error__new(ERROR_DAMAGED, "A field of event %s:%s lies outside it.",
					  parser->group, format->event->name);
		format->fixed_size = MAX(format->fixed_size, (uint32_t)field->offset + field->size);
		if (event_format__take_own_field(format, field))
			continue;
		fields[count] =
			(struct format_field){ field__storage(field), field->offset, field->size };
		arguments[count].name = arena__strdup(parser->arena, field->name);
		arguments[count++].type = field__type(parser, field);
	}
	format->fields = fields;
	format->event->arguments = arguments;
	format->event->argument_count = count;
	return NULL;
}

static struct error *event_format__build(struct plan *plan, const struct format_parser *parser,
					 const struct tep_event *source,
					 const struct event_format **ret)
{
	struct event_format *format = arena__make(plan->arena, struct event_format, 1);
	struct plan_target *target = arena__make(plan->arena, struct plan_target, 1);

	*target = (struct plan_target){ TARGET_KERNEL, arch__of_running_kernel(), "kernel", NULL };
	format->id = source->id;
	format->event = plan__add_event(plan, parser->group, source->name);
	format->event->target = target;
	*ret = format;
	return event_format__read_fields(format, parser, &source->format);
}

/* libtraceevent crashes on any other byte between brackets. */
static bool is_plain_text(const GString *text)
{
	for (size_t i = 0; i < text->len; i++)
		if (!g_ascii_isprint(text->str[i]) && text->str[i] != '\t' && text->str[i] != '\n')
			return false;
	return true;
}

struct error *event_format__parse(struct plan *plan, const char *group, const char *text,
				  size_t size, const struct event_format **ret)
{
	g_autoptr(GString) fields = g_string_new_len(text, size);
	const char *print_line = strstr(fields->str, PRINT_LINE);
	g_autoptr(GArray) hints = array__new(struct print_hint);
	struct tep_handle *tep = tep_alloc();
	struct tep_event *source = NULL;
	struct error *err;

	if (print_line) {
		print_hints__read(plan->arena, print_line + strlen(PRINT_LINE), hints);
		g_string_truncate(fields, print_line - fields->str);
		g_string_append(fields, PRINT_LINE "\"\"\n");
	}
	tep_set_long_size(tep, 8);
	if (!print_line || !is_plain_text(fields) ||
	    tep_parse_format(tep, &source, fields->str, fields->len, "events"))
		err = error__new(ERROR_DAMAGED, "The format of an event of %s is damaged.", group);
	else
		err = event_format__build(
			plan, &(struct format_parser){ plan->arena, group, hints }, source, ret);
	tep_free(tep);
	return err;
}

static inline uint64_t load_number(const uint8_t *bytes, size_t size)
{
	uint64_t wide;
	uint32_t narrow;

	if (size == 8)
		return memcpy(&wide, bytes, 8), wide;
	if (size == 4)
		return memcpy(&narrow, bytes, 4), narrow;
	return size == 2 ? bytes[0] | bytes[1] << 8 : bytes[0];
}

static struct value decode_bytes(const struct format_field *field, const struct type *type,
				 const uint8_t *raw, size_t raw_size)
{
	size_t offset = field->offset, size = field->size;

	if (field->storage != STORAGE_INLINE) {
		uint32_t location = load_number(raw + offset, 4);

		offset = (location & 0xffff) + (field->storage == STORAGE_REL_LOC ? offset + 4 : 0);
		size = location >> 16;
		if (offset + size > raw_size || (!size && type->kind == TYPE_STRING))
			return (struct value){ .state = VALUE_FAULT };
	}
	if (type->kind == TYPE_STRING) /* with no size of its own, it ends the event */
		size = strnlen((const char *)raw + offset, size ?: raw_size - offset);
	return (struct value){ .bytes = raw + offset, .size = size };
}

bool event_format__decode(const struct event_format *format, const void *raw, size_t size,
			  struct value *values, uint64_t *ip)
{
	const uint8_t *bytes = raw;

	if (size < format->fixed_size)
		return false;
	if (format->ip_offset)
		*ip = load_number(bytes + format->ip_offset, 8);
	for (size_t i = 0; i < format->event->argument_count; i++) {
		const struct format_field *field = &format->fields[i];
		const struct type *type = format->event->arguments[i].type;

		if (field->storage == STORAGE_NUMBER)
			values[i] = (struct value){ .number = type__normalize(
							    type, load_number(bytes + field->offset,
									      field->size)) };
		else
			values[i] = decode_bytes(field, type, bytes, size);
	}
	return true;
}
