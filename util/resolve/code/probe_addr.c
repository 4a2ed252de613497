/*
 * A probe address is an instruction that runs exactly when a source location is reached, and that
 * takes a probe. It is the source location's own instruction if it can be, and otherwise a
 * neighbour.
 */
#include "util/resolve/code/probe_addr.h"

#include "util/resolve/code/body.h"
#include "util/resolve/code/prologue.h"
#include "util/target/kernel.h"

enum {
	FARTHEST_MOVE = 8
};

static enum kprobe_eligibility eligibility_of(struct resolver *resolver, uint64_t address)
{
	if (!resolver->is_offline)
		return target__kprobe_eligibility(resolver->target, address);
	return target__kprobe_oopses(resolver->target, address) ? KERNEL_OOPSES
								: KERNEL_TAKES_PROBE;
}

static bool takes_probe(struct resolver *resolver, const struct instruction *instruction)
{
	if (resolver->in_kernel)
		return eligibility_of(resolver, instruction->address) == KERNEL_TAKES_PROBE;
	return instruction->takes_uprobe && !instruction->spoils_red_zone;
}

void probe_addr__pass(const struct resolver *resolver, struct probe_addr *probe_addr,
		      const struct instruction *instruction)
{
	const bool calls = instruction->flow == FLOW_CALL;

	probe_addr->changed_registers |=
		calls ? ~resolver->arch->callee_saved : instruction->written;
	probe_addr->changes_memory |= calls || instruction->writes_memory;
}

/* Moves @probe_addr by @step, 1 or -1, along straight code until an instruction takes a probe. */
static bool move(struct resolver *resolver, const struct body *body, int step,
		 struct probe_addr *probe_addr)
{
	int index = body__find(body, probe_addr->address);

	for (int moves = 0; index >= 0 && moves < FARTHEST_MOVE; moves++) {
		const int later = MAX(index, index + step);

		/* The kernel turns a jump label's no-op into a jump whenever it likes. */
		if (!body__only_follows(body, later) ||
		    (resolver->in_kernel && body__at(body, later - 1)->is_padding &&
		     !takes_probe(resolver, body__at(body, later - 1))))
			return false;
		probe_addr__pass(resolver, probe_addr, body__at(body, later - 1));
		index += step;
		probe_addr->address = body__at(body, index)->address;
		if (takes_probe(resolver, body__at(body, index)))
			return true;
	}
	return false;
}

/* Whether the instruction at @address will do. If not, *@why is set where no other will either. */
static bool is_usable(struct resolver *resolver, uint64_t address, const char **why)
{
	static const char *const refusals[] = {
		[KERNEL_NOT_TEXT] = "out of .text",
		[KERNEL_BLACKLISTED] = "blacklisted function",
		[KERNEL_NOTRACE] = "in a notrace function",
		[KERNEL_OOPSES] =
			"inside the module's last function, where a kprobe would crash this kernel (only the function's entry and %return are safe)",
		[KERNEL_PATCHED] = NULL,
	};
	struct instruction instruction;
	enum kprobe_eligibility eligibility;

	*why = NULL;
	if (resolver->in_kernel) {
		eligibility = eligibility_of(resolver, address);
		*why = refusals[eligibility];
		return eligibility == KERNEL_TAKES_PROBE;
	}
	if (instruction__decode(resolver, address, &instruction))
		return takes_probe(resolver, &instruction);
	*why = "not at a valid instruction";
	return false;
}

/* Nothing is in the red zone yet at an entry, nor ever in a function that makes calls. */
static bool spares_red_zone(struct resolver *resolver, const struct body *body, uint64_t address)
{
	const int index = body__find(body, address);

	if (resolver->in_kernel || index < 0 || !body__at(body, index)->takes_uprobe)
		return false;
	array_for_each (const struct instruction, instruction, body->instructions)
		if (instruction->flow == FLOW_CALL && instruction->destination)
			return true;
	return address == body->entry;
}

size_t probe_addrs__find(struct resolver *resolver, const struct srcloc *srcloc,
			 const struct probe_addr *moved_to,
			 struct probe_addr probe_addrs[PROBE_ADDR_CHOICES], const char **why)
{
	const struct probe_addr start =
		moved_to ? *moved_to
		: srcloc->moved_to
			? *srcloc->moved_to
			: (struct probe_addr){ prologue__after_stack_check(resolver, srcloc) };
	const struct body *body;
	size_t count = 0;

