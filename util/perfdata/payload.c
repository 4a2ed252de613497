#include "util/perfdata/payload.h"

#include <string.h>

static size_t payload__fixed_size(const struct event *event)
{
	size_t size = payload__head_size(event);

	for (size_t i = 0; i < event->argument_count; i++)
		size += payload__field_size(event->arguments[i].type) + 1;
	return size;
}

/* Appends the bytes at *@end, and returns their __data_loc. A string gets its NUL. */
static uint32_t put_bytes(const struct type *type, const struct value *value, uint8_t *raw,
			  size_t *end, uint8_t *state)
{
	const size_t start = *end, nul = type->kind == TYPE_STRING;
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
	for (size_t i = 0; i < event->argument_count; i++) {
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
	value->size = length - (type->kind == TYPE_STRING && length);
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
	for (size_t i = 0; i < event->argument_count; i++) {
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
