#include "util/resolve/core/srcloc.h"

#include "util/resolve/dwarf/die.h"

enum {
	LONGEST_LEAD_IN = 256
};

static uint64_t skip_padding(struct target *target, const struct symbol *symbol)
{
	const struct arch *arch = target__identity(target)->arch;
	size_t size, at = 0;
	const uint8_t *code = target__bytes(target, symbol->address, &size);
	struct instruction instruction;

	while (code && at < MIN(symbol->size, LONGEST_LEAD_IN) &&
	       arch->decode(code + at, size - at, symbol->address + at, &instruction) &&
	       instruction.is_padding)
		at += instruction.length;
	return symbol->address + at;
}

uint64_t lead_in__skip(struct target *target, uint64_t address)
{
	struct symbol symbol;
	uint64_t end, entry;
	Dwarf_Die host;

	if (!target__symbol_at(target, address, &symbol) || symbol.address != address)
		return address;
	end = skip_padding(target, &symbol);
	if (end == address || end - address >= symbol.size ||
	    !target__function_at(target, end, &host) || !die__entry(&host, &entry))
		return address;
	return entry > address && entry <= end ? entry : address;
}

uint64_t place__start(struct resolver *resolver, const struct place *place)
{
	struct symbol symbol;

	if (place->is_entry && !place->is_inlined &&
	    target__symbol_at(resolver->target, place->address, &symbol) &&
	    symbol.address != place->address &&
	    lead_in__skip(resolver->target, symbol.address) == place->address)
		return symbol.address;
	return place->address;
}
