/* The second half of a reading: from a record's slots to values. */
#include <string.h>

#include "util/attach/reading.h"

enum {
	KERNEL_STRING_LIMIT = 4096, /* with the NUL */
	LEAST_PAGE_SIZE = 4096,
};

struct source {
	const struct slot_record *record;
	uint64_t ip;
};

/* What the slot of a string holds. */
struct text_place {
	uint16_t offset, length;
};

static const uint8_t *slot_record__at(const struct slot_record *record, struct slot_ref slot)
{
	const size_t skipped = slot.index ? slot.index * slot_kind__size(slot.kind) : 0;

	return record->raw + record->offsets[slot.kind] + skipped;
}

static uint64_t load_number(const uint8_t *at, enum slot_kind kind)
{
	uint64_t number = 0;

	if (kind == SLOT_NUMBER + 3)
		memcpy(&number, at, sizeof(number));
	else
		memcpy(&number, at, slot_kind__size(kind));
	return number;
}

static struct text_place load_place(const uint8_t *at)
{
	struct text_place place;

	memcpy(&place, at, sizeof(place));
	return place;
}

/* Whether a string's slot still offers its room, which the next string then starts in. */
static bool is_untouched(const uint8_t *at)
{
	const struct text_place own = load_place(at), next = load_place(at + sizeof(own));

	return own.length && own.offset == next.offset;
}

/* Whether a string found no room, or took the last, after one that was too long to measure. */
static bool is_starved(const struct slot_record *record, struct text_place place)
{
	const struct text_place end = load_place(record->raw + record->offsets[SLOT_END]);

	return !end.length && place.offset + place.length == end.offset;
}

static bool is_lengthless(const struct slot_record *record, struct slot_ref slot)
{
	const struct text_place place = load_place(slot_record__at(record, slot));

	return !place.length && !is_starved(record, place);
}

static uint8_t read_step__last_byte(const struct read_step *step, const struct slot_record *record)
{
	while (step->right)
		step = step->right;
	return slot_record__at(record, step->slot)[slot_kind__size(step->slot.kind) - 1];
}

static bool read_number(const struct read_step *step, const struct source *source, uint64_t *ret);

/* A failed read gives zeros. Other bytes may just run on into a hole. */
static bool read_step__tail_faulted(const struct read_step *step, const struct slot_record *record)
{
	return (is_untouched(slot_record__at(record, step->witnesses[0])) ||
		is_lengthless(record, step->witnesses[0])) &&
	       !read_step__last_byte(step, record);
}

/*
 * A symbol has no length only where it was made from zeros. Nothing shows that in a program, so
 * there the scout speaks for its own page alone.
 */
static bool read_step__scout_faulted(const struct read_step *step, const struct slot_record *record,
				     uint64_t base)
{
	if (!step->scout || !read_step__tail_faulted(step->scout, record))
		return false;
	if (step->witness == WITNESS_SYMBOL)
		return is_lengthless(record, step->witnesses[0]) &&
		       is_lengthless(record, step->witnesses[step->witness_count - 1]);
	return !read_step__last_byte(step, record) &&
	       ((base + step->fetch->number) ^ (base + step->scout->fetch->number)) <
		       LEAST_PAGE_SIZE;
}

static bool read_step__faulted(const struct read_step *step, const struct source *source)
{
	size_t faults = 0;
	uint64_t base = 0;

	if (!step->witness)
		return false;
	if (step->base && (!read_number(step->base, source, &base) ||
			   base + step->fetch->number < LEAST_PAGE_SIZE))
		return true;
	if (step->witness == WITNESS_TAIL)
		return read_step__tail_faulted(step, source->record);
	for (size_t i = 0; i < step->witness_count; i++)
		faults += is_untouched(slot_record__at(source->record, step->witnesses[i]));
	/* A witness of a small value also reads what lies beside it, so one of the two will do. */
	return faults > (step->fetch->size < 8) ||
	       read_step__scout_faulted(step, source->record, base);
}

static bool read_number(const struct read_step *step, const struct source *source, uint64_t *ret)
{
	uint64_t left, right = 0;

	if (step->op == READ_NUMBER) {
		*ret = load_number(slot_record__at(source->record, step->slot), step->slot.kind);
		return !read_step__faulted(step, source);
	}
	if (step->op != READ_APPLY) {
		*ret = step->number + (step->op == READ_FROM_SITE ? source->ip : 0);
		return true;
	}
	if (!read_number(step->left, source, &left) ||
	    (step->right && !read_number(step->right, source, &right)))
		return false;
	*ret = fetch__apply(step->fetch, left, right);
	return true;
}

