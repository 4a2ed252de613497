#include "util/attach/fetch_layout.h"

#include <string.h>

#include "util/base/array.h"

/* The kernel's limits, less what the site's number, its place and the event's name may take. */
enum {
	SLOT_LIMIT = 128 - 1,
	DATA_LIMIT = 3072 - 4,
	LINE_LIMIT = 4094 - 700,
	FETCH_TEXT_LIMIT = 63,
	DEPTH_LIMIT = 13,
};

size_t slot_kind__size(enum slot_kind kind)
{
	if (kind >= SLOT_TEXTS)
		return sizeof(uint32_t);
	if (kind >= SLOT_WORDS)
		return (kind - SLOT_WORDS + 1) * sizeof(uint64_t);
	return kind >= SLOT_BYTES ? kind - SLOT_BYTES + 1 : 1U << (kind - SLOT_NUMBER);
}

struct type_name {
	char text[sizeof("x64[64]")];
};

static struct type_name slot_kind__type(enum slot_kind kind, bool in_kernel)
{
	const unsigned int size = slot_kind__size(kind);
	struct type_name name = { "string" };

	if (kind == SLOT_USER_STRING || (kind == SLOT_WITNESS && in_kernel))
		return (struct type_name){ "ustring" };
	if (kind == SLOT_SYMBOL_WITNESS)
		return (struct type_name){ "symstr" };
	if (kind < SLOT_BYTES)
		g_snprintf(name.text, sizeof(name), "x%u", size * 8);
	else if (kind < SLOT_WORDS)
		g_snprintf(name.text, sizeof(name), "x8[%u]", size);
	else if (kind < SLOT_TEXTS)
		g_snprintf(name.text, sizeof(name), "x64[%u]", size / 8);
	return name;
}

/* The cheapest fetch of each type: one that takes no page fault. */
static const char *slot_kind__padding(enum slot_kind kind, bool in_kernel)
{
	if (kind < SLOT_TEXTS)
		return kind < SLOT_BYTES ? "\\0" : "+0($stack)";
	if (kind == SLOT_SYMBOL_WITNESS)
		return "%sp";
	return slot_kind__type(kind, in_kernel).text[0] == 'u' ? "+0(\\-1)" : "$comm";
}

bool slot_kind__takes(enum slot_kind kind, const char *text)
{
	size_t depth = 0;

	for (const char *at = text; *at; at++)
		depth += *at == '(' || *at == '@';
	return depth <= DEPTH_LIMIT &&
	       strlen(text) + 1 + strlen(slot_kind__type(kind, true).text) <= FETCH_TEXT_LIMIT;
}

struct slot_ref slot_set__add(struct slot_set *slots, enum slot_kind kind, const char *text)
{
	const size_t padding = strlen(slot_kind__padding(kind, slots->in_kernel));
	const struct slot_ref slot = { kind, slots->counts[kind] };

	slots->counts[kind] += slots->counts[kind] <= SLOT_LIMIT;
	slots->extra_text += MAX(strlen(text), padding) - padding;
	if (kind >= SLOT_TEXTS)
		slots->counts[SLOT_END] = 1;
	return slot;
}

struct slot_set slot_set__merge(const struct slot_set *a, const struct slot_set *b)
{
	struct slot_set merged = { a->in_kernel, .extra_text = MAX(a->extra_text, b->extra_text) };

	for (size_t kind = 0; kind < SLOT_KINDS; kind++)
		merged.counts[kind] = MAX(a->counts[kind], b->counts[kind]);
	return merged;
}

bool slot_set__fits(const struct slot_set *slots)
{
	size_t count = 0, line = slots->extra_text;

	for (size_t kind = 0; kind < SLOT_KINDS; kind++) {
		if (!slots->counts[kind])
			continue;
		count += slots->counts[kind];
		line += slots->counts[kind] *
			(strlen(" a127=:") + strlen(slot_kind__padding(kind, slots->in_kernel)) +
			 strlen(slot_kind__type(kind, slots->in_kernel).text));
	}
	return count <= SLOT_LIMIT && line <= LINE_LIMIT &&
	       slot_set__offset(slots, SLOT_KINDS) <= DATA_LIMIT;
}

