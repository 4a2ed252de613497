/*
 * All sites of a tracefs event must have arguments of the same names and types, and tracefs does no
 * arithmetic. So the arguments are generic slots. A site's fetches are split into the leaves that
 * tracefs can say, which go in slots, and the rest is worked out from each record.
 *
 * tracefs does not report that the read of a number failed: the slot holds 0 or, in some kernels,
 * what an earlier record left there. A string that fails does show, as one of no length. So each
 * read that can fault has a canary: the same memory, fetched as a string.
 */
#include "util/attach/fetch_layout.h"

#include <assert.h>
#include <string.h>

#include "util/base/array.h"

/* The kernel's limits, less what the site's number, its place and the event's name may take. */
enum {
	SLOT_LIMIT = 128 - 1,
	DATA_LIMIT = 3072 - 4,
	LINE_LIMIT = 4094 - 700,
	FETCH_TEXT_LIMIT = 63,
	DEPTH_LIMIT = 13,
	ARRAY_LIMIT = 64,
	KERNEL_STRING_LIMIT = 4096, /* with the NUL */
};

enum {
	/* The kernel gives up on a program's string of over a page, so its head is fetched too. */
	STRING_HEAD_SIZE = 128,
	CHUNK_SIZE = ARRAY_LIMIT * 8,
	/* Memory this near the stack pointer, or below the frame pointer, needs no canary. */
	FRAME_REACH = 16 << 10,
	/* Reads this near each other may share a canary: the kernel warns of too much text. */
	CANARY_REACH = 64,
	SMALLEST_PAGE = 4096,
	TOUCHED_STRINGS = 16,
};

/* In the order that they have in a record. */
enum slot_kind {
	SLOT_NUMBER, /* plus 0 to 3: a number of 1, 2, 4 or 8 bytes */
	SLOT_WORD = SLOT_NUMBER + 3,
	SLOT_BYTES, /* plus 0 to 6: 1 to 7 bytes */
	SLOT_WORDS = SLOT_BYTES + 7, /* plus 0 to 63: 1 to 64 words of 8 bytes */
	/* The rest are strings, which share the record's room in this order. */
	SLOT_CANARY = SLOT_WORDS + ARRAY_LIMIT,
	SLOT_STRING,
	SLOT_USER_STRING,
	SLOT_SHARED_CANARY, /* often in a long text, and must not take the room of the values */
	SLOT_END, /* the task's name, so that every other string has one after it */
};

static_assert(SLOT_END + 1 == SLOT_KINDS, "the header counts the kinds");

struct slot_ref {
	uint8_t kind, index;
};

/* What one site puts in a slot. */
struct slot_text {
	struct slot_ref slot;
	const char *text;
};

/* A node of a fetch, with the slots that hold it. */
struct slot_fetch {
	const struct fetch *fetch;
	struct slot_ref slot;
	/*
	 * The operands. A FETCH_BYTES goes on in @right. A program's string has its head in @left,
	 * and in @right its pointer, if that is in memory. Any other has its first word in @right.
	 */
	const struct slot_fetch *left, *right;

	/* For a read that can fault, and else NULL: */
	const struct slot_fetch *base; /* the address, less the offset */
	const struct slot_fetch *guard; /* the read whose canary it goes by; as a rule, itself */
	struct slot_ref canary;
	struct slot_ref word; /* at a kernel site, the 8 bytes at the canary */
};

static size_t slot_kind__size(enum slot_kind kind)
{
	if (kind >= SLOT_CANARY)
		return sizeof(uint32_t);
	if (kind >= SLOT_WORDS)
		return (kind - SLOT_WORDS + 1) * sizeof(uint64_t);
	return kind >= SLOT_BYTES ? kind - SLOT_BYTES + 1 : 1U << (kind - SLOT_NUMBER);
}

struct slot_type {
	char text[sizeof("x64[64]")];
};

static struct slot_type slot_kind__type(enum slot_kind kind)
{
	const unsigned int size = slot_kind__size(kind);
	struct slot_type type = { "string" };

	if (kind == SLOT_USER_STRING)
		return (struct slot_type){ "ustring" };
	if (kind < SLOT_BYTES)
		g_snprintf(type.text, sizeof(type), "x%u", size * 8);
	else if (kind < SLOT_WORDS)
		g_snprintf(type.text, sizeof(type), "x8[%u]", size);
	else if (kind < SLOT_CANARY)
		g_snprintf(type.text, sizeof(type), "x64[%u]", size / 8);
	return type;
}