	probe_addrs[0] = start;
	if (is_usable(resolver, start.address, why))
		return 1;
	if (*why)
		return 0;
	body = body__of(resolver, srcloc);
	for (int step = 1; step >= -1; step -= 2) {
		probe_addrs[count] = start;
		count += move(resolver, body, step, &probe_addrs[count]);
	}
	if (!count && spares_red_zone(resolver, body, start.address))
		probe_addrs[count++] = start;
	*why = "at an instruction that the kernel cannot probe, with no equivalent one beside it";
	return count;
}

/* The site comes first in its function, or after a mark, from which the kernel moves a probe on. */
static uint64_t end_of_ftrace_site(struct resolver *resolver, uint64_t address)
{
	struct instruction instruction;
	struct symbol function;
	uint64_t site;

	if (!resolver->options->avoids_ftrace || !resolver->in_kernel ||
	    !target__symbol_at(resolver->target, address, &function) ||
	    !target__has_ftrace_site(resolver->target, function.address))
		return 0;
	site = function.address;
	if (!instruction__decode(resolver, site, &instruction))
		return site + 1;
	if (instruction.is_padding && instruction.length == resolver->arch->entry_mark_size)
		site += instruction.length;
	return site + (instruction__decode(resolver, site, &instruction) ? instruction.length : 1);
}

bool address__needs_ftrace(struct resolver *resolver, uint64_t address)
{
	return address < end_of_ftrace_site(resolver, address);
}

bool probe_addr__avoid_ftrace(struct resolver *resolver, enum site_role role,
			      struct probe_addr *probe_addr)
{
	const uint64_t end = end_of_ftrace_site(resolver, probe_addr->address);
	const struct body *body;
	int index;

	if (probe_addr->address >= end)
		return true;
	body = body__around(resolver, probe_addr->address);
	index = body__find(body, end);
	probe_addr->skip = end - probe_addr->address;
	/* A call and its exit on one instruction would fire in no certain order. */
	return index > 0 && body__at(body, index)->address == end &&
	       body->first_jumper[index] < 0 && takes_probe(resolver, body__at(body, index)) &&
	       !(role == SITE_CALL && body__at(body, index)->flow == FLOW_RETURN);
}

static bool is_changed(const struct probe_addr *probe_addr, const struct fetch *fetch)
{
	if (!fetch)
		return false;
	if (fetch->op == FETCH_REGISTER)
		return probe_addr->changed_registers >> fetch->number & 1;
	return is_changed(probe_addr, fetch->left) || is_changed(probe_addr, fetch->right);
}

const struct fetch *probe_addr__check(struct resolver *resolver,
				      const struct probe_addr *probe_addr,
				      const struct fetch *fetch)
{
	if (!is_changed(probe_addr, fetch) &&
	    !(probe_addr->changes_memory && fetch__reads_memory(fetch)))
		return fetch;
	return fetch__unavailable(
		resolver->arena,
		probe_addr->avoids_loop
			? "the function opens with a loop, and the value may change on the way to an instruction that runs once a call"
			: "the instruction here takes no probe, and the value may change on the way to one that does");
}

struct error *srcloc__check_boundary(struct resolver *resolver, const struct srcloc *srcloc)
{
	const struct body *body = body__of(resolver, srcloc);
	const int index = body__find(body, srcloc->address);
	const char *name = resolver__name_address(resolver, srcloc->address);
	const struct instruction *instruction;

	/* The kernel checks its own code. */
	if (index < 0 && resolver->in_kernel)
		return NULL;
	if (index < 0)
		return error__new(
			ERROR_SPEC,
			"%s cannot be shown to be an instruction boundary, and a probe inside an instruction would corrupt the program.\n"
			"Name a function, or install the debug file of %s.",
			name, resolver->identity->name);
	instruction = body__at(body, index);
	if (instruction->address == srcloc->address)
		return NULL;
	return error__new(
		ERROR_SPEC,
		"%s is not an instruction boundary, and a probe there would corrupt the program.\n"
		"The nearest instructions start at %s and %s.",
		name, resolver__name_address(resolver, instruction->address),
		resolver__name_address(resolver, instruction->address + instruction->length));
}
