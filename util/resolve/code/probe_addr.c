/*
 * A spot is an instruction that runs exactly when a place is reached, and that takes a probe. It is
 * the place's own instruction if it can be, and otherwise a neighbour.
 */
#include "util/resolve/code/probe_addr.h"

#include "util/resolve/code/body.h"
#include "util/resolve/code/prologue.h"
#include "util/target/kernel.h"

enum {
	FARTHEST_MOVE = 8
};

static enum kernel_verdict judge(struct resolver *resolver, uint64_t address)
{
	if (!resolver->is_offline)
		return target__judge(resolver->target, address);
	return target__kprobe_oopses(resolver->target, address) ? KERNEL_OOPSES
								: KERNEL_TAKES_PROBE;
}

static bool takes_probe(struct resolver *resolver, const struct instruction *instruction)
{
	if (resolver->in_kernel)
		return judge(resolver, instruction->address) == KERNEL_TAKES_PROBE;
	return instruction->takes_uprobe && !instruction->spoils_red_zone;
}

void spot__pass(const struct resolver *resolver, struct spot *spot,
		const struct instruction *instruction)
{
	const bool calls = instruction->flow == FLOW_CALL;

	spot->changed_registers |= calls ? ~resolver->arch->callee_saved : instruction->written;
	spot->changes_memory |= calls || instruction->writes_memory;
}

/* Moves @spot by @step, 1 or -1, along straight code until an instruction takes a probe. */
static bool move(struct resolver *resolver, const struct body *body, int step, struct spot *spot)
{
	int index = body__find(body, spot->address);

	for (int moves = 0; index >= 0 && moves < FARTHEST_MOVE; moves++) {
		const int later = MAX(index, index + step);

		/* The kernel turns a jump label's no-op into a jump whenever it likes. */
		if (!body__only_follows(body, later) ||
		    (resolver->in_kernel && body__at(body, later - 1)->is_padding &&
		     !takes_probe(resolver, body__at(body, later - 1))))
			return false;
		spot__pass(resolver, spot, body__at(body, later - 1));
		index += step;
		spot->address = body__at(body, index)->address;
		if (takes_probe(resolver, body__at(body, index)))
			return true;
	}
	return false;
}

/* Whether the instruction at @address will do. If not, *@why is set where no other will either. */
static bool is_usable(struct resolver *resolver, uint64_t address, const char **why)
{
	static const char *const verdicts[] = {
		[KERNEL_NOT_TEXT] = "out of .text",
		[KERNEL_BLACKLISTED] = "blacklisted function",
		[KERNEL_NOTRACE] = "in a notrace function",
		[KERNEL_OOPSES] =
			"inside the module's last function, where a kprobe would crash this kernel (only the function's entry and %return are safe)",
		[KERNEL_PATCHED] = NULL,
	};
	struct instruction instruction;
	enum kernel_verdict verdict;

	*why = NULL;
	if (resolver->in_kernel) {
		verdict = judge(resolver, address);
		*why = verdicts[verdict];
		return verdict == KERNEL_TAKES_PROBE;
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

size_t spots__find(struct resolver *resolver, const struct place *place, const struct spot *detour,
		   struct spot spots[SPOT_CHOICES], const char **why)
{
	const struct spot start =
		detour ? *detour : (struct spot){ prologue__after_stack_check(resolver, place) };
	const struct body *body;
	size_t count = 0;

	spots[0] = start;
	if (is_usable(resolver, start.address, why))
		return 1;
	if (*why)
		return 0;
	body = body__of(resolver, place);
	for (int step = 1; step >= -1; step -= 2) {
		spots[count] = start;
		count += move(resolver, body, step, &spots[count]);
	}
	if (!count && spares_red_zone(resolver, body, start.address))
		spots[count++] = start;
	*why = "at an instruction that the kernel cannot probe, with no equivalent one beside it";
	return count;
}

static bool is_changed(const struct spot *spot, const struct fetch *fetch)
{
	if (!fetch)
		return false;
	if (fetch->op == FETCH_REGISTER)
		return spot->changed_registers >> fetch->number & 1;
	return is_changed(spot, fetch->left) || is_changed(spot, fetch->right);
}

const struct fetch *spot__check(struct resolver *resolver, const struct spot *spot,
				const struct fetch *fetch)
{
	if (!is_changed(spot, fetch) && !(spot->changes_memory && fetch__reads_memory(fetch)))
		return fetch;
	return fetch__unavailable(
		resolver->arena,
		spot->avoids_loop
			? "the function opens with a loop, and the value may change on the way to an instruction that runs once a call"
			: "the instruction here takes no probe, and the value may change on the way to one that does");
}

struct error *place__check_boundary(struct resolver *resolver, const struct place *place)
{
	const struct body *body = body__of(resolver, place);
	const int index = body__find(body, place->address);
	const char *name = resolver__name_address(resolver, place->address);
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
	if (instruction->address == place->address)
		return NULL;
	return error__new(
		ERROR_SPEC,
		"%s is not an instruction boundary, and a probe there would corrupt the program.\n"
		"The nearest instructions start at %s and %s.",
		name, resolver__name_address(resolver, instruction->address),
		resolver__name_address(resolver, instruction->address + instruction->length));
}