size_t slot_set__offset(const struct slot_set *slots, enum slot_kind kind)
{
	size_t offset = 0;

	for (size_t before = 0; before < kind; before++)
		offset += slots->counts[before] * slot_kind__size(before);
	return offset;
}

static const char *find_text(const struct filling *fillings, size_t count, size_t kind,
			     size_t index)
{
	for (size_t i = 0; i < count; i++)
		if (fillings[i].slot.kind == kind && fillings[i].slot.index == index)
			return fillings[i].text;
	return NULL;
}

void slot_set__print(const struct slot_set *slots, const struct filling *fillings, size_t count,
		     GString *out)
{
	size_t number = 0;

	for (size_t kind = 0; kind < SLOT_KINDS; kind++)
		for (size_t i = 0; i < slots->counts[kind]; i++)
			g_string_append_printf(
				out, " a%zu=%s:%s", number++,
				find_text(fillings, count, kind, i)
					?: slot_kind__padding(kind, slots->in_kernel),
				slot_kind__type(kind, slots->in_kernel).text);
}

#define FAR_OFF "-2000000000(%s)"

enum {
	/* The kernel gives up on a program's string of over a page, so its head is fetched too. */
	STRING_HEAD_SIZE = 128,
	CHUNK_SIZE = SLOT_ARRAY_LIMIT * 8,
	/* Memory this near the stack pointer, or below the frame pointer, needs no witness. */
	FRAME_REACH = 16 << 10,
	/* Reads this near each other share a scout, since the kernel warns of too much text. */
	SCOUT_REACH = 64,
};

struct splitter {
	struct arena *arena;
	const struct fetch_layout_options *options;
	struct fetch_site site;
	struct slot_set slots;
	GArray *fillings;
	const struct read_step *scout; /* the latest */
};

static struct read_step *splitter__step(const struct splitter *splitter, struct read_step step)
{
	return arena__copy(splitter->arena, &step, sizeof(step));
}

static bool splitter__fill(struct splitter *splitter, enum slot_kind kind, const char *text,
			   struct slot_ref *ret)
{
	struct filling filling;

	if (!text || !slot_kind__takes(kind, text))
		return false;
	array_for_each (const struct filling, known, splitter->fillings) {
		if (known->slot.kind == kind && !strcmp(known->text, text)) {
			*ret = known->slot;
			return true;
		}
	}
	filling = (struct filling){ slot_set__add(&splitter->slots, kind, text), text };
	g_array_append_val(splitter->fillings, filling);
	*ret = filling.slot;
	return true;
}

/* Returns NULL if tracefs cannot say it. */
static const char *splitter__print(const struct splitter *splitter, const struct fetch *fetch)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!fetch__print(fetch, &splitter->site, text))
		return NULL;
	return arena__strdup(splitter->arena, text->str);
}

/*
 * The text for the memory @distance bytes into what @read reads. The kernel takes no array or
 * symbol that is marked as user memory, but tells that by the address anyway.
 */
static const char *splitter__print_at(const struct splitter *splitter, const struct fetch *read,
				      int64_t distance)
{
	struct fetch moved = *read;

	moved.number = (int64_t)((uint64_t)moved.number + (uint64_t)distance);
	moved.user = false;
	return splitter__print(splitter, &moved);
}

static bool splitter__can_fault(const struct splitter *splitter, const struct fetch *read)
{
	const struct arch *arch = splitter->site.arch;
	const struct fetch *base = read->left;

	if (base->op != FETCH_REGISTER || read->number < -FRAME_REACH || read->number > FRAME_REACH)
		return base->op != FETCH_STATIC;
	return base->number != arch->stack_pointer &&
	       (base->number != arch->frame_pointer || read->number >= 0);
}

static const struct read_step *splitter__split(struct splitter *splitter,
					       const struct fetch *fetch);