/* The cheapest fetch of each type: one that takes no page fault. */
static const char *slot_kind__padding(enum slot_kind kind)
{
	if (kind < SLOT_CANARY)
		return kind < SLOT_BYTES ? "\\0" : "+0($stack)";
	return kind == SLOT_USER_STRING ? "+0(\\-1)" : "$comm";
}

static bool slot_kind__takes(enum slot_kind kind, const char *text)
{
	size_t depth = 0;

	for (const char *at = text; *at; at++)
		depth += *at == '(' || *at == '@';
	return depth <= DEPTH_LIMIT &&
	       strlen(text) + 1 + strlen(slot_kind__type(kind).text) <= FETCH_TEXT_LIMIT;
}

struct slot_set slot_set__merge(const struct slot_set *a, const struct slot_set *b)
{
	struct slot_set merged = { a->in_kernel, .extra_text = MAX(a->extra_text, b->extra_text) };

	for (size_t kind = 0; kind < SLOT_KINDS; kind++)
		merged.counts[kind] = MAX(a->counts[kind], b->counts[kind]);
	return merged;
}

size_t slot_set__size(const struct slot_set *slots)
{
	size_t size = 0;

	for (size_t kind = 0; kind < SLOT_KINDS; kind++)
		size += slots->counts[kind] * slot_kind__size(kind);
	return size;
}

bool slot_set__fits(const struct slot_set *slots)
{
	size_t count = 0, line = slots->extra_text;

	for (size_t kind = 0; kind < SLOT_KINDS; kind++) {
		if (!slots->counts[kind])
			continue;
		count += slots->counts[kind];
		line += slots->counts[kind] *
			(strlen(" a127=:") + strlen(slot_kind__padding(kind)) +
			 strlen(slot_kind__type(kind).text));
	}
	return count <= SLOT_LIMIT && line <= LINE_LIMIT && slot_set__size(slots) <= DATA_LIMIT;
}

size_t slot_set__place(struct slot_set *slots, size_t end)
{
	for (size_t kind = SLOT_KINDS; kind--;) {
		end -= slots->counts[kind] * slot_kind__size(kind);
		slots->offsets[kind] = end;
	}
	return end;
}

/* Splitting fetches into slots */

struct splitter {
	struct arena *arena;
	bool short_strings;
	struct fetch_site site;
	struct fetch_layout *layout;
	GArray *texts;
	size_t byte_count;
	const struct slot_fetch *shared_guard; /* the latest read with a SLOT_SHARED_CANARY */
};

/* Puts @fetch in a slot, or finds it in one. Returns false if tracefs cannot say it. */
static bool splitter__fill(struct splitter *splitter, enum slot_kind kind,
			   const struct fetch *fetch, struct slot_ref *ret)
{
	struct slot_set *slots = &splitter->layout->slots;
	const size_t padding = strlen(slot_kind__padding(kind));
	g_autoptr(GString) text = g_string_new(NULL);

	if (!fetch__print(fetch, &splitter->site, text) || !slot_kind__takes(kind, text->str))
		return false;
	array_for_each (const struct slot_text, known, splitter->texts) {
		if (known->slot.kind == kind && !strcmp(known->text, text->str)) {
			*ret = known->slot;
			return true;
		}
	}
	*ret = (struct slot_ref){ kind, slots->counts[kind] };
	slots->counts[kind] += slots->counts[kind] <= SLOT_LIMIT;
	slots->extra_text += MAX(text->len, padding) - padding;
	if (kind >= SLOT_CANARY)
		slots->counts[SLOT_END] = 1;
	g_array_append_vals(splitter->texts,
			    &(struct slot_text){ *ret, arena__strdup(splitter->arena, text->str) },
			    1);
	return true;
}

/*
 * The same for the memory @distance bytes into what @read reads. The kernel takes no array that is
 * marked as user memory, but tells that by the address anyway.
 */
static bool splitter__fill_at(struct splitter *splitter, enum slot_kind kind,
			      const struct fetch *read, uint64_t distance, struct slot_ref *ret)
{
	struct fetch moved = *read;

	moved.number = (int64_t)((uint64_t)moved.number + distance);
	moved.user = false;
	return splitter__fill(splitter, kind, &moved, ret);
}

