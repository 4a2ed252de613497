/*
 * The search goes forward within a basic block, which mostly ends in a branch or holds a call. From
 * a return instruction it goes back along each way there, to the latest jump or branch. The flags
 * tell whether that branch leads on to the return. Or it goes forward in each of the callers.
 */
#include "util/resolve/code/emulated.h"

#include "util/resolve/code/callers.h"
#include "util/resolve/code/cfg.h"
#include "util/resolve/code/return_hazard.h"

enum {
	FARTHEST = 24, /* instructions */
	/* A call may pass them all, and they must cost less than the one that they replace. */
	MOST_PLACES = 6,
	MOST_CALLERS = 32,
	LONGEST_PLAIN_RETURN = 2, /* a longer one also pops arguments */
};

static bool takes_probe(const struct emulated_search *search, const struct instruction *instruction)
{
	return instruction->is_emulated && instruction->takes_uprobe &&
	       !(search->avoids_calls && instruction->flow == FLOW_CALL);
}

static bool is_free(const struct emulated_search *search, const struct instruction *instruction)
{
	return !search->occupied ||
	       !g_hash_table_contains(search->occupied, GSIZE_TO_POINTER(instruction->address));
}

/* Returns false if a probe may not move past @instruction. */
static bool pass(const struct emulated_search *search, const struct instruction *instruction,
		 bool is_in_prologue, struct emulated_place *place)
{
	const bool writes_frame = is_in_prologue && instruction->writes_stack;

	place->written |= instruction->written;
	place->writes_frame |= writes_frame;
	place->writes_elsewhere |= instruction->writes_memory && !writes_frame;
	return instruction->flow == FLOW_NEXT && instruction->hazard <= search->worst;
}

static void registers__init(const struct arch *arch, struct register_source *registers)
{
	/* Later ones, such as the flags, change unseen. */
	for (int i = 0; i < ARCH_REGISTER_LIMIT; i++)
		registers[i] = (struct register_source){ i < arch->program_counter, .base = i };
}

/* Here @holds says what each register holds now, in terms of those at the start. */
static void registers__step_forward(struct register_source *holds,
				    const struct instruction *instruction)
{
	const struct move move = instruction->move;
	struct register_source sum = holds[move.base];

	for (uint64_t left = instruction->written; left; left &= left - 1)
		holds[__builtin_ctzll(left)].is_known = false;
	sum.offset += move.offset;
	if (move.kind == MOVES_SUM)
		holds[move.reg] = sum;
}

static void registers__invert(const struct register_source *holds, struct register_source *sources)
{
	for (int i = 0; i < ARCH_REGISTER_LIMIT; i++)
		if (holds[i].is_known && (holds[i].base == i || !sources[holds[i].base].is_known))
			sources[holds[i].base] =
				(struct register_source){ true, .base = i, -holds[i].offset };
}

static void registers__step_back(const struct arch *arch, struct register_source *sources,
				 const struct instruction *instruction)
{
	const struct move move = instruction->move;

	for (struct register_source *source = sources; source < sources + ARCH_REGISTER_LIMIT;
	     source++) {
		const bool is_moved = source->base == move.reg;

		if (!source->is_known || !(instruction->written >> source->base & 1))
			continue;
		if (move.pops && source->base == arch->stack_pointer)
			source->offset += arch->word_size;
		else if (move.pops && is_moved && !source->is_loaded && !source->offset)
			source->is_loaded = true;
		else if (move.kind == MOVES_SUM && is_moved)
			source->offset += move.offset;
		else
			source->is_known = false;
		source->base = move.base;
	}
}

/* The function's graph, if nothing else can jump into it. A part that is not known would. */
static const struct cfg *find_closed_cfg(struct resolver *resolver, uint64_t address)
{
	const struct srcloc srcloc = srcloc__at(resolver, address);
	const struct body *body = body__of(resolver, &srcloc);
	const struct cfg *cfg;

	if (body__find(body, address) < 0 || !body__is_reliable(resolver, body))
		return NULL;
	array_for_each (const struct instruction, jump, body->instructions)
		if (instruction__jumps(jump) && jump->destination &&
		    body__find(body, jump->destination) < 0 &&
		    (jump->flow == FLOW_BRANCH || !frame__is_bare(resolver, jump->address)))
			return NULL;
	cfg = cfg__of(resolver, body);
	return cfg->is_complete && !callers__enter_midway(resolver, body) ? cfg : NULL;
}

/* No loop starts at a push, so what only marks an entry needs no look at the rest of the function.
 */
static bool is_marked_push(const struct resolver *resolver, const struct instruction *first,
			   const struct instruction *second)
{
	return first->is_padding && first->length == resolver->arch->entry_mark_size &&
	       second->address == first->address + first->length && second->flow == FLOW_NEXT &&
	       second->writes_stack;
}

static bool find_forward(const struct emulated_search *search, struct instruction instruction,
			 struct emulated_place *place)
{
	struct resolver *resolver = search->resolver;
	const struct instruction first = instruction;
	struct register_source holds[ARCH_REGISTER_LIMIT];
	struct symbol symbol = { 0 };
	const struct cfg *cfg;
	const bool is_entry = target__symbol_at(resolver->target, first.address, &symbol) &&
			      symbol.address == first.address;

