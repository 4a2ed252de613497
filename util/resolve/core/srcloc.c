#include "util/resolve/core/srcloc.h"

#include "util/resolve/core/resolver.h"
#include "util/resolve/dwarf/die.h"

enum {
	LONGEST_PATCH_AREA = 256
};

const char *doubt__reason(enum doubt doubt)
{
	static const char *const reasons[] = {
		[DOUBT_BORROWED] = "it has no code of its own, and its call may not have returned",
		[DOUBT_MERGED] = "the optimiser may have merged its start with other code",
		[DOUBT_ERASED] =
			"the optimiser has left no code of it in some copies of its function",
		[DOUBT_ONLY_STORES] =
			"its function only stores, and the optimiser may have merged or dropped the stores of inlined calls",
		[DOUBT_IDLE_PATH] =
			"it can return without a store or a call, so the optimiser may have erased inlined calls that do",
		[DOUBT_SPLIT] =
			"the optimiser has split it over several paths, and may have erased it on some",
		[DOUBT_NO_EFFECT] =
			"no store, call or branch pins it down, so the optimiser may have moved or erased it",
		[DOUBT_LOOP] =
			"it shares a loop's code, and a round cannot be told from a new start",
		[DOUBT_RECURSION] =
			"the optimiser may have turned some of its recursive calls into a loop",
		[DOUBT_UNROLLED] =
			"the optimiser may have unrolled, vectorised or replaced a loop around it",
		[DOUBT_NO_CODE] =
			"some of its calls have left no code, and are counted at the statements that make them",
		[DOUBT_FOLDED] =
			"gcc has merged it with an identical function, which callers in its file run instead",
		[DOUBT_UNCHECKED] =
			"it has too many copies to check what the optimiser did to each",
	};

	return reasons[doubt];
}

uint64_t patch_area__skip(struct target *target, uint64_t address)
{
	struct symbol symbol;
	uint64_t end, entry;
	Dwarf_Die subprogram;

	if (!target__symbol_at(target, address, &symbol) || symbol.address != address)
		return address;
	end = target__skip_padding(target, &symbol, LONGEST_PATCH_AREA);
	if (end == address || !target__function_at(target, end, &subprogram) ||
	    !die__entry(&subprogram, &entry))
		return address;
	return entry > address && entry <= end ? entry : address;
}

uint64_t srcloc__start(struct resolver *resolver, const struct srcloc *srcloc)
{
	struct symbol symbol;

	if (srcloc->is_entry && !srcloc->is_inlined &&
	    target__symbol_at(resolver->target, srcloc->address, &symbol) &&
	    symbol.address != srcloc->address &&
	    patch_area__skip(resolver->target, symbol.address) == srcloc->address)
		return symbol.address;
	return srcloc->address;
}

struct srcloc srcloc__at(struct resolver *resolver, uint64_t address)
{
	struct srcloc srcloc = { .address = address, .view = VIEW_LAST };
	struct symbol symbol;
	uint64_t entry;

	if (target__symbol_at(resolver->target, address, &symbol)) {
		srcloc.name = symbol.name;
		srcloc.is_entry = symbol.address == address;
	}
	srcloc.has_dwarf = target__function_at(resolver->target, address, &srcloc.subprogram);
	if (!srcloc.has_dwarf) {
		entry = patch_area__skip(resolver->target, address);
		return entry == address ? srcloc : srcloc__at(resolver, entry);
	}
	srcloc.function = srcloc.subprogram;
	srcloc.is_entry = die__entry(&srcloc.subprogram, &entry) && entry == address;
	if (srcloc.is_entry)
		srcloc.view = 0;
	else
		while (die__inlined_at(&srcloc.function, address, &srcloc.function))
			srcloc.is_inlined = true;
	return srcloc;
}

void srcloc__add_doubt(struct srcloc *srcloc, enum doubt doubt)
{
	srcloc->doubt = MAX(srcloc->doubt, doubt);
}

unsigned int instance__entry_view(Dwarf_Die *instance)
{
	Dwarf_Attribute found;
	Dwarf_Word view;

	return dwarf_formudata(dwarf_attr(instance, DW_AT_GNU_entry_view, &found), &view)
		       ? VIEW_LAST
		       : (unsigned int)view;
}

static int srcloc__compare(const void *left, const void *right)
{
	const struct srcloc *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->view, b->view);
}

void srclocs__sort(GArray *srclocs)
{
	g_array_sort(srclocs, srcloc__compare);
}