static enum witness splitter__choose_witness(const struct splitter *splitter,
					     const struct fetch *read)
{
	if (!splitter__can_fault(splitter, read))
		return WITNESS_NONE;
	if (splitter->site.in_kernel)
		return splitter->options->has_symstr ? WITNESS_SYMBOL : WITNESS_POINTER;
	return read->size == 1 || splitter->options->short_strings ? WITNESS_POINTER : WITNESS_TAIL;
}

static bool splitter__add_witness(struct splitter *splitter, struct read_step *step,
				  int64_t distance)
{
	const char *text = splitter__print_at(splitter, step->fetch, distance);

	if (text && step->witness == WITNESS_POINTER)
		text = arena__printf(splitter->arena, FAR_OFF, text);
	return splitter__fill(splitter,
			      step->witness == WITNESS_SYMBOL ? SLOT_SYMBOL_WITNESS : SLOT_WITNESS,
			      text, &step->witnesses[step->witness_count++]);
}

static bool is_near(const struct fetch *a, const struct fetch *b)
{
	return (uint64_t)a->number - (uint64_t)b->number + SCOUT_REACH < 2 * SCOUT_REACH &&
	       fetch__equal(a->left, b->left);
}

/* Makes the first byte of @read the latest scout. @string is the slot of the text there. */
static void splitter__post_scout(struct splitter *splitter, const struct fetch *read,
				 struct slot_ref string)
{
	struct read_step scout = { READ_NUMBER, read, .witness = WITNESS_TAIL, .witness_count = 1,
				   .witnesses = { string } };

	if (splitter__fill(splitter, SLOT_NUMBER, splitter__print(splitter, read), &scout.slot))
		splitter->scout = splitter__step(splitter, scout);
}

/* A new scout's text may be long and starve the values, so its slot is after theirs. */
static const struct read_step *splitter__scout(struct splitter *splitter, const struct fetch *read)
{
	struct slot_ref string;

	if (splitter->scout && is_near(splitter->scout->fetch, read))
		return splitter->scout;
	splitter->scout = NULL;
	if (!splitter->options->short_strings &&
	    splitter__fill(splitter, SLOT_SCOUT, splitter__print_at(splitter, read, 0), &string))
		splitter__post_scout(splitter, read, string);
	return splitter->scout;
}

/* A value of other than 8 bytes needs a witness of 8 at its start and one at its end. */
static bool splitter__add_witnesses(struct splitter *splitter, struct read_step *step)
{
	const int64_t size = step->fetch->size;

	step->witness = splitter__choose_witness(splitter, step->fetch);
	if (!step->witness)
		return true;
	step->base = splitter__split(splitter, step->fetch->left);
	if (step->witness == WITNESS_TAIL)
		return splitter__add_witness(splitter, step, size - 1);
	if (step->witness == WITNESS_SYMBOL || !splitter->site.in_kernel)
		step->scout = splitter__scout(splitter, step->fetch);
	return splitter__add_witness(splitter, step, 0) &&
	       (size == 8 || splitter__add_witness(splitter, step, size - 8));
}

static const struct read_step *splitter__leaf(struct splitter *splitter, const struct fetch *fetch)
{
	const bool is_memory = fetch->op == FETCH_MEMORY;
	struct read_step step = { READ_NUMBER, .fetch = fetch };

	if (!splitter__fill(splitter, SLOT_NUMBER + __builtin_ctz(is_memory ? fetch->size : 8),
			    splitter__print(splitter, fetch), &step.slot) ||
	    (is_memory && !splitter__add_witnesses(splitter, &step)))
		return NULL;
	return splitter__step(splitter, step);
}

static struct read_step *splitter__chunks(struct splitter *splitter, const struct fetch *read,
					  size_t from, size_t to)
{
	const size_t size = to - from < 8 ? to - from : MIN((to - from) / 8 * 8, CHUNK_SIZE);
	const enum slot_kind kind = size < 8 ? SLOT_BYTES + size - 1 : SLOT_WORDS + size / 8 - 1;
	struct read_step step = { READ_BYTES, .fetch = read };

	if (!size || !slot_set__fits(&splitter->slots) ||
	    !splitter__fill(splitter, kind, splitter__print_at(splitter, read, from), &step.slot))
		return NULL;
	if (from + size < to) {
		step.right = splitter__chunks(splitter, read, from + size, to);
		if (!step.right)
			return NULL;
	}
	return splitter__step(splitter, step);
}

