/*
 * Decoding a whole program takes long, so a quick scan indexes whatever looks like a reference, and
 * only the functions that hold those of interest are decoded. Short jumps would swamp the index,
 * and are looked for around the function itself.
 */
#include "util/resolve/code/callers.h"

#include <string.h>

enum {
	SHORT_JUMP_REACH = 160,
	NEIGHBOUR_REACH = 1024,
	STUB_SIZE = 16,
	BUCKET_SHIFT = 6,
	BUCKET_COUNT = 1 << 16,
	MOST_JUMPERS = 1024,
};

struct indexed_reference {
	struct reference reference;
	uint32_t next; /* in its bucket, from 1 */
};

struct references {
	GArray *all; /* of struct indexed_reference; pointers in data come from the address 0 */
	uint32_t buckets[BUCKET_COUNT];
	GArray *sections;
	GArray *indirect_resumes; /* of struct code_address, or none if there are more than: */
	size_t indirect_limit;
};

static bool is_short(const struct reference *reference)
{
	return reference->flow == FLOW_JUMP &&
	       reference->to - reference->from + SHORT_JUMP_REACH < 2 * SHORT_JUMP_REACH;
}

static bool add_to_index(const struct reference *reference, void *context)
{
	struct references *references = context;
	uint32_t *bucket = &references->buckets[(reference->to >> BUCKET_SHIFT) % BUCKET_COUNT];
	const struct indexed_reference indexed = { *reference, *bucket };

	if (!is_short(reference))
		*bucket = g_array_append_val(references->all, indexed)->len;
	return false;
}

/* Pointers are aligned in data. In code they are immediates, if the file's addresses are fixed. */
static void index_pointers(struct resolver *resolver, const struct loaded_bytes *section,
			   const struct reference_visitor *visitor)
{
	const size_t width = section->is_code ? sizeof(uint32_t) : resolver->arch->word_size;

	if (section->is_code
		    ? !target__has_fixed_addresses(resolver->target)
		    : !g_strcmp0(target__section_at(resolver->target, section->address), ".dynsym"))
		return;
	for (size_t at = 0; at + width <= section->size; at += section->is_code ? 1 : width) {
		uint64_t pointer = 0;

		if (width == sizeof(uint32_t))
			memcpy(&pointer, section->data + at, sizeof(uint32_t));
		else
			memcpy(&pointer, section->data + at, sizeof(uint64_t));
		reference_visitor__offer(visitor, (struct reference){ .to = pointer });
	}
}

static struct references *references__of(struct resolver *resolver)
{
	struct references *references = resolver->references;
	struct reference_visitor code = { UINT64_MAX, 0, add_to_index }, code_or_got;

	if (references)
		return references;
	code.context = references = resolver->references =
		arena__make(resolver->scratch, struct references, 1);
	references->all = arena__array(resolver->scratch, struct indexed_reference);
	references->indirect_resumes = arena__array(resolver->scratch, struct code_address);
	references->sections = arena__array(resolver->scratch, struct loaded_bytes);
	target__list_loaded(resolver->target, references->sections);
	array_for_each (const struct loaded_bytes, section, references->sections) {
		if (section->is_code) {
			code.first = MIN(code.first, section->address);
			code.last = MAX(code.last, section->address + section->size);
		}
	}
	code_or_got = code;
	code_or_got.got = target__got_base(resolver->target);
	array_for_each (const struct got_slot, slot, target__got_slots(resolver->target))
		code_or_got.last = MAX(code_or_got.last, slot->address);
	array_for_each (const struct loaded_bytes, section, references->sections) {
		if (section->is_code)
			resolver->arch->scan_references(section->data, section->size,
							section->address, &code_or_got);
		index_pointers(resolver, section, &code);
	}
	return references;
}

static bool append_reference(const struct reference *reference, void *found)
{
	g_array_append_val(found, *reference);
	return false;
}

/* Appends the references to @range from within @reach bytes of it. */
static void scan_around(struct resolver *resolver, struct address_range range, uint64_t reach,
			GArray *found)
{
	const struct reference_visitor visitor = { range.start, range.end - 1, append_reference,
						   found };
	uint64_t before = reach;
	const uint8_t *code;
	size_t size;

	while (before && target__section_at(resolver->target, range.start - before) !=
				 target__section_at(resolver->target, range.start))
		before /= 2;
	code = target__bytes(resolver->target, range.start - before, &size);
	if (code)
		resolver->arch->scan_references(code, MIN(size, before + sizeof(uint32_t)),
						range.start - before, &visitor);
	code = target__bytes(resolver->target, range.end, &size);
	if (code)
		resolver->arch->scan_references(code, MIN(size, reach), range.end, &visitor);
}

