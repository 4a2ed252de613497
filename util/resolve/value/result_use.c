/*
 * A compiler that sees all calls of a function drops a result that none of them uses, or that it
 * knows beforehand, and the debug data keeps the type. gcc does so only in a clone, and LLVM in any
 * local function. The result is certain once some caller reads its registers.
 */
#include "util/resolve/value/result_use.h"

#include <string.h>

#include "util/resolve/code/callers.h"
#include "util/resolve/code/prologue.h"

enum {
	STEP_LIMIT = 256, /* instructions to follow after one call */
	CALLER_DEPTH = 3
};

static uint64_t registers_of(const struct arch *arch, const struct result_layout *layout)
{
	return 1ULL << arch->result | (layout->second_offset ? 1ULL << arch->second_result : 0);
}

static bool keeps(struct resolver *resolver, Dwarf_Die *function, uint64_t registers, int depth);

/* The registers in which the function around @address is sure to return something. */
static uint64_t registers_returned(struct resolver *resolver, uint64_t address, int depth)
{
	struct result_layout layout;
	Dwarf_Die function;
	struct ctype type;

	if (!depth || !target__function_at(resolver->target, address, &function))
		return 0;
	type = ctype__of_die(&function);
	layout = result_layout__of(resolver, &type, die__language(&function));
	return layout.class == RESULT_IN_REGISTERS &&
			       keeps(resolver, &function, registers_of(resolver->arch, &layout),
				     depth - 1)
		       ? registers_of(resolver->arch, &layout)
		       : 0;
}

struct walk {
	struct resolver *resolver;
	const struct body *body;
	int steps, depth;
	uint64_t unread;
};

/* Follows the paths from @index for as long as some of the registers @live stay as they are. */
static void follow(struct walk *walk, int index, uint64_t live)
{
	const struct instruction *instruction = body__at(walk->body, index);
	g_autoptr(GArray) next = NULL;

	walk->unread &= ~(instruction->read & live);
	if (instruction->flow == FLOW_RETURN && live & walk->unread)
		walk->unread &= ~(live & registers_returned(walk->resolver, instruction->address,
							    walk->depth));
	live &= walk->unread & ~instruction->written;
	if (!live || instruction->flow == FLOW_CALL || walk->steps++ > STEP_LIMIT)
		return;
	next = array__new(int);
	body__push_successors(walk->body, index, next);
	array_for_each (const int, successor, next)
		follow(walk, *successor, live);
}

static bool is_clone(const char *name)
{
	return strstr(name, ".isra") || strstr(name, ".constprop") || strstr(name, ".part");
}

static bool keeps(struct resolver *resolver, Dwarf_Die *function, uint64_t registers, int depth)
{
	g_autoptr(GArray) resumes = NULL;
	struct walk walk = { resolver, .depth = depth, .unread = registers };
	struct symbol symbol = { .name = "" };
	bool is_changed;
	uint64_t entry;

	if (!die__entry(function, &entry))
		return false;
	target__symbol_at(resolver->target, entry, &symbol);
	is_changed = is_clone(symbol.name) ||
		     die__number(function, DW_AT_calling_convention) == DW_CC_nocall;
	if (!is_changed &&
	    (symbol.is_global || die__is_from_gcc(function) || function__is_unoptimised(function)))
		return true;
	resumes = array__new(struct code_address);
	/* A function whose address is taken has callers that the compiler does not see. */
	if (!callers__find_resumes(resolver, body__around(resolver, entry), 0, resumes) &&
	    !is_changed)
		return true;
	array_for_each (const struct code_address, resume, resumes) {
		int index;

		if (resume->resolver != resolver || !walk.unread)
			continue;
		walk.body = body__around(resolver, resume->address);
		walk.steps = 0;
		index = body__find(walk.body, resume->address);
		if (index > 0 && body__at(walk.body, index - 1)->destination)
			follow(&walk, index, registers);
	}
	return !walk.unread;
}

bool function__keeps_result(struct resolver *resolver, Dwarf_Die *function,
			    const struct result_layout *layout)
{
	return keeps(resolver, function, registers_of(resolver->arch, layout), CALLER_DEPTH);
}
