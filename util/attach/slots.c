#include "util/attach/slots.h"

#include <string.h>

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

struct slot_ref layout__add(struct layout *layout, enum slot_kind kind, const char *text)
{
	const size_t padding = strlen(slot_kind__padding(kind, layout->in_kernel));
	const struct slot_ref slot = { kind, layout->counts[kind] };

	layout->counts[kind] += layout->counts[kind] <= SLOT_LIMIT;
	layout->extra_text += MAX(strlen(text), padding) - padding;
	if (kind >= SLOT_TEXTS)
		layout->counts[SLOT_END] = 1;
	return slot;
}

struct layout layout__merge(const struct layout *a, const struct layout *b)
{
	struct layout merged = { a->in_kernel, .extra_text = MAX(a->extra_text, b->extra_text) };

	for (size_t kind = 0; kind < SLOT_KINDS; kind++)
		merged.counts[kind] = MAX(a->counts[kind], b->counts[kind]);
	return merged;
}

bool layout__fits(const struct layout *layout)
{
	size_t slots = 0, line = layout->extra_text;

	for (size_t kind = 0; kind < SLOT_KINDS; kind++) {
		if (!layout->counts[kind])
			continue;
		slots += layout->counts[kind];
		line += layout->counts[kind] *
			(strlen(" a127=:") + strlen(slot_kind__padding(kind, layout->in_kernel)) +
			 strlen(slot_kind__type(kind, layout->in_kernel).text));
	}
	return slots <= SLOT_LIMIT && line <= LINE_LIMIT &&
	       layout__offset(layout, SLOT_KINDS) <= DATA_LIMIT;
}

size_t layout__offset(const struct layout *layout, enum slot_kind kind)
{
	size_t offset = 0;

	for (size_t before = 0; before < kind; before++)
		offset += layout->counts[before] * slot_kind__size(before);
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

void layout__print(const struct layout *layout, const struct filling *fillings, size_t count,
		   GString *out)
{
	size_t number = 0;

	for (size_t kind = 0; kind < SLOT_KINDS; kind++)
		for (size_t i = 0; i < layout->counts[kind]; i++)
			g_string_append_printf(
				out, " a%zu=%s:%s", number++,
				find_text(fillings, count, kind, i)
					?: slot_kind__padding(kind, layout->in_kernel),
				slot_kind__type(kind, layout->in_kernel).text);
}