static void look_up(struct resolver *resolver, struct address_range range, GArray *found)
{
	const struct references *references = references__of(resolver);

	for (uint64_t bucket = range.start >> BUCKET_SHIFT;
	     bucket <= (range.end - 1) >> BUCKET_SHIFT; bucket++) {
		const struct indexed_reference *indexed;

		for (uint32_t at = references->buckets[bucket % BUCKET_COUNT]; at;
		     at = indexed->next) {
			indexed = &g_array_index(references->all, struct indexed_reference, at - 1);
			if (indexed->reference.to >> BUCKET_SHIFT == bucket &&
			    indexed->reference.to - range.start < range.end - range.start)
				g_array_append_val(found, indexed->reference);
		}
	}
}

/* The piece of @body that starts at its entry. */
static struct address_range main_range(const struct body *body)
{
	struct address_range range = { body->entry, body->entry };

	for (int i = body__find(body, body->entry);
	     i >= 0 && i < (int)body->instructions->len && body__at(body, i)->address == range.end;
	     i++)
		range.end += body__at(body, i)->length;
	return range;
}

bool callers__enter_midway(struct resolver *resolver, const struct body *body)
{
	g_autoptr(GArray) found = array__new(struct reference);
	const struct address_range range = main_range(body);

	if (range.start < range.end)
		scan_around(resolver, range, NEIGHBOUR_REACH, found);
	array_for_each (const struct reference, reference, found) {
		const struct body *other;
		int index;

		if (reference->to == body->entry || reference->flow != FLOW_JUMP ||
		    body__find(body, reference->from) >= 0)
			continue;
		other = body__around(resolver, reference->from);
		index = body__find(other, reference->from);
		if (index >= 0 && body__at(other, index)->destination == reference->to)
			return true;
	}
	return false;
}

/* A function whose callers count: the one asked for, or one that jumps to such a one. */
struct callee {
	struct resolver *resolver;
	const struct body *body;
};

struct caller_search {
	GArray *callees;
	GArray *resumes;
	bool is_whole;
	bool is_address_taken;
};

static void add_callee(struct caller_search *search, struct resolver *resolver,
		       const struct body *body)
{
	array_for_each (const struct callee, known, search->callees)
		if (known->body == body)
			return;
	search->is_whole &= search->callees->len < MOST_JUMPERS;
	if (search->callees->len < MOST_JUMPERS)
		array__push(search->callees, callee, resolver, body);
}

static void add_resume(struct resolver *resolver, const struct instruction *call, GArray *resumes)
{
	array__push(resumes, code_address, resolver, call->address + call->length);
}

/* Takes @reference if it is real. It is to the function itself, or else leads through @slot. */
static void consider(struct caller_search *search, struct resolver *resolver,
		     const struct reference *reference, const struct got_slot *slot)
{
	const struct body *body = body__around(resolver, reference->from);
	const int index = body__find(body, reference->from);
	const struct instruction *instruction = index < 0 ? NULL : body__at(body, index);

	if (!instruction || !body__is_reliable(resolver, body)) {
		search->is_whole = false;
	} else if (instruction->flow == FLOW_NEXT) {
		search->is_address_taken |= reference->flow == FLOW_NEXT;
	} else if (slot ? imports__slot(resolver, body, index) == slot
			: instruction->destination == reference->to) {
		if (instruction->flow != FLOW_CALL)
			add_callee(search, resolver, body);
		else if (body__falls_into(body, index + 1)) /* else the callee never returns */
			add_resume(resolver, instruction, search->resumes);
	}
}

static void search_slot(struct caller_search *search, struct resolver *resolver,
			const struct got_slot *slot)
{
	g_autoptr(GArray) found = array__new(struct reference);

	look_up(resolver, (struct address_range){ slot->address, slot->address + 1 }, found);
	for (guint i = 0, direct = found->len; i < found->len; i++) {
		const struct reference reference = g_array_index(found, struct reference, i);
		const struct address_range stub = { reference.from - STUB_SIZE, reference.from };

		if (!imports__is_stub(resolver, reference.from)) {
			if (reference.from)
				consider(search, resolver, &reference, slot);
		} else if (i < direct) {
			look_up(resolver, stub, found);
		}
	}
}