static bool can_fault(const struct arch *arch, const struct fetch *read)
{
	const struct fetch *base = read->left;

	if (base->op != FETCH_REGISTER || read->number < -FRAME_REACH || read->number > FRAME_REACH)
		return base->op != FETCH_STATIC;
	return base->number != arch->stack_pointer &&
	       (base->number != arch->frame_pointer || read->number >= 0);
}

static bool is_near(const struct fetch *a, const struct fetch *b)
{
	return (uint64_t)a->number - (uint64_t)b->number + CANARY_REACH < 2 * CANARY_REACH &&
	       fetch__equal(a->left, b->left);
}

static const struct slot_fetch *splitter__split(struct splitter *splitter,
						const struct fetch *fetch);

/*
 * In a program, the canary of a value of several bytes starts at the last, which is mostly 0 and so
 * ends it. Any other canary may be long, so neighbours share it.
 */
static bool splitter__guard(struct splitter *splitter, struct slot_fetch *node)
{
	const struct fetch *read = node->fetch;
	const bool in_kernel = splitter->site.in_kernel, is_shared = in_kernel || read->size == 1;

	if (!can_fault(splitter->site.arch, read))
		return true;
	node->base = splitter__split(splitter, read->left);
	if (splitter->short_strings)
		return true;
	if (is_shared && splitter->shared_guard && is_near(splitter->shared_guard->fetch, read)) {
		node->guard = splitter->shared_guard;
		return true;
	}
	node->guard = node;
	if (is_shared)
		splitter->shared_guard = node;
	return splitter__fill_at(splitter, is_shared ? SLOT_SHARED_CANARY : SLOT_CANARY, read,
				 in_kernel ? 0 : read->size - 1, &node->canary) &&
	       (!in_kernel || splitter__fill_at(splitter, SLOT_WORD, read, 0, &node->word));
}

static struct slot_fetch *splitter__chunks(struct splitter *splitter, const struct fetch *read,
					   size_t from, size_t to)
{
	const size_t size = to - from < 8 ? to - from : MIN((to - from) / 8 * 8, CHUNK_SIZE);
	const enum slot_kind kind = size < 8 ? SLOT_BYTES + size - 1 : SLOT_WORDS + size / 8 - 1;
	struct slot_fetch *node = arena__struct(splitter->arena, slot_fetch, .fetch = read);

	if (!size || !slot_set__fits(&splitter->layout->slots) ||
	    !splitter__fill_at(splitter, kind, read, from, &node->slot))
		return NULL;
	if (from + size == to)
		return node;
	node->right = splitter__chunks(splitter, read, from + size, to);
	return node->right ? node : NULL;
}

static bool splitter__user_string(struct splitter *splitter, struct slot_fetch *node)
{
	const struct fetch *fetch = node->fetch;
	struct slot_fetch *head = splitter__chunks(
		splitter, fetch, 0, splitter->short_strings ? CHUNK_SIZE : STRING_HEAD_SIZE);

	node->left = head;
	if (!head || splitter->short_strings)
		return head && splitter__guard(splitter, head);
	if (fetch->left->op == FETCH_MEMORY)
		node->right = splitter__split(splitter, fetch->left);
	return splitter__fill(splitter, SLOT_STRING, fetch, &node->slot);
}

/* The string is the canary of its own first word. */
static bool splitter__kernel_string(struct splitter *splitter, struct slot_fetch *node)
{
	struct slot_fetch *first = arena__struct(splitter->arena, slot_fetch, .fetch = node->fetch);

	node->right = first->guard = first;
	if (can_fault(splitter->site.arch, node->fetch))
		first->base = splitter__split(splitter, node->fetch->left);
	if (!splitter__fill(splitter, node->fetch->user ? SLOT_USER_STRING : SLOT_STRING,
			    node->fetch, &node->slot) ||
	    !splitter__fill_at(splitter, SLOT_WORD, node->fetch, 0, &first->word))
		return false;
	first->canary = node->slot;
	first->slot = first->word;
	return true;
}

/*
 * tracefs cannot count, so it fetches one chunk whatever the count is. In a program that has no
 * canary, which would overflow the record if the buffer held a long text.
 */
