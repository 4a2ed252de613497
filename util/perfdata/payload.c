/*
 * After the head, each argument has a field and a byte of state. A scalar's field is its number;
 * any other's points to bytes after the last field, as a __data_loc does.
 */
#include "util/perfdata/payload.h"

#include <inttypes.h>
#include <string.h>

#define IDENTIFIER_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

struct payload_head {
	uint16_t id;
	uint8_t flags, preempt_count;
	uint32_t tid;
	uint64_t ip;
	uint32_t depth;
	/* Paired events only: */
	uint64_t duration_ns, frame, thread;
	uint32_t copy;
} __attribute__((packed));

enum {
	PAYLOAD_STATE_CUT = 0x80, /* beside an enum value_state */
	ENUMERATOR_LIMIT = 1024,
};

static size_t payload__head_size(const struct event *event)
{
	return event->is_paired ? sizeof(struct payload_head)
				: offsetof(struct payload_head, duration_ns);
}

static size_t payload__field_size(const struct type *type)
{
	return type__is_scalar(type) && type->size > 4 ? 8 : 4;
}

static size_t payload__fixed_size(const struct event *event)
{
	size_t size = payload__head_size(event);

	for (size_t i = 0; i < event__shown_count(event); i++)
		size += payload__field_size(event->arguments[i].type) + 1;
	return size;
}

static bool has_nul(const struct type *type)
{
	return type->kind == TYPE_STRING && !type->is_hex;
}

/* Appends the bytes at *@end, and returns their __data_loc. A string gets its NUL. */
static uint32_t put_bytes(const struct type *type, const struct value *value, uint8_t *raw,
			  size_t *end, uint8_t *state)
{
	const size_t start = *end, nul = has_nul(type);
	size_t size = value->state == VALUE_OK ? value->size : 0;

	if (start + size + nul >= PAYLOAD_LIMIT) {
		if (!nul || start + nul >= PAYLOAD_LIMIT) {
			*state = VALUE_UNAVAILABLE;
			return 0;
		}
		size = PAYLOAD_LIMIT - start - nul;
		*state |= PAYLOAD_STATE_CUT;
	}
	if (size)
		memcpy(raw + start, value->bytes, size);
	raw[start + size] = '\0';
	*end += size + nul;
	return (size + nul) << 16 | start;
}

size_t payload__encode(const struct hit *hit, uint8_t *raw)
{
	const struct event *event = hit->event;
	const struct payload_head head = { .id = payload__id(event),
					   .tid = hit->origin.tid,
					   .ip = hit->ip,
					   .depth = hit->depth,
					   .duration_ns = hit->duration_ns,
					   .frame = hit->frame,
					   .thread = hit->thread,
					   .copy = hit->copy };
	size_t at = payload__head_size(event), end = payload__fixed_size(event);

	memcpy(raw, &head, sizeof(head));
	for (size_t i = 0; i < event__shown_count(event); i++) {
		const struct type *type = event->arguments[i].type;
		const struct value *value = &hit->values[i];
		uint8_t state = value->state;
		uint64_t field = value->state == VALUE_OK ? value->number : 0;

		if (!type__is_scalar(type)) {
			state |= value->state == VALUE_OK && value->is_cut ? PAYLOAD_STATE_CUT : 0;
			field = put_bytes(type, value, raw, &end, &state);
		}
		memcpy(raw + at, &field, payload__field_size(type) == 8 ? 8 : 4);
		at += payload__field_size(type);
		raw[at++] = state;
	}
	return end;
}

static bool take_bytes(const struct type *type, uint32_t location, const uint8_t *raw, size_t size,
		       struct value *value)
{
	const size_t start = location & 0xffff, length = location >> 16;

	value->bytes = raw + start;
	value->size = length - (has_nul(type) && length);
	return start + length <= size;
}