static void search_slots(struct caller_search *search, const struct callee *callee)
{
	struct resolver *resolver = callee->resolver;
	g_autoptr(GArray) names = array__new(struct symbol);

	array_for_each (const struct got_slot, slot, target__got_slots(resolver->target))
		if (!slot->name && slot->value == callee->body->entry)
			search_slot(search, resolver, slot);
	target__list_exported(resolver->target, NULL, callee->body->entry, names);
	/* A plug-in may call it too. */
	search->is_whole &= !names->len;
	array_for_each (const struct symbol, symbol, names) {
		ptr_array_for_each (struct resolver, file, link_map__files(resolver, NULL)) {
			if (file != resolver && !resolver->options->traced_files)
				continue;
			array_for_each (const struct got_slot, slot,
					target__got_slots(file->target))
				if (!g_strcmp0(slot->name, symbol->name))
					search_slot(search, file, slot);
		}
	}
}

static void search_callee(struct caller_search *search, struct callee callee)
{
	g_autoptr(GArray) found = array__new(struct reference);
	const struct address_range range = main_range(callee.body);
	guint indexed;

	if (range.start == range.end)
		return;
	look_up(callee.resolver, range, found);
	indexed = found->len;
	scan_around(callee.resolver, range, SHORT_JUMP_REACH, found);
	for (guint i = 0; i < found->len; i++) {
		const struct reference *reference = &g_array_index(found, struct reference, i);
		const bool is_own = body__find(callee.body, reference->from) >= 0;

		if (i >= indexed && (!is_short(reference) || is_own))
			continue;
		if (reference->to != range.start && (reference->flow != FLOW_JUMP || is_own))
			continue;
		if (reference->from)
			consider(search, callee.resolver, reference, NULL);
		else
			search->is_address_taken = true;
	}
	search_slots(search, &callee);
}

static void caller_search__run(struct caller_search *search)
{
	for (guint i = 0; i < search->callees->len; i++)
		search_callee(search, g_array_index(search->callees, struct callee, i));
}

/*
 * Takes in the calls and tail calls through pointers from @address on, and returns where it
 * stopped.
 */
static uint64_t search_indirect(struct caller_search *search, struct resolver *resolver,
				uint64_t address)
{
	const struct body *body = body__around(resolver, address);
	const bool is_reliable = body__is_reliable(resolver, body);
	int i = body__find(body, address);

	for (address += i < 0;
	     i >= 0 && i < (int)body->instructions->len && body__at(body, i)->address <= address;
	     i++) {
		const struct instruction *call = body__at(body, i);

		address = call->address + call->length;
		if (!is_reliable || call->destination || call->flow == FLOW_NEXT ||
		    imports__slot(resolver, body, i))
			continue;
		if (arch__is_function_call(resolver->arch, call) && body__falls_into(body, i + 1))
			add_resume(resolver, call, search->resumes);
		else if (body__is_tail_call(resolver, body, i))
			add_callee(search, resolver, body);
	}
	return address;
}

/*
 * Where a function that is called through a pointer can return to. None if those are over @limit.
 */
static const GArray *indirect_resumes(struct resolver *resolver, size_t limit)
{
	struct references *references = references__of(resolver);
	g_autoptr(GArray) callees = array__new(struct callee);
	struct caller_search search = { callees, references->indirect_resumes };

	if (search.resumes->len || limit <= references->indirect_limit)
		return search.resumes;
	references->indirect_limit = limit;
	array_for_each (const struct loaded_bytes, section, references->sections)
		for (uint64_t at = section->address;
		     section->is_code && !imports__is_stub(resolver, section->address) &&
		     at < section->address + section->size && search.resumes->len <= limit;)
			at = search_indirect(&search, resolver, at);
	if (search.resumes->len <= limit)
		caller_search__run(&search);
	return search.resumes->len > limit ? g_array_set_size(search.resumes, 0) : search.resumes;
}

bool callers__find_resumes(struct resolver *resolver, const struct body *body,
			   size_t indirect_limit, GArray *resumes)
{
	g_autoptr(GArray) callees = array__new(struct callee);
	struct caller_search search = { callees, resumes, .is_whole = true };

	add_callee(&search, resolver, body);
	caller_search__run(&search);
	if (search.is_address_taken) {
		const GArray *indirect = indirect_resumes(resolver, indirect_limit);

		g_array_append_vals(resumes, indirect->data, indirect->len);
	}
	return search.is_whole && !search.is_address_taken;
}