static bool splitter__counted(struct splitter *splitter, struct slot_fetch *node)
{
	const struct fetch *fetch = node->fetch;
	const struct fetch *chunk = fetch__new(
		splitter->arena, (struct fetch){ FETCH_BYTES, fetch->user, .size = CHUNK_SIZE,
						 .number = fetch->number, .left = fetch->left });
	struct slot_fetch *head = splitter__chunks(splitter, chunk, 0, CHUNK_SIZE);

	node->left = head;
	node->right = splitter__split(splitter, fetch->right);
	node->base = splitter__split(splitter, fetch->left);
	return head && node->right && node->base &&
	       (!splitter->site.in_kernel || splitter__guard(splitter, head));
}

static bool splitter__operands(struct splitter *splitter, struct slot_fetch *node)
{
	node->left = splitter__split(splitter, node->fetch->left);
	if (node->fetch->right)
		node->right = splitter__split(splitter, node->fetch->right);
	return node->left && (node->right || !node->fetch->right);
}

/* For any node but FETCH_BYTES. */
static bool splitter__assign(struct splitter *splitter, struct slot_fetch *node)
{
	const struct fetch *fetch = node->fetch;

	switch (fetch->op) {
	case FETCH_UNAVAILABLE:
	case FETCH_STRINGS:
	case FETCH_SAVED:
	case FETCH_TASK ... FETCH_TASK_WORD:
		return false;
	case FETCH_TEXT:
	case FETCH_CONSTANT:
		return true;
	case FETCH_STATIC:
		return !splitter->site.in_kernel || fetch->address;
	case FETCH_REGISTER:
	case FETCH_RESULT:
		return splitter__fill(splitter, SLOT_WORD, fetch, &node->slot);
	case FETCH_MEMORY:
		return splitter__fill(splitter, SLOT_NUMBER + __builtin_ctz(fetch->size), fetch,
				      &node->slot) &&
		       splitter__guard(splitter, node);
	case FETCH_STRING:
		return splitter->site.in_kernel ? splitter__kernel_string(splitter, node)
						: splitter__user_string(splitter, node);
	case FETCH_COUNTED:
		return splitter__counted(splitter, node);
	case FETCH_COMM:
		return splitter__fill(splitter, SLOT_STRING, fetch, &node->slot);
	default:
		return splitter__operands(splitter, node);
	}
}

/* Returns NULL for what cannot be had, such as memory at a computed address. */
static const struct slot_fetch *splitter__split(struct splitter *splitter,
						const struct fetch *fetch)
{
	struct slot_fetch *node;

	if (fetch->op == FETCH_BYTES || fetch->op == FETCH_PIECES)
		splitter->byte_count += fetch->size;
	if (fetch->op == FETCH_BYTES) {
		node = splitter__chunks(splitter, fetch, 0, fetch->size);
		return node && splitter__guard(splitter, node) ? node : NULL;
	}
	node = arena__struct(splitter->arena, slot_fetch, .fetch = fetch);
	return splitter__assign(splitter, node) ? node : NULL;
}

/* A value that cannot be had whole takes no slots. */
static const struct slot_fetch *splitter__add(struct splitter *splitter, const struct fetch *fetch)
{
	struct fetch_layout *layout = splitter->layout;
	const struct splitter before = *splitter;
	const struct slot_set slots = layout->slots;
	const size_t text_count = splitter->texts->len;
	const struct slot_fetch *node = fetch ? splitter__split(splitter, fetch) : NULL;

	if (splitter->texts->len > text_count && !slot_set__fits(&layout->slots)) {
		layout->dropped_count++;
		node = NULL;
	}
	if (!node) {
		*splitter = before;
		layout->slots = slots;
		g_array_set_size(splitter->texts, text_count);
	}
	splitter->byte_count += sizeof(uint64_t); /* a small struct may come as a number */
	return node;
}

static void splitter__touch_at(struct splitter *splitter, const struct fetch *read,
			       uint64_t distance)
{
	struct slot_set *slots = &splitter->layout->slots;
	const struct slot_set before = *slots;
	struct slot_ref slot;

	if (splitter__fill_at(splitter, SLOT_NUMBER, read, distance, &slot) &&
	    !slot_set__fits(slots)) {
		*slots = before;
		g_array_set_size(splitter->texts, splitter->texts->len - 1);
	}
}