bool payload__decode(const uint8_t *raw, size_t size, struct hit *hit, struct value *values)
{
	const struct event *event = hit->event;
	const struct payload_head *head = (const void *)raw;
	size_t at = payload__head_size(event);

	if (size < at)
		return false;
	hit->ip = head->ip;
	hit->depth = head->depth;
	if (event->is_paired) {
		hit->duration_ns = head->duration_ns;
		hit->frame = head->frame;
		hit->thread = head->thread;
		hit->copy = head->copy;
	}
	for (size_t i = 0; i < event__shown_count(event); i++) {
		const struct type *type = event->arguments[i].type;
		uint64_t field = 0;
		uint8_t state;

		if (at + payload__field_size(type) >= size)
			return false;
		memcpy(&field, raw + at, payload__field_size(type) == 8 ? 8 : 4);
		at += payload__field_size(type);
		state = raw[at++];
		values[i] =
			(struct value){ .state = MIN(state & ~PAYLOAD_STATE_CUT, VALUE_UNAVAILABLE),
					.is_cut = state & PAYLOAD_STATE_CUT };
		if (type__is_scalar(type))
			values[i].number = type__normalize(type, field);
		else if (!take_bytes(type, field, raw, size, &values[i]))
			return false;
	}
	return true;
}

/* Writes the `format` file, in the C-like language that libtraceevent evaluates for perf. */
struct format_builder {
	GString *fields, *print, *operands;
	GHashTable *names;
	size_t offset;
};

/* The field that is being described. */
struct payload_field {
	const char *name;
	const char *state; /* the field that holds its state */
	const struct type *type;
};

static void add_field(struct format_builder *builder, const char *declared, const char *name,
		      size_t size, bool is_signed)
{
	g_string_append_printf(builder->fields,
			       "\tfield:%s %s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n", declared,
			       name, builder->offset, size, is_signed);
	builder->offset += size;
}

static char *to_identifier(const char *text)
{
	return g_strcanon(
		g_strconcat(g_ascii_isalpha(*text) ? "" : "_", text + (*text == '_'), NULL),
		IDENTIFIER_CHARACTERS, '_');
}

/* Returns @wanted as an identifier that no other field has. */
static const char *claim_name(struct format_builder *builder, const char *wanted)
{
	g_autofree char *base = to_identifier(wanted);
	char *name = g_strdup(base);

	for (int i = 1; g_hash_table_contains(builder->names, name); i++) {
		g_free(name);
		name = g_strdup_printf("%s_%d", base, i);
	}
	g_hash_table_add(builder->names, name);
	return name;
}

/* Prints @prefix if the value is there, and otherwise why not. */
static void print_state(struct format_builder *builder, const struct payload_field *field,
			const char *prefix)
{
	g_string_append(builder->print, "%s");
	g_string_append_printf(
		builder->operands,
		", __print_symbolic(REC->%s & 3, { %d, \"%s\" }, { %d, \"(fault)\" }, "
		"{ %d, \"(unavailable)\" })",
		field->state, VALUE_OK, prefix, VALUE_FAULT, VALUE_UNAVAILABLE);
}

/* A missing number is stored as 0, of which a precision of 0 prints nothing. */
static void print_number(struct format_builder *builder, const struct payload_field *field)
{
	const struct type *type = field->type;
	const bool is_hex = type->is_hex || type->kind == TYPE_POINTER ||
			    type->kind == TYPE_SYMBOL || type->kind == TYPE_FLOAT;

	print_state(builder, field, is_hex ? "0x" : type->is_octal ? "0" : "");
	g_string_append_printf(builder->print, "%%.*%s%c", type->size > 4 ? "ll" : "",
			       is_hex		? 'x'
			       : type->is_octal ? 'o'
						: (type->is_signed ? 'd' : 'u'));
	g_string_append_printf(builder->operands, ", REC->%s == 0, REC->%s", field->state,
			       field->name);
}

