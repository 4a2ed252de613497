#include "util/hit/parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/errno_name.h"

/* Recordings hold these too. A number has 8 bytes. */
struct piece_head {
	uint8_t state, is_cut;
	uint32_t size;
} __attribute__((packed));

struct value value__piece(const struct value *joined, size_t index, const struct type *type)
{
	const uint8_t *at = joined->bytes;
	struct piece_head head;

	for (size_t left = joined->size; left >= sizeof(head); index--) {
		struct value piece;

		memcpy(&head, at, sizeof(head));
		at += sizeof(head);
		left -= sizeof(head);
		if (head.size > left)
			break;
		piece = (struct value){ MIN(head.state, VALUE_UNAVAILABLE), head.is_cut, head.size,
					.bytes = at };
		if (!index) {
			memcpy(&piece.number, at, MIN(head.size, sizeof(piece.number)));
			piece.number = type__normalize(type, piece.number);
			return piece;
		}
		at += head.size;
		left -= head.size;
	}
	return (struct value){ .state = VALUE_UNAVAILABLE };
}

static void append_piece(GString *out, const struct value *value, const struct type *type)
{
	const bool is_number = type__is_scalar(type);
	struct piece_head head = { value->state };

	if (value->state == VALUE_OK)
		head = (struct piece_head){ VALUE_OK, value->is_cut,
					    is_number ? sizeof(value->number) : value->size };
	g_string_append_len(out, (const char *)&head, sizeof(head));
	if (head.size)
		g_string_append_len(out, is_number ? (const void *)&value->number : value->bytes,
				    head.size);
}

static void join_pieces(const struct argument *arguments, struct value *values, size_t index,
			GString *out)
{
	const struct argument *owner = &arguments[index];
	struct value *value = &values[index];

	append_piece(out, value, owner->type);
	/* Elements past those that have parts are not shown. */
	value->is_cut |= owner->type->is_counted &&
			 value->size > owner->type->count * owner->type->element->size;
	for (size_t i = owner->first_part; i < owner->first_part + owner->part_count; i++) {
		append_piece(out, &values[i], arguments[i].type);
		value->is_cut |= values[i].state == VALUE_OK && values[i].is_cut;
	}
}

/* Go has the C library's texts, with a small first letter. */
static void append_errno(GString *out, uint64_t number)
{
	const size_t start = out->len;

	if (number > ERRNO_LIMIT || !errno__name((int)number)) {
		g_string_append_printf(out, "errno %" PRIu64, number);
		return;
	}
	g_string_append(out, g_strerror((int)number));
	if (g_ascii_islower(out->str[start + 1]))
		out->str[start] = g_ascii_tolower(out->str[start]);
}

/* Appends @text with the parts that it names. One that is cut or missing cuts it there. */
static bool append_error_text(GString *out, const char *text, const struct argument *arguments,
			      const struct value *parts)
{
	for (const char *open; (open = strchr(text, '{')); text = strchr(open, '}') + 1) {
		const size_t index = strtoul(open + 1, NULL, 10);
		const struct value *part = &parts[index];
		const struct type *type = arguments[index].type;
		const char *bytes = part->bytes;
		/* The text of a wrapped error stands without its type. */
		const size_t skipped = type->is_interface ? part->number : 0;

		g_string_append_len(out, text, open - text);
		if (part->state != VALUE_OK)
			return false;
		if (type__is_scalar(type))
			append_errno(out, part->number);
		else if (part->size)
			g_string_append_len(out, bytes + skipped, (gssize)(part->size - skipped));
		if (part->is_cut)
			return false;
	}
	g_string_append(out, text);
	return true;
}

/* "TYPE", "TYPE: TEXT", or nothing for nil. The value's number says where a TEXT starts. */
static void join_interface(const struct argument *arguments, struct value *values, size_t index,
			   GString *out)
{
	const struct argument *owner = &arguments[index];
	const struct argument *part_arguments = &arguments[owner->first_part];
	const struct value *parts = &values[owner->first_part];
	const struct type *texts = part_arguments[INTERFACE_TABLE].type,
			  *names = part_arguments[INTERFACE_TYPE].type;
	const struct enumerator wanted = { .value = (int64_t)parts[INTERFACE_TYPE].number };
	const struct enumerator *found = NULL;
	struct value *value = &values[index];

	*value = (struct value){ .state = parts[INTERFACE_TABLE].state };
	if (value->state != VALUE_OK || !parts[INTERFACE_TABLE].number)
		return;
	value->state = parts[INTERFACE_TYPE].state;
	if (names->count)
		found = bsearch(&wanted, names->enumerators, names->count, sizeof(wanted),
				enumerator__compare);
	g_string_append(out, found ? found->name : "(unknown type)");
	for (size_t i = 0; i < texts->count; i++) {
		if (texts->enumerators[i].value != wanted.value)
			continue;
		g_string_append(out, ": ");
		value->number = out->len;
		value->is_cut =
			!append_error_text(out, texts->enumerators[i].name, part_arguments, parts);
	}
}

struct parts_sink {
	struct sink sink;
	GArray *values;
	GPtrArray *buffers; /* a GString for each argument */
};

static struct error *parts_sink__hit(struct sink *sink, const struct hit *hit)
{
	const struct parts_sink *joiner = (struct parts_sink *)sink;
	const struct event *event = hit->event;
	struct value *values;
	struct hit joined;

	if (!event->part_count)
		return sink__hit(sink->next, hit);
	g_array_set_size(joiner->values, 0);
	values = (void *)g_array_append_vals(joiner->values, hit->values, event->argument_count)
			 ->data;
	while (joiner->buffers->len < event->argument_count)
		g_ptr_array_add(joiner->buffers, g_string_new(NULL));
	/* Parts come after their owners. */
	for (size_t i = event->argument_count; i--;) {
		GString *out = joiner->buffers->pdata[i];

		if (!event->arguments[i].part_count || values[i].state != VALUE_OK)
			continue;
		g_string_truncate(out, 0);
		(event->arguments[i].type->is_interface ? join_interface : join_pieces)(
			event->arguments, values, i, out);
		values[i].bytes = out->str;
		values[i].size = (uint32_t)out->len;
	}
	joined = *hit;
	joined.values = values;
	return sink__hit(sink->next, &joined);
}

static void parts_sink__free(struct sink *sink)
{
	struct parts_sink *joiner = (struct parts_sink *)sink;

	ptr_array_for_each (GString, buffer, joiner->buffers)
		g_string_free(buffer, true);
	g_ptr_array_unref(joiner->buffers);
	g_array_unref(joiner->values);
	g_free(joiner);
}

struct sink *parts_sink__new(struct sink *next)
{
	static const struct sink_ops ops = { .hit = parts_sink__hit, .free = parts_sink__free };
	struct parts_sink *joiner = g_new(struct parts_sink, 1);

	*joiner =
		(struct parts_sink){ { &ops, next }, array__new(struct value), g_ptr_array_new() };
	return &joiner->sink;
}