	registers__init(resolver->arch, holds);
	for (int i = 0; !takes_probe(search, &instruction); i++) {
		registers__step_forward(holds, &instruction);
		if (i == FARTHEST || !pass(search, &instruction, is_entry, place) ||
		    !instruction__decode(resolver, instruction.address + instruction.length,
					 &instruction) ||
		    !is_free(search, &instruction))
			return false;
	}
	place->address = instruction.address;
	place->is_emulated = true;
	registers__invert(holds, place->registers);
	if (is_entry && is_marked_push(resolver, &first, &instruction))
		return true;
	cfg = find_closed_cfg(resolver, first.address);
	return cfg && cfg__block_at(cfg, first.address) == cfg__block_at(cfg, place->address);
}

static bool add_place(const struct emulated_search *search, const struct instruction *instruction,
		      struct emulated_place *place, GArray *places)
{
	place->address = instruction->address;
	place->is_emulated = true;
	return takes_probe(search, instruction) && is_free(search, instruction) &&
	       g_array_append_vals(places, place, 1)->len <= MOST_PLACES;
}

/* Finds the places for all that comes to the instruction @index, in at most @left steps. */
static bool find_backward(const struct emulated_search *search, const struct cfg *cfg, int index,
			  int left, const struct emulated_place *place, GArray *places);

/* The same for what comes from the instruction @from to @to. */
static bool cross_edge(const struct emulated_search *search, const struct cfg *cfg, int from,
		       int to, int left, struct emulated_place place, GArray *places)
{
	const struct arch *arch = search->resolver->arch;
	const struct instruction *instruction = body__at(cfg->body, from);
	const bool is_taken = instruction->destination == body__at(cfg->body, to)->address;

	if (instruction->flow == FLOW_BRANCH && (!is_taken || from + 1 != to)) {
		/* Each round would pay for a probe on a loop's last branch. */
		if (!instruction->flag_test || cfg->blocks[cfg->block_of[from]].loop >= 0)
			return false;
		place.guard = arch->flag_tests[instruction->flag_test];
		place.guard.is_negated ^= !is_taken;
	}
	if (instruction->is_emulated && instruction->flow != FLOW_CALL &&
	    !instruction->writes_stack)
		return add_place(search, instruction, &place, places);
	registers__step_back(arch, place.registers, instruction);
	return left && is_free(search, instruction) && pass(search, instruction, false, &place) &&
	       find_backward(search, cfg, from, left - 1, &place, places);
}

static bool find_backward(const struct emulated_search *search, const struct cfg *cfg, int index,
			  int left, const struct emulated_place *place, GArray *places)
{
	const struct block *block = &cfg->blocks[cfg->block_of[index]];

	if (index > block->first)
		return cross_edge(search, cfg, index - 1, index, left, *place, places);
	edges_for_each (before, block->predecessors)
		if (!cross_edge(search, cfg, cfg->blocks[before].last, index, left, *place, places))
			return false;
	return block->predecessors.count && cfg->block_of[index] != cfg->entry;
}

bool emulated_places__find(const struct emulated_search *search,
			   const struct instruction *instruction, GArray *places)
{
	const struct arch *arch = search->resolver->arch;
	struct emulated_place place = { 0 };
	const struct cfg *cfg;

	if (instruction->flow != FLOW_RETURN)
		return find_forward(search, *instruction, &place) &&
		       g_array_append_val(places, place);
	cfg = arch->flag_tests ? find_closed_cfg(search->resolver, instruction->address) : NULL;
	registers__init(arch, place.registers);
	return cfg && find_backward(search, cfg, body__find(cfg->body, instruction->address),
				    FARTHEST, &place, places);
}

/* Returns false unless only a call of @callee leads to @resume. */
static bool find_after_call(const struct emulated_search *search, const struct body *callee,
			    uint64_t resume, struct caller_places *ret)
{
	const struct arch *arch = search->resolver->arch;
	const struct cfg *cfg = find_closed_cfg(search->resolver, resume);
	const int index = cfg ? body__find(cfg->body, resume) : 0;
	const struct instruction *next = index > 0 ? body__at(cfg->body, index) : NULL;

	if (!next || body__at(cfg->body, index - 1)->destination != callee->entry ||
	    cfg->block_of[index - 1] != cfg->block_of[index] || !is_free(search, next))
		return false;
	ret->at_resume.address = resume;
	registers__init(arch, ret->at_resume.registers);
	if (!find_forward(search, *next, &ret->emulated))
		ret->emulated = ret->at_resume;
	for (int i = 0; i < 2; i++) {
		struct emulated_place *place = i ? &ret->emulated : &ret->at_resume;

		place->registers[arch->stack_pointer].offset -= arch->pushed_by_call;
		place->writes_frame = true;
	}
	return next->takes_uprobe;
}

bool emulated_places__find_in_callers(const struct emulated_search *search,
				      const struct instruction *instruction, GArray *callers)
{
	struct resolver *resolver = search->resolver;
	const struct cfg *cfg = find_closed_cfg(resolver, instruction->address);
	g_autoptr(GArray) resumes = array__new(struct code_address),
			  exports = array__new(struct symbol);
	struct srcloc entry;

	if (!cfg || instruction->length > LONGEST_PLAIN_RETURN)
		return false;
	entry = srcloc__at(resolver, cfg->body->entry);
	/* That saves the search of the whole file. */
	target__list_exported(resolver->target, NULL, entry.address, exports);
	if (exports->len || !entry.name || return_hazard__find_certain(resolver, &entry) ||
	    !callers__find_resumes(resolver, cfg->body, 0, resumes) || resumes->len > MOST_CALLERS)
		return false;
	array_for_each (const struct code_address, resume, resumes) {
		struct caller_places places = { 0 };

		if (!find_after_call(search, cfg->body, resume->address, &places))
			return false;
		g_array_append_val(callers, places);
	}
	return callers->len;
}