static const struct read_step *splitter__bytes(struct splitter *splitter, const struct fetch *fetch)
{
	struct read_step *step = splitter__chunks(splitter, fetch, 0, fetch->size);

	return step && splitter__add_witnesses(splitter, step) ? step : NULL;
}

static const struct read_step *splitter__kernel_string(struct splitter *splitter,
						       const struct fetch *fetch)
{
	struct read_step step = { READ_STRING, .fetch = fetch, .is_whole = true };
	struct fetch first = *fetch;

	first.op = FETCH_MEMORY;
	first.size = 1;
	if (!splitter__fill(splitter, fetch->user ? SLOT_USER_STRING : SLOT_STRING,
			    splitter__print(splitter, fetch), &step.slot))
		return NULL;
	splitter__post_scout(splitter, fetch, step.slot);
	step.right = splitter__leaf(splitter, fetch__new(splitter->arena, first));
	return splitter__step(splitter, step);
}

static const struct read_step *splitter__user_string(struct splitter *splitter,
						     const struct fetch *fetch)
{
	struct fetch *first = arena__copy(splitter->arena, fetch, sizeof(*fetch));
	struct read_step step = { READ_STRING, fetch,
				  .is_whole = !splitter->options->short_strings };
	struct read_step *head;

	first->size = 1;
	step.left = head =
		splitter__chunks(splitter, first, 0, step.is_whole ? STRING_HEAD_SIZE : CHUNK_SIZE);
	if (!head || !(step.is_whole ? splitter__fill(splitter, SLOT_STRING,
						      splitter__print(splitter, fetch), &step.slot)
				     : splitter__add_witnesses(splitter, head)))
		return NULL;
	if (step.is_whole && fetch->left->op == FETCH_MEMORY)
		step.right = splitter__leaf(splitter, fetch->left);
	return splitter__step(splitter, step);
}

static const struct read_step *splitter__comm(struct splitter *splitter, const struct fetch *fetch)
{
	struct read_step step = { READ_STRING, .fetch = fetch, .is_whole = true };

	return splitter__fill(splitter, SLOT_STRING, splitter__print(splitter, fetch), &step.slot)
		       ? splitter__step(splitter, step)
		       : NULL;
}

static const struct read_step *splitter__branch(struct splitter *splitter, enum step_op op,
						const struct fetch *fetch)
{
	struct read_step step = { op, fetch, .left = splitter__split(splitter, fetch->left) };

	if (fetch->right)
		step.right = splitter__split(splitter, fetch->right);
	return step.left && (step.right || !fetch->right) ? splitter__step(splitter, step) : NULL;
}

static const struct read_step *splitter__known(const struct splitter *splitter, enum step_op op,
					       const struct fetch *fetch, uint64_t number)
{
	return splitter__step(splitter, (struct read_step){ op, fetch, .number = number });
}

/* Returns NULL for what cannot be had, such as memory at a computed address. */
static const struct read_step *splitter__split(struct splitter *splitter, const struct fetch *fetch)
{
	switch (fetch->op) {
	case FETCH_UNAVAILABLE:
		return NULL;
	case FETCH_TEXT:
		return splitter__known(splitter, READ_TEXT, fetch, 0);
	case FETCH_CONSTANT:
		return splitter__known(splitter, READ_CONSTANT, fetch, fetch->number);
	case FETCH_STATIC:
		if (!splitter->site.in_kernel)
			return splitter__known(splitter, READ_FROM_SITE, fetch, fetch->number);
		return fetch->address
			       ? splitter__known(splitter, READ_CONSTANT, fetch, fetch->address)
			       : NULL;
	case FETCH_REGISTER:
	case FETCH_RESULT:
	case FETCH_MEMORY:
		return splitter__leaf(splitter, fetch);
	case FETCH_STRING:
		return splitter->site.in_kernel ? splitter__kernel_string(splitter, fetch)
						: splitter__user_string(splitter, fetch);
	case FETCH_COMM:
		return splitter__comm(splitter, fetch);
	case FETCH_BYTES:
		return splitter__bytes(splitter, fetch);
	case FETCH_PIECES:
		return splitter__branch(splitter, READ_PIECES, fetch);
	default:
		return splitter__branch(splitter, READ_APPLY, fetch);
	}
}