/* Reads a byte of each page that @fetch may read. No value lies in more than two. */
static void splitter__touch(struct splitter *splitter, const struct fetch *fetch)
{
	struct arena *arena = splitter->arena;

	if (!fetch)
		return;
	for (int64_t i = 0; fetch->op == FETCH_STRINGS && i < TOUCHED_STRINGS; i++) {
		const struct fetch *slot =
			fetch__offset(arena, fetch->left, fetch->number + i * fetch->size);

		splitter__touch(splitter, fetch__read(arena, FETCH_STRING,
						      fetch__read(arena, FETCH_MEMORY, slot,
								  fetch->size, false),
						      0, false));
	}
	if (fetch__is_read(fetch) && fetch->op != FETCH_STRINGS) {
		const struct fetch byte = { FETCH_MEMORY, .size = 1, .number = fetch->number,
					    .left = fetch->left };

		splitter__touch_at(splitter, &byte, 0);
		if (fetch->op != FETCH_MEMORY)
			splitter__touch_at(splitter, &byte,
					   fetch->op == FETCH_BYTES ? fetch->size - 1
								    : VALUE_SIZE_LIMIT);
	}
	splitter__touch(splitter, fetch->left);
	splitter__touch(splitter, fetch->right);
}

static void splitter__add_all(struct splitter *splitter, const struct probe *probe)
{
	struct fetch_layout *layout = splitter->layout;
	const struct site *site = probe->site;

	layout->guard = splitter__add(splitter, site->guard);
	layout->frame = splitter__add(splitter, site->frame);
	layout->thread = splitter__add(splitter, site->thread);
	layout->fingerprint = splitter__add(splitter, site->fingerprint);
	for (size_t i = 0; i < probe->event->argument_count; i++)
		if (event__fetches_at(probe->event, site, i))
			layout->arguments[i] = splitter__add(splitter, site->fetches[i]);
}

const struct fetch_layout *fetch_layout__new(struct arena *arena, const struct probe *probe,
					     const struct fetch_layout_options *options)
{
	const struct site *site = probe->site;
	const struct event *event = probe->event;
	const bool in_kernel = probe__in_kernel(probe);
	g_autoptr(GArray) texts = array__new(struct slot_text);
	struct fetch_layout *layout = arena__make(arena, struct fetch_layout, 1);
	struct splitter splitter = {
		arena,
		(options->short_strings || probe->has_unsafe_strings) && !in_kernel,
		{ event->target->arch, in_kernel, site->place, site->role == SITE_RETURN },
		layout,
		.texts = texts
	};

	layout->probe = *probe;
	layout->slots.in_kernel = in_kernel;
	layout->arguments = arena__make(arena, const struct slot_fetch *, event->argument_count);
	layout->values = arena__make(arena, struct value, event->argument_count);
	if (!options->is_silent)
		splitter__add_all(&splitter, probe);
	for (size_t i = 0; options->pages_in && i < event->argument_count; i++)
		splitter__touch(&splitter, site->fetches[i]);
	layout->bytes = arena__make(arena, uint8_t, splitter.byte_count);
	layout->text_count = texts->len;
	if (texts->len)
		layout->texts =
			arena__copy(arena, texts->data, texts->len * sizeof(*layout->texts));
	return layout;
}

static const char *fetch_layout__text(const struct fetch_layout *layout, size_t kind, size_t index)
{
	for (size_t i = 0; i < layout->text_count; i++)
		if (layout->texts[i].slot.kind == kind && layout->texts[i].slot.index == index)
			return layout->texts[i].text;
	return slot_kind__padding(kind);
}

void fetch_layout__print(const struct fetch_layout *layout, const struct slot_set *slots,
			 GString *out)
{
	size_t number = 0;

	for (size_t kind = 0; kind < SLOT_KINDS; kind++)
		for (size_t i = 0; i < slots->counts[kind]; i++)
			g_string_append_printf(out, " a%zu=%s:%s", number++,
					       fetch_layout__text(layout, kind, i),
					       slot_kind__type(kind).text);
}

/* Decoding a record */

struct slot_record {
	const struct slot_set *slots;
	const uint8_t *raw;
	size_t size;
	uint64_t ip;
};

/* What the slot of a string holds. */
struct data_loc {
	uint16_t offset, length;
};

static const struct value fault = { .state = VALUE_FAULT };

static const uint8_t *slot_record__at(const struct slot_record *record, struct slot_ref slot)
{
	const size_t skipped = slot.index ? slot.index * slot_kind__size(slot.kind) : 0;

	return record->raw + record->slots->offsets[slot.kind] + skipped;
}

