/*
 * libtraceevent parses the fields. It is not shown the `print fmt` line, whose C expressions it
 * would evaluate, which is not safe for a file from elsewhere. That line only refines their types.
 */
#include "util/perf/event_format.h"

#include <event-parse.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/array.h"
#include "util/perf/print_format.h"

#define PRINT_LINE "\nprint fmt: "

struct format_parser {
	struct arena *arena;
	const char *group;
	const GArray *hints; /* of struct print_hint */
};

/* Of several hints at one field, the first with names or a notation counts. */
static struct print_hint find_hint(const struct format_parser *parser, const char *field)
{
	struct print_hint found = { field, "" };

	array_for_each (const struct print_hint, hint, parser->hints) {
		if (strcmp(hint->field, field) != 0)
			continue;
		if (hint->notation || (hint->enumerators && hint->enumerators->len))
			return *hint;
		if (!*found.conversion || strchr("xXp", *hint->conversion))
			found = *hint;
	}
	return found;
}

/* A name for a value that the field cannot hold would pass for another's, once cut to size. */
static void take_enumerators(const struct print_hint *hint, struct arena *arena, struct type *type)
{
	struct enumerator *kept = arena__make(arena, struct enumerator, hint->enumerators->len);
	const struct type as_signed = { .size = type->size, .is_signed = true };
	const struct type as_unsigned = { .size = type->size };

	array_for_each (const struct enumerator, each, hint->enumerators) {
		const uint64_t value = each->value;

		if (type__normalize(&as_signed, value) == value ||
		    type__normalize(&as_unsigned, value) == value)
			kept[type->count++] = *each;
	}
	type->enumerators = kept;
	if (type->count)
		type->kind = TYPE_ENUM;
}

static void refine_number(const struct print_hint *hint, struct arena *arena, struct type *type)
{
	const char *conversion = hint->conversion;

	if (hint->enumerators)
		take_enumerators(hint, arena, type);
	else if (conversion[0] == 'p' && conversion[1] && strchr("sSfF", conversion[1]))
		type->kind = TYPE_SYMBOL;
	else if (conversion[0] == 'c' && type->size == 1)
		type->kind = TYPE_CHAR;
	if ((*conversion && strchr("xXp", *conversion)) || hint->notation == NOTATION_FLAGS)
		type->is_hex = !type->is_signed;
	/* A pointer to an address is not the address. */
	if (hint->notation == NOTATION_DEVICE ||
	    (hint->notation == NOTATION_FLAGS && type->count) ||
	    (hint->notation == NOTATION_IP && type->size == 4)) {
		type->notation = hint->notation;
		type->separator = hint->separator;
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
				const struct tep_format_field *field, const struct print_hint *hint,
				unsigned int size)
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
		refine_number(hint, parser->arena, type);
	return type;
}

/* libtraceevent takes any array of bytes for a string, even a MAC address. */
static bool field__is_string(const struct tep_format_field *field, const struct print_hint *hint)
{
	if (hint->as_bytes || hint->notation)
		return false;
	if (*hint->conversion == 's' && !hint->enumerators && field->elementsize == 1)
		return true;
	return field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	       !strstr(field->type, "unsigned") && !strchr(field->type, '*');
}

static const struct type *field__type(const struct format_parser *parser,
				      const struct tep_format_field *field,
				      const struct print_hint *hint)
{
	const enum field_storage storage = field__storage(field);
	struct type *type;

	if (storage == STORAGE_NUMBER)
		return number_type(parser, field, hint, field->size);
	type = arena__make(parser->arena, struct type, 1);
	type->kind = field__is_string(field, hint) ? TYPE_STRING : TYPE_ARRAY;
	if (type->kind == TYPE_STRING)
		return type;
	if (hint->notation >= NOTATION_IP)
		type->notation = hint->notation;
	type->element = number_type(
		parser, field, type->notation ? &(struct print_hint){ .conversion = "" } : hint,
		is_integer_size(field->elementsize) ? field->elementsize : 1);
	type->is_open = type->is_exact = storage != STORAGE_INLINE;
	type->count = (type->is_open ? UINT16_MAX : field->size) / type->element->size;
	type->size = type->count * type->element->size;
	return type;
}

static void read_field(const struct format_parser *parser, const struct tep_format_field *source,
		       struct trace_field *field, struct argument *argument)
{
	const struct print_hint hint = find_hint(parser, source->name);

	argument->name = arena__strdup(parser->arena, source->name);
	argument->type = field__type(parser, source, &hint);
	*field = (struct trace_field){ field__storage(source), source->offset, source->size,
				       .declared = arena__strdup(parser->arena, source->type) };
	/* A field of type __be16 may have been swapped before it was stored. */
	field->is_big_endian = field->storage == STORAGE_NUMBER && hint.is_swapped;
	field->is_string_pointer = argument->type->kind == TYPE_POINTER && *hint.conversion == 's';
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
	struct trace_field *fields = arena__make(parser->arena, struct trace_field, room);
	size_t count = 0;

	for (const struct tep_format_field *field = source->fields; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 ||
		    field->offset > UINT16_MAX - field->size)
			return error__new(ERROR_DAMAGED, "A field of event %s:%s lies outside it.",
					  parser->group, format->event->name);
		format->fixed_size = MAX(format->fixed_size, (uint32_t)field->offset + field->size);
		if (event_format__take_own_field(format, field))
			continue;
		read_field(parser, field, &fields[count], &arguments[count]);
		count++;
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
	const GArray *hints = NULL;
	struct tep_handle *tep = tep_alloc();
	struct tep_event *source = NULL;
	struct error *err;

	if (print_line) {
		hints = print_format__read(plan->arena, print_line + strlen(PRINT_LINE));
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

/* Each line is `0xffffffff97b8ef58 : "text"`. */
static const struct type *strings_type(const char *text, struct arena *arena)
{
	GArray *strings = arena__array(arena, struct enumerator);

	for (char *rest = arena__strdup(arena, text), *line; (line = strsep(&rest, "\n"));) {
		struct enumerator string = { .value = (int64_t)strtoull(line, &line, 16) };

		if (!string.value || !g_str_has_prefix(line, " : \"") ||
		    !g_str_has_suffix(line + 4, "\""))
			continue;
		line[strlen(line) - 1] = '\0';
		string.name = line + 4;
		g_array_append_val(strings, string);
	}
	return arena__struct(arena, type, TYPE_ENUM, 8, .is_hex = true, .count = strings->len,
			     .enumerators = (const struct enumerator *)(void *)strings->data);
}

void event_format__name_strings(const struct event_format *format, const char *text,
				struct arena *arena)
{
	struct argument *arguments = (struct argument *)format->event->arguments;
	const struct type *type = NULL;

	for (size_t i = 0; i < format->event->argument_count; i++)
		if (format->fields[i].is_string_pointer)
			arguments[i].type = type = type ?: strings_type(text, arena);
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

static struct value decode_number(const struct trace_field *field, const struct type *type,
				  const uint8_t *raw)
{
	uint64_t number = load_number(raw + field->offset, field->size);

	if (field->is_big_endian)
		number = __builtin_bswap64(number) >> (64 - 8 * field->size);
	return (struct value){ .number = type__normalize(type, number) };
}

static struct value decode_bytes(const struct trace_field *field, const struct type *type,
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
		const struct trace_field *field = &format->fields[i];
		const struct type *type = format->event->arguments[i].type;

		if (field->storage == STORAGE_NUMBER)
			values[i] = decode_number(field, type, bytes);
		else
			values[i] = decode_bytes(field, type, bytes, size);
	}
	return true;
}
