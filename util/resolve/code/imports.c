/*
 * Follows calls as the loader binds them, without running anything: a PLT stub names a GOT slot,
 * the slot a symbol, and the link map the files that define it. An IFUNC's resolver returns the
 * function to call in its place, so every function whose address it forms is taken for a possible
 * one.
 */
#include "util/resolve/code/imports.h"

#include "util/resolve/code/body.h"
#include "util/target/find/traced_files.h"

static void add_if_function(struct resolver *resolver, uint64_t address, GArray *addresses)
{
	struct symbol symbol = { .address = address };

	/* A stripped library has no symbols for its implementations. */
	if (!target__is_code(resolver->target, address) ||
	    (target__symbol_at(resolver->target, address, &symbol) &&
	     symbol.kind != SYMBOL_FUNCTION) ||
	    symbol.address != address)
		return;
	g_array_append_val(addresses, address);
}

static void scan(struct resolver *resolver, uint64_t entry, bool follows_calls, GArray *addresses)
{
	const struct srcloc srcloc = srcloc__at(resolver, entry);
	const struct body *body = body__of(resolver, &srcloc);
	const uint64_t got = target__got_base(resolver->target);
	uint64_t pages[ARCH_REGISTER_LIMIT] = { 0 };

	array_for_each (const struct instruction, instruction, body->instructions) {
		const struct formed_address *formed = &instruction->formed;
		const uint64_t address =
			formed->offset + (formed->has_base ? got ?: pages[formed->base] : 0);
		uint64_t pointer;

		if (formed->kind == FORMS_PAGE && instruction->written)
			pages[__builtin_ctzll(instruction->written)] = address;
		else if (formed->kind == FORMS_ADDRESS ||
			 (formed->kind == FORMS_NUMBER &&
			  target__has_fixed_addresses(resolver->target)))
			add_if_function(resolver, address, addresses);
		else if (formed->kind == FORMS_LOAD &&
			 target__pointer_at(resolver->target, address, &pointer))
			add_if_function(resolver, pointer, addresses);
		/* Without optimisation, the choice is often made in a function of its own. */
		if (follows_calls && instruction->destination &&
		    body__find(body, instruction->destination) < 0)
			scan(resolver, instruction->destination, false, addresses);
	}
}

void ifunc__list_implementations(struct resolver *resolver, const struct symbol *ifunc,
				 GArray *addresses)
{
	scan(resolver, ifunc->address, true, addresses);
}

enum {
	LONGEST_STUB = 6 /* instructions up to the jump */
};

struct link_map {
	GPtrArray *files;
	bool is_whole;
};

static void add_traced(struct traced_files *traced, GPtrArray *targets)
{
	array_for_each (const struct traced_file, file, traced_files__list(traced)) {
		struct target *target = traced_files__open(traced, file);

		if (target && !g_ptr_array_find(targets, target, NULL))
			g_ptr_array_add(targets, target);
	}
}

static struct link_map *link_map__new(struct resolver *owner)
{
	struct traced_files *traced = owner->options->traced_files;
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	struct link_map *map =
		arena__struct(owner->scratch, link_map, arena__ptr_array(owner->scratch), true);

	g_ptr_array_add(targets, owner->target);
	if (traced)
		add_traced(traced, targets);
	for (guint i = 0; i < targets->len; i++) {
		struct resolver *file = i ? arena__own(owner->scratch, resolver__free,
						       resolver__new(targets->pdata[i],
								     owner->options, owner->arena))
					  : owner;

		map->is_whole &= target__list_needed(file->target, targets);
		file->link_map = map;
		g_ptr_array_add(map->files, file);
	}
	return map;
}

const GPtrArray *link_map__files(struct resolver *resolver, bool *is_whole)
{
	const struct link_map *map = resolver->link_map ?: link_map__new(resolver);

	if (is_whole)
		*is_whole = map->is_whole;
	return map->files;
}

bool imports__is_stub(struct resolver *resolver, uint64_t address)
{
	const char *section = target__section_at(resolver->target, address) ?: "";

	return g_str_has_prefix(section, ".plt") || g_str_has_prefix(section, ".iplt");
}

/* A stub loads its slot, perhaps by way of the slot's page or the GOT, and jumps. */
static uint64_t slot_of_stub(struct resolver *resolver, uint64_t address)
{
	struct instruction instruction;
	uint64_t page, slot = 0;

	if (!imports__is_stub(resolver, address))
		return 0;
	page = target__got_base(resolver->target);
	for (int i = 0; i < LONGEST_STUB && instruction__decode(resolver, address, &instruction);
	     i++, address += instruction.length) {
		if (instruction.formed.kind == FORMS_PAGE)
			page = instruction.formed.offset;
		if (instruction.formed.kind == FORMS_LOAD)
			slot = instruction.formed.offset + (instruction.formed.has_base ? page : 0);
		if (instruction.flow == FLOW_JUMP)
			return slot;
	}
	return 0;
}

const struct got_slot *imports__slot(struct resolver *resolver, const struct body *body, int index)
{
	const struct instruction *instruction = body__at(body, index);
	uint64_t slot = 0;

	if (instruction->destination)
		slot = slot_of_stub(resolver, instruction->destination);
	else if (instruction->formed.kind == FORMS_LOAD && !instruction->formed.has_base)
		slot = instruction->formed.offset;
	return slot ? target__got_slot(resolver->target, slot) : NULL;
}

static void add_callee(struct resolver *resolver, uint64_t address, bool is_ifunc, GArray *callees)
{
	g_autoptr(GArray) addresses = array__new(uint64_t);

	if (is_ifunc)
		ifunc__list_implementations(resolver, &(struct symbol){ .address = address },
					    addresses);
	else
		g_array_append_val(addresses, address);
	array_for_each (const uint64_t, found, addresses)
		array__push(callees, code_address, resolver, *found);
}

static void add_definitions(struct resolver *resolver, const char *name, GArray *callees)
{
	ptr_array_for_each (struct resolver, file, link_map__files(resolver, NULL)) {
		g_autoptr(GArray) symbols = array__new(struct symbol);

		target__list_exported(file->target, name, 0, symbols);
		array_for_each (const struct symbol, symbol, symbols)
			add_callee(file, symbol->address, symbol->kind == SYMBOL_IFUNC, callees);
	}
}

bool imports__follow(struct resolver *resolver, const struct body *body, int index, GArray *callees)
{
	const struct got_slot *slot = imports__slot(resolver, body, index);
	const uint64_t destination = body__at(body, index)->destination;
	const guint before = callees->len;

	if (slot && slot->name)
		add_definitions(resolver, slot->name, callees);
	else if (slot)
		add_callee(resolver, slot->value, slot->is_ifunc, callees);
	else if (destination && !imports__is_stub(resolver, destination))
		add_callee(resolver, destination, false, callees);
	return callees->len > before;
}