static void print_enum(struct format_builder *builder, const struct payload_field *field)
{
	const struct type *type = field->type;

	print_state(builder, field, "");
	g_string_append(builder->print, "%s");
	g_string_append_printf(builder->operands,
			       type->notation == NOTATION_FLAGS
				       ? ", REC->%s ? \"\" : __print_flags(REC->%s, \"|\""
				       : ", REC->%s ? \"\" : __print_symbolic(REC->%s",
			       field->state, field->name);
	for (size_t i = 0; i < MIN(type->count, ENUMERATOR_LIMIT); i++) {
		g_autofree char *name = to_identifier(type->enumerators[i].name);
		const uint64_t value = type->enumerators[i].value;

		g_string_append_printf(builder->operands, ", { 0x%" PRIx64 ", \"%s\" }",
				       type->size > 4 ? value : (uint32_t)value, name);
	}
	g_string_append_c(builder->operands, ')');
}

static void print_string(struct format_builder *builder, const struct payload_field *field)
{
	g_string_append(builder->print, "\\\"");
	print_state(builder, field, "");
	g_string_append(builder->print, "%s\\\"");
	g_string_append_printf(builder->operands, ", __get_str(%s)", field->name);
}

static void print_bytes(struct format_builder *builder, const struct payload_field *field)
{
	print_state(builder, field, "");
	g_string_append(builder->print, "{%s}");
	g_string_append_printf(
		builder->operands,
		", __print_hex(__get_dynamic_array(%s), __get_dynamic_array_len(%s))", field->name,
		field->name);
}

static void add_argument(struct format_builder *builder, const struct argument *argument,
			 size_t index)
{
	g_autofree char *state = g_strdup_printf("__probe_state%zu", index);
	const struct type *type = argument->type;
	const struct payload_field field = { claim_name(builder, argument->name), state, type };
	const char *declared = type->size > 4 ? (type->is_signed ? "s64" : "u64")
					      : (type->is_signed ? "s32" : "u32");

	if (!type__is_scalar(type))
		declared = has_nul(type) ? "__data_loc char[]" : "__data_loc u8[]";
	add_field(builder, declared, field.name, payload__field_size(type), type->is_signed);
	add_field(builder, "u8", state, 1, false);
	g_string_append_printf(builder->print, " %s=", field.name);
	if (type->kind == TYPE_ENUM && type->count)
		print_enum(builder, &field);
	else if (type__is_scalar(type))
		print_number(builder, &field);
	else if (has_nul(type))
		print_string(builder, &field);
	else
		print_bytes(builder, &field);
}

static void add_head(struct format_builder *builder, const struct event *event)
{
	add_field(builder, "unsigned short", "common_type", 2, false);
	add_field(builder, "unsigned char", "common_flags", 1, false);
	add_field(builder, "unsigned char", "common_preempt_count", 1, false);
	add_field(builder, "int", "common_pid", 4, true);
	g_string_append_c(builder->fields, '\n');
	add_field(builder, "unsigned long", "__probe_ip", 8, false);
	g_string_append(builder->print, "(%lx)");
	g_string_append(builder->operands, ", REC->__probe_ip");
	builder->offset = offsetof(struct payload_head, duration_ns);
	if (event->is_paired)
		add_field(builder, "u64", claim_name(builder, "duration_ns"), 8, false);
	builder->offset = payload__head_size(event);
}

char *payload__format(const struct event *event)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	g_autoptr(GString) print = g_string_new(NULL);
	g_autoptr(GString) operands = g_string_new(NULL);
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree char *name = to_identifier(event->name);
	struct format_builder builder = { fields, print, operands, names, 0 };

	add_head(&builder, event);
	for (size_t i = 0; i < event__shown_count(event); i++)
		add_argument(&builder, &event->arguments[i], i);
	if (event->is_paired) {
		g_string_append(print, " duration_ns=%llu");
		g_string_append(operands, ", REC->duration_ns");
	}
	return g_strdup_printf("name: %s\nID: %u\nformat:\n%s\nprint fmt: \"%s\"%s\n", name,
			       payload__id(event), fields->str, print->str, operands->str);
}
