#include "util/resolve/code/ifunc.h"

#include "util/resolve/code/body.h"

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
	const struct place place = place__at(resolver, entry);
	const struct body *body = body__of(resolver, &place);
	uint64_t pages[ARCH_REGISTER_LIMIT] = { 0 };

	array_for_each (const struct instruction, instruction, body->instructions) {
		const struct formed_address *formed = &instruction->formed;
		const uint64_t address =
			formed->offset + (formed->has_base ? pages[formed->base] : 0);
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
