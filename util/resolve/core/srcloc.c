#include "util/resolve/core/srcloc.h"

#include "util/resolve/core/resolver.h"
#include "util/resolve/dwarf/die.h"

enum {
	LONGEST_LEAD_IN = 256
};

uint64_t lead_in__skip(struct target *target, uint64_t address)
{
	struct symbol symbol;
	uint64_t end, entry;
	Dwarf_Die host;

	if (!target__symbol_at(target, address, &symbol) || symbol.address != address)
		return address;
	end = target__skip_padding(target, &symbol, LONGEST_LEAD_IN);
	if (end == address || !target__function_at(target, end, &host) ||
	    !die__entry(&host, &entry))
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

struct place place__at(struct resolver *resolver, uint64_t address)
{
	struct place place = { .address = address, .view = VIEW_LAST };
	struct symbol symbol;
	uint64_t entry;

	if (target__symbol_at(resolver->target, address, &symbol)) {
		place.name = symbol.name;
		place.is_entry = symbol.address == address;
	}
	place.has_dwarf = target__function_at(resolver->target, address, &place.host);
	if (!place.has_dwarf) {
		entry = lead_in__skip(resolver->target, address);
		return entry == address ? place : place__at(resolver, entry);
	}
	place.function = place.host;
	place.is_entry = die__entry(&place.host, &entry) && entry == address;
	if (place.is_entry)
		place.view = 0;
	else
		while (die__inlined_at(&place.function, address, &place.function))
			place.is_inlined = true;
	return place;
}

static int place__compare(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->view, b->view);
}

void places__sort(GArray *places)
{
	g_array_sort(places, place__compare);
}
