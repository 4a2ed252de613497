/* A function of the same file is judged by its code, and one of a library by its name. */
#include "util/resolve/code/noreturn.h"

#include "util/base/glob.h"
#include "util/resolve/code/imports.h"

static bool is_noreturn_import(const char *name)
{
	static const char *const globs[] = {
		"abort",	  "exit",	   "_[eE]xit",	     "err",
		"errx",		  "*longjmp",	   "__longjmp_chk",  "pthread_exit",
		"__assert*_fail", "__*_chk_fail",  "_Unwind_Resume", "__cxa_*throw",
		"__cxa_bad_*",	  "__cxa_throw_*", "_ZSt*__throw_*", "_ZSt9terminatev",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(globs); i++)
		if (glob__match(globs[i], name))
			return true;
	return false;
}

static bool has_way_out(struct resolver *resolver, uint64_t entry)
{
	struct instruction instruction = { 0 };
	struct address_range code;
	struct symbol symbol;

	if (target__symbol_at(resolver->target, entry, &symbol))
		code = (struct address_range){ symbol.address, symbol.address + symbol.size };
	else if (!target__fde_range(resolver->target, entry, &code))
		return true;
	if (code.start != entry)
		return true;
	for (; entry < code.end; entry += instruction.length)
		if (!instruction__decode(resolver, entry, &instruction) ||
		    instruction.flow == FLOW_RETURN ||
		    (instruction__jumps(&instruction) &&
		     !address_range__holds(code, instruction.destination)))
			return true;
	/* Assembly may run on into the next function. */
	return code.start == code.end || (instruction.flow == FLOW_NEXT && !instruction.is_padding);
}

static bool can_return(struct resolver *resolver, uint64_t entry)
{
	void *const key = GSIZE_TO_POINTER(entry);
	void *answer;

	if (!g_hash_table_lookup_extended(resolver->returning, key, NULL, &answer)) {
		answer = GINT_TO_POINTER(has_way_out(resolver, entry));
		g_hash_table_insert(resolver->returning, key, answer);
	}
	return answer;
}

bool call__never_returns(struct resolver *resolver, const struct body *body, int index)
{
	const struct got_slot *slot =
		resolver->in_kernel ? NULL : imports__slot(resolver, body, index);
	const uint64_t callee = slot ? slot->value : body__at(body, index)->destination;

	if (slot && slot->name)
		return is_noreturn_import(slot->name);
	return callee && !can_return(resolver, callee);
}