static struct value read_bytes(const struct read_step *step, const struct source *source,
			       uint8_t *room)
{
	uint8_t *end = room;

	if (read_step__faulted(step, source))
		return (struct value){ .state = VALUE_FAULT };
	for (; step; step = step->right)
		end = mempcpy(end, slot_record__at(source->record, step->slot),
			      slot_kind__size(step->slot.kind));
	return (struct value){ .bytes = room, .size = end - room };
}

static struct value read_pieces(const struct read_step *step, const struct source *source,
				uint8_t *room)
{
	uint8_t *end = room;
	uint64_t number;

	for (; step; step = step->right) {
		if (!read_number(step->left, source, &number))
			return (struct value){ .state = VALUE_FAULT };
		end = mempcpy(end, &number, MIN(step->fetch->size, sizeof(number)));
	}
	return (struct value){ .bytes = room, .size = end - room };
}

static struct value read_head(const struct read_step *head, const struct source *source)
{
	const char *text = (const char *)slot_record__at(source->record, head->slot);
	const size_t room = slot_kind__size(head->slot.kind), size = strnlen(text, room);

	if (read_step__faulted(head, source))
		return (struct value){ .state = VALUE_FAULT };
	return (struct value){ .bytes = text, .size = size, .is_cut = size == room };
}

/*
 * A program's string of over a page is given no room, and takes what was meant for those after it.
 * They all have their heads, unless the pointer to one could not be read.
 */
static struct value read_starved(const struct read_step *step, const struct source *source,
				 struct text_place place)
{
	const struct value head = read_head(step->left, source);

	if (step->right && read_step__faulted(step->right, source))
		return (struct value){ .state = VALUE_FAULT };
	return place.length || head.size ? head : (struct value){ .state = VALUE_FAULT };
}

/* Kernel probes give an empty string in user memory no length, just as they do a fault. */
static struct value read_lengthless(const struct read_step *step, const struct source *source)
{
	uint64_t first;

	if (!step->left && step->right && read_number(step->right, source, &first) && !first)
		return (struct value){ .bytes = "" };
	return (struct value){ .state = VALUE_FAULT };
}

static struct value read_string(const struct read_step *step, const struct source *source)
{
	const uint8_t *at = slot_record__at(source->record, step->slot);
	const struct text_place place = load_place(at);
	const char *text = (const char *)source->record->raw + place.offset;

	if (is_untouched(at) || place.offset + place.length > source->record->size)
		return (struct value){ .state = VALUE_FAULT };
	if (step->left && is_starved(source->record, place))
		return read_starved(step, source, place);
	if (!place.length)
		return read_lengthless(step, source);
	return (struct value){ .bytes = text,
			       .size = strnlen(text, place.length),
			       .is_cut = place.length >= KERNEL_STRING_LIMIT };
}

static struct value read_value(const struct read_step *step, const struct type *type,
			       const struct source *source, uint8_t *room)
{
	uint64_t number;

	switch (step->op) {
	case READ_TEXT:
		return (struct value){ .bytes = step->fetch->text,
				       .size = strlen(step->fetch->text) };
	case READ_STRING:
		return step->is_whole ? read_string(step, source) : read_head(step->left, source);
	case READ_BYTES:
		return read_bytes(step, source, room);
	case READ_PIECES:
		return read_pieces(step, source, room);
	default:
		if (!read_number(step, source, &number))
			return (struct value){ .state = VALUE_FAULT };
		if (type__is_scalar(type))
			return (struct value){ .number = type__normalize(type, number) };
		return (struct value){ .bytes = memcpy(room, &number, sizeof(number)),
				       .size = MIN(type->size, sizeof(number)) };
	}
}

void reading__decode(const struct reading *reading, const struct slot_record *record,
		     struct value *values, uint8_t *bytes, struct hit *hit)
{
	const struct event *event = reading->probe.event;
	const struct source source = { record, hit->ip };

	for (size_t i = 0; i < event->argument_count; i++) {
		const struct read_step *step = reading->arguments[i];

		values[i] = step ? read_value(step, event->arguments[i].type, &source, bytes)
				 : (struct value){ .state = VALUE_UNAVAILABLE };
		if (values[i].bytes == bytes)
			bytes += values[i].size;
	}
	hit->event = event;
	hit->site = reading->probe.site;
	hit->role = hit->site->role;
	hit->copy = hit->site->copy;
	hit->values = values;
	hit->thread = hit->origin.tid;
	if (reading->frame)
		read_number(reading->frame, &source, &hit->frame);
	if (reading->thread)
		read_number(reading->thread, &source, &hit->thread);
	if (reading->fingerprint)
		read_number(reading->fingerprint, &source, &hit->fingerprint);
}