static size_t read_step__byte_count(const struct read_step *step)
{
	if (!step || (step->op != READ_BYTES && step->op != READ_PIECES))
		return 0;
	return step->fetch->size +
	       (step->op == READ_PIECES ? read_step__byte_count(step->right) : 0);
}

/* A value that cannot be had whole takes no slots. */
static const struct read_step *
fetch_layout__add(struct fetch_layout *layout, struct splitter *splitter, const struct fetch *fetch)
{
	const struct slot_set slots = splitter->slots;
	const size_t filling_count = splitter->fillings->len;
	const struct read_step *step = fetch ? splitter__split(splitter, fetch) : NULL;

	if (splitter->fillings->len > filling_count && !slot_set__fits(&splitter->slots)) {
		layout->dropped_count++;
		step = NULL;
	}
	if (!step) {
		splitter->slots = slots;
		splitter->scout = NULL;
		g_array_set_size(splitter->fillings, filling_count);
	}
	layout->byte_count += MAX(read_step__byte_count(step), sizeof(uint64_t));
	return step;
}

const struct fetch_layout *fetch_layout__new(struct arena *arena, const struct probe *probe,
					     const struct fetch_layout_options *options)
{
	const struct site *site = probe->site;
	const bool in_kernel = probe__in_kernel(probe);
	g_autoptr(GArray) fillings = array__new(struct filling);
	struct splitter splitter = { arena,
				     options,
				     { probe->event->target->arch, in_kernel, site->place },
				     { .in_kernel = in_kernel },
				     .fillings = fillings };
	struct fetch_layout *layout = arena__make(arena, struct fetch_layout, 1);

	layout->probe = *probe;
	layout->arguments =
		arena__make(arena, const struct read_step *, probe->event->argument_count);
	if (!options->is_silent) {
		layout->frame = fetch_layout__add(layout, &splitter, site->frame);
		layout->thread = fetch_layout__add(layout, &splitter, site->thread);
		layout->fingerprint = fetch_layout__add(layout, &splitter, site->fingerprint);
		for (size_t i = 0; i < probe->event->argument_count; i++)
			if (event__fetches_at(probe->event, site, i))
				layout->arguments[i] =
					fetch_layout__add(layout, &splitter, site->fetches[i]);
	}
	layout->slots = splitter.slots;
	layout->filling_count = fillings->len;
	if (fillings->len)
		layout->fillings =
			arena__copy(arena, fillings->data, fillings->len * sizeof(struct filling));
	return layout;
}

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

void fetch_layout__decode(const struct fetch_layout *layout, const struct slot_record *record,
			  struct value *values, uint8_t *bytes, struct hit *hit)
{
	const struct event *event = layout->probe.event;
	const struct source source = { record, hit->ip };

	for (size_t i = 0; i < event->argument_count; i++) {
		const struct read_step *step = layout->arguments[i];

		values[i] = step ? read_value(step, event->arguments[i].type, &source, bytes)
				 : (struct value){ .state = VALUE_UNAVAILABLE };
		if (values[i].bytes == bytes)
			bytes += values[i].size;
	}
	hit->event = event;
	hit->site = layout->probe.site;
	hit->role = hit->site->role;
	hit->copy = hit->site->copy;
	hit->values = values;
	hit->thread = hit->origin.tid;
	if (layout->frame)
		read_number(layout->frame, &source, &hit->frame);
	if (layout->thread)
		read_number(layout->thread, &source, &hit->thread);
	if (layout->fingerprint)
		read_number(layout->fingerprint, &source, &hit->fingerprint);
}
