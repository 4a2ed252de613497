/*
 * Unoptimised code has no valid locations before its prologue ends, and Go's reruns after a stack
 * check.
 */
#include "util/resolve/code/prologue.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/rows.h"

static bool keeps_variables_in_frame(Dwarf_Die *function)
{
	die_for_each_child (child, function) {
		Dwarf_Attribute location;
		Dwarf_Die type;
		Dwarf_Op *ops;
		size_t count;

		/* A class may be passed by its address, which stays in a register. */
		if (!dwarf_attr(child, DW_AT_location, &location) ||
		    (die__reference(child, DW_AT_type, &type) && !dwarf_peel_type(&type, &type) &&
		     die__is_struct(&type)))
			continue;
		if (dwarf_getlocation(&location, &ops, &count) ||
		    (count && ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31))
			return false;
	}
	return true;
}

bool function__is_unoptimised(Dwarf_Die *function)
{
	const char *producer = die__producer(function);
	const char *level = g_strrstr(producer, " -O");

	/* gcc records its flags. clang does not, but it describes calls only when optimising. */
	if (die__is_from_gcc(function) && strstr(producer, " -"))
		return !level || level[3] == '0';
	return die__language(function) != LANGUAGE_GO &&
	       !dwarf_hasattr(function, DW_AT_call_all_calls) &&
	       !dwarf_hasattr(function, DW_AT_GNU_all_call_sites) &&
	       keeps_variables_in_frame(function);
}

/* gcc marks no end, but starts a new row once the parameters are stored. */
static bool prologue__end(Dwarf_Die *function, uint64_t *ret)
{
	const struct line_rows rows = line_rows__of(function);
	uint64_t entry, second = 0;

	if (!die__entry(function, &entry))
		return false;
	for (size_t i = line_rows__find(&rows, entry); i < rows.count; i++) {
		const struct line_row row = line_rows__get(&rows, i);

		if (dwarf_haspc(function, row.address) <= 0)
			break;
		if (row.ends_prologue) {
			*ret = row.address;
			return true;
		}
		if (!second && row.address > entry)
			second = row.address;
	}
	*ret = second;
	return second;
}

void prologue__skip(struct resolver *resolver, struct srcloc *srcloc)
{
	const struct body *body;
	uint64_t end;
	int index;

	if (!srcloc->has_dwarf || !srcloc->is_entry || srcloc->is_inlined ||
	    !function__is_unoptimised(&srcloc->function) || !prologue__end(&srcloc->function, &end))
		return;
	body = body__of(resolver, srcloc);
	index = body__find(body, end);
	if (index < 0)
		return;
	/* A body that opens with a loop would count each iteration as a call. */
	for (int jumper = body->first_jumper[index]; jumper >= 0;
	     jumper = body->next_jumper[jumper])
		if (jumper >= index)
			return;
	log__verbose(resolver->options->log, "%s is not optimised: skipping its prologue.",
		     srcloc->name);
	srcloc->address = end;
	srcloc->view = VIEW_LAST;
	srcloc->is_entry = false;
}

bool srcloc__is_go(struct resolver *resolver, const struct srcloc *srcloc)
{
	Dwarf_Die subprogram = srcloc->subprogram;

	if (resolver->in_kernel)
		return false;
	if (srcloc->has_dwarf) {
		if (resolver->latest_unit != subprogram.cu)
			resolver->latest_unit_is_go = die__language(&subprogram) == LANGUAGE_GO;
		resolver->latest_unit = subprogram.cu;
		return resolver->latest_unit_is_go;
	}
	return srcloc->name && strchr(srcloc->name, '.') &&
	       target__has_section(resolver->target, ".go.buildinfo");
}

/* Whether the code at @index calls the runtime and then jumps straight back to @entry. */
static bool restarts_function(const struct body *body, int index, uint64_t entry)
{
	bool has_called = false;

	for (; index >= 0 && index < (int)body->instructions->len; index++) {
		const struct instruction *instruction = body__at(body, index);

		has_called |= instruction->flow == FLOW_CALL;
		if (instruction->flow != FLOW_NEXT && instruction->flow != FLOW_CALL)
			return has_called && instruction->destination == entry;
	}
	return false;
}

uint64_t prologue__after_stack_check(struct resolver *resolver, const struct srcloc *srcloc)
{
	enum {
		LONGEST_CHECK = 10
	};
	Dwarf_Die subprogram = srcloc->subprogram;
	uint64_t after = srcloc->address, entry = srcloc->address;
	const struct body *body;
	int first;

	if (!srcloc__is_go(resolver, srcloc) ||
	    (srcloc->has_dwarf ? !die__entry(&subprogram, &entry) : !srcloc->is_entry) ||
	    entry != srcloc->address)
		return srcloc__start(resolver, srcloc);
	body = body__of(resolver, srcloc);
	first = body__find(body, entry);
	for (int i = first; i < first + LONGEST_CHECK && body__falls_into(body, i + 1); i++) {
		const struct instruction *check = body__at(body, i);

		if (check->written >> resolver->arch->stack_pointer & 1)
			break;
		if (check->flow == FLOW_BRANCH &&
		    restarts_function(body, body__find(body, check->destination), entry))
			after = check->address + check->length;
	}
	return after;
}