static uint64_t slot_record__number(const struct slot_record *record, struct slot_ref slot)
{
	uint64_t number = 0;

	if (slot.kind == SLOT_WORD)
		memcpy(&number, slot_record__at(record, slot), sizeof(number));
	else
		memcpy(&number, slot_record__at(record, slot), slot_kind__size(slot.kind));
	return number;
}

/*
 * Where a pointer on the way to a string cannot be read, some kernels leave the slot offering all
 * the room, in which the next string then starts. That too is returned as no length.
 */
static struct data_loc slot_record__string(const struct slot_record *record, struct slot_ref slot)
{
	struct data_loc locs[2];

	memcpy(locs, slot_record__at(record, slot), sizeof(locs));
	if (locs[0].offset == locs[1].offset || locs[0].offset + locs[0].length > record->size)
		locs[0].length = 0;
	return locs[0];
}

/* Whether a string found no room, or took the last, after one that was too long to measure. */
static bool slot_record__ran_out(const struct slot_record *record, struct data_loc loc)
{
	struct data_loc end;

	memcpy(&end, record->raw + record->slots->offsets[SLOT_END], sizeof(end));
	return !end.length && loc.offset + loc.length == end.offset;
}

static uint8_t last_byte(const struct slot_fetch *node, const struct slot_record *record)
{
	while (node->right)
		node = node->right;
	return slot_record__at(record, node->slot)[slot_kind__size(node->slot.kind) - 1];
}

static bool is_all_zero(const struct slot_fetch *node, const struct slot_record *record)
{
	for (; node; node = node->right)
		for (size_t i = 0; i < slot_kind__size(node->slot.kind); i++)
			if (slot_record__at(record, node->slot)[i])
				return false;
	return true;
}

static bool decode_number(const struct slot_fetch *node, const struct slot_record *record,
			  uint64_t *ret);

static bool has_faulted(const struct slot_fetch *node, const struct slot_record *record)
{
	struct data_loc canary;
	uint64_t base, word;

	if (node->base && (!decode_number(node->base, record, &base) ||
			   base + node->fetch->number < SMALLEST_PAGE))
		return true;
	if (!node->guard)
		return false;
	canary = slot_record__string(record, node->guard->canary);
	if (canary.length || slot_record__ran_out(record, canary))
		return false;
	/* A program's failed read gives zeros. After other bytes, the canary ran on into a hole. */
	if (!record->slots->in_kernel)
		return !last_byte(node, record) && !last_byte(node->guard, record);
	/* A kprobe also gives no length to an empty string in user memory: a 0 before other bytes.
	 */
	word = slot_record__number(record, node->guard->word);
	return word ? (uint8_t)word : is_all_zero(node, record);
}

static bool decode_number(const struct slot_fetch *node, const struct slot_record *record,
			  uint64_t *ret)
{
	const struct fetch *fetch = node->fetch;
	uint64_t left, right = 0;

	if (node->left) {
		if (!decode_number(node->left, record, &left) ||
		    (node->right && !decode_number(node->right, record, &right)) ||
		    (fetch->op == FETCH_GUARDED && !right))
			return false;
		*ret = fetch__apply(fetch, left, right);
	} else if (fetch->op == FETCH_CONSTANT) {
		*ret = fetch->number;
	} else if (fetch->op == FETCH_STATIC) {
		*ret = record->slots->in_kernel ? fetch->address : record->ip + fetch->number;
	} else {
		*ret = slot_record__number(record, node->slot);
	}
	return !has_faulted(node, record);
}

static struct value decode_bytes(const struct slot_fetch *node, const struct slot_record *record,
				 uint8_t *room)
{
	uint8_t *end = room;

	if (has_faulted(node, record))
		return fault;
	for (; node; node = node->right)
		end = mempcpy(end, slot_record__at(record, node->slot),
			      slot_kind__size(node->slot.kind));
	return (struct value){ .bytes = room, .size = end - room };
}

static struct value decode_pieces(const struct slot_fetch *node, const struct slot_record *record,
				  uint8_t *room)
{
	uint8_t *end = room;
	uint64_t number;

	for (; node; node = node->right) {
		if (!decode_number(node->left, record, &number))
			return fault;
		end = mempcpy(end, &number, MIN(node->fetch->size, sizeof(number)));
	}
	return (struct value){ .bytes = room, .size = end - room };
}

static struct value decode_head(const struct slot_fetch *head, const struct slot_record *record)
{
	const char *text = (const char *)slot_record__at(record, head->slot);
	const size_t room = slot_kind__size(head->slot.kind), size = strnlen(text, room);

	if (has_faulted(head, record))
		return fault;
	return (struct value){ .bytes = text, .size = size, .is_cut = size == room };
}

static struct value decode_string(const struct slot_fetch *node, const struct slot_record *record)
{
	const struct data_loc loc = slot_record__string(record, node->slot);
	const char *text = (const char *)record->raw + loc.offset;

	/*
	 * A program's string of over a page is given no room, and takes what was meant for those
	 * after it. They all have their heads, unless the pointer to one could not be read.
	 */
	if (node->left && slot_record__ran_out(record, loc)) {
		const struct value head = decode_head(node->left, record);

		if (node->right && has_faulted(node->right, record))
			return fault;
		return loc.length || head.size ? head : fault;
	}
	if (!loc.length && (node->left || !node->right || has_faulted(node->right, record)))
		return fault;
	return (struct value){ .bytes = text,
			       .size = strnlen(text, loc.length),
			       .is_cut = loc.length >= KERNEL_STRING_LIMIT };
}

/* Nothing says whether the next page could be read, so the value is cut where that begins. */
static struct value decode_counted(const struct slot_fetch *node, const struct slot_record *record)
{
	const uint32_t element = node->fetch->size;
	uint64_t count, address, known;

	if (!decode_number(node->right, record, &count))
		return fault;
	if ((int64_t)count <= 0)
		return (struct value){ .bytes = "" };
	if (has_faulted(node, record) || has_faulted(node->left, record) ||
	    !decode_number(node->base, record, &address))
		return fault;
	/* A program's failed read gives zeros. */
	if (!record->slots->in_kernel && is_all_zero(node->left, record))
		return (struct value){ .state = VALUE_UNAVAILABLE };
	known = SMALLEST_PAGE - (address + node->fetch->number) % SMALLEST_PAGE;
	known = MIN(known / 8 * 8, CHUNK_SIZE) / element;
	return (struct value){ .bytes = slot_record__at(record, node->left->slot),
			       .size = MIN(count, known) * element,
			       .is_cut = count > known };
}

static struct value decode_value(const struct slot_fetch *node, const struct type *type,
				 const struct slot_record *record, uint8_t *room)
{
	uint64_t number;

	switch (node->fetch->op) {
	case FETCH_TEXT:
		return (struct value){ .bytes = node->fetch->text,
				       .size = strlen(node->fetch->text) };
	case FETCH_STRING:
	case FETCH_COMM:
		return node->slot.kind ? decode_string(node, record)
				       : decode_head(node->left, record);
	case FETCH_COUNTED:
		return decode_counted(node, record);
	case FETCH_BYTES:
		return decode_bytes(node, record, room);
	case FETCH_PIECES:
		return decode_pieces(node, record, room);
	default:
		if (!decode_number(node, record, &number))
			return fault;
		if (type__is_scalar(type))
			return (struct value){ .number = type__normalize(type, number) };
		return (struct value){ .bytes = memcpy(room, &number, sizeof(number)),
				       .size = MIN(type->size, sizeof(number)) };
	}
}

bool fetch_layout__decode(const struct fetch_layout *layout, const struct slot_set *slots,
			  const void *raw, size_t size, struct hit *hit)
{
	const struct event *event = layout->probe.event;
	const struct slot_record record = { slots, raw, size, hit->ip };
	uint8_t *room = layout->bytes;
	uint64_t guard = true;

	for (size_t i = 0; i < event->argument_count; i++) {
		const struct slot_fetch *node = layout->arguments[i];
		struct value *value = &layout->values[i];

		*value = node ? decode_value(node, event->arguments[i].type, &record, room)
			      : (struct value){ .state = VALUE_UNAVAILABLE };
		if (node && value->bytes == room)
			room += value->size;
	}
	hit->event = event;
	hit->site = layout->probe.site;
	hit->role = hit->site->role;
	hit->copy = hit->site->copy;
	hit->values = layout->values;
	hit->thread = hit->origin.tid;
	if (layout->frame)
		decode_number(layout->frame, &record, &hit->frame);
	if (layout->thread)
		decode_number(layout->thread, &record, &hit->thread);
	if (layout->fingerprint)
		decode_number(layout->fingerprint, &record, &hit->fingerprint);
	if (layout->guard)
		decode_number(layout->guard, &record, &guard);
	return guard;
}
