/*
 * Finds symbols by address. Sorting a kernel's symbols would take longer than a whole lookup. The
 * first few searches read the table, and then one pass drops it into buckets of neighbours.
 */
#include "util/base/array.h"
#include "util/target/symtab/symtab.h"

#define SYMBOLS_PER_BUCKET 2

struct range {
	uint64_t start, end;
};

static void range__include(struct range *range, uint64_t start, uint64_t size)
{
	/* The kernel's per-CPU data lies at 0, far from all else. */
	if (start) {
		range->start = MIN(range->start, start);
		range->end = MAX(range->end, start + size);
	}
}

static struct range extent_of(const struct symtab *symtab)
{
	const struct elf_file *file = symtab->target->file;
	struct range range = { UINT64_MAX, 0 };

	if (file) {
		array_for_each (const struct section, section, file->sections)
			if (section__is_loaded(section))
				range__include(&range, section->header.sh_addr,
					       section->header.sh_size);
	} else if (symtab->count) {
		array_for_each (const Elf64_Sym, entry, symtab->kallsyms_entries)
			range__include(&range, entry->st_value, 0);
	}
	return range;
}

static size_t bucket_of(const struct symtab *symtab, uint64_t address)
{
	if (address < symtab->lowest_address)
		return 0;
	return MIN((address - symtab->lowest_address) >> symtab->address_shift,
		   symtab->by_address.bucket_count - 1);
}

void symtab__index_addresses(struct symtab *symtab)
{
	struct chains *chains = &symtab->by_address;
	struct range extent;

	if (chains->heads)
		return;
	extent = extent_of(symtab);
	chains->bucket_count = symtab->count / SYMBOLS_PER_BUCKET + 2;
	chains->heads = g_new0(uint32_t, chains->bucket_count + symtab->count);
	chains->next = chains->heads + chains->bucket_count;
	symtab->lowest_address = extent.start;
	while ((extent.end - extent.start) >> symtab->address_shift >= chains->bucket_count)
		symtab->address_shift++;
	for (uint32_t number = symtab->count; number--;) {
		Elf64_Sym entry;
		size_t bucket;

		if (!symtab__entry(symtab, number, &entry))
			continue;
		bucket = bucket_of(symtab, entry.st_value);
		chains->next[number] = chains->heads[bucket];
		chains->heads[bucket] = number + 1;
	}
}

/* The addresses that a symbol at @address can span. Empty if it is in no section. */
static struct range section_around(const struct symtab *symtab, uint64_t address)
{
	const struct elf_file *file = symtab->target->file;
	const struct section *section = file ? elf_file__section_at(file, address) : NULL;

	if (!file)
		return (struct range){ 0, UINT64_MAX };
	if (!section)
		return (struct range){ address, address };
	return (struct range){ section->header.sh_addr,
			       section->header.sh_addr + section->header.sh_size };
}

static uint64_t room_after(struct symtab *symtab, uint64_t address)
{
	const struct chains *chains = &symtab->by_address;
	uint64_t end = section_around(symtab, address).end;

	symtab__index_addresses(symtab);
	for (size_t i = bucket_of(symtab, address); i <= bucket_of(symtab, end); i++) {
		for (uint32_t link = chains->heads[i]; link; link = chains->next[link - 1]) {
			Elf64_Sym entry;

			symtab__entry(symtab, link - 1, &entry);
			if (entry.st_value > address && entry.st_value < end &&
			    symtab__is_real_name(symtab__name(symtab, link - 1)))
				end = entry.st_value;
		}
	}
	return end - address;
}

/* Sizes are remembered, since a kernel has thousands of unsized symbols at one address. */
void symtab__complete_size(struct symtab *symtab, struct symbol *symbol)
{
	void *address = GSIZE_TO_POINTER(symbol->address), *size;

	if (symbol->size || !symtab->target->file)
		return;
	if (!g_hash_table_lookup_extended(symtab->sizes, address, NULL, &size)) {
		size = GSIZE_TO_POINTER(room_after(symtab, symbol->address));
		g_hash_table_insert(symtab->sizes, address, size);
	}
	symbol->size = GPOINTER_TO_SIZE(size);
}

static bool is_outdated(const struct symbol *symbol)
{
	return symbol->version[0] && symbol->version[1] != '@';
}

bool symbol__is_better_known(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->kind == SYMBOL_DATA, b->kind == SYMBOL_DATA);

	order = order ?: COMPARE(is_outdated(a), is_outdated(b));
	order = order ?: COMPARE(b->is_global, a->is_global);
	order = order ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: COMPARE(strlen(a->name), strlen(b->name));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

/* The best name may span only the start of what its aliases do, so the size is the greatest. */
static void merge_alias(struct symbol *best, const struct symbol *alias, uint64_t address)
{
	const bool covers = address - alias->address < alias->size;
	const bool best_covers = address - best->address < best->size;
	const bool is_alike = (alias->kind == SYMBOL_DATA) == (best->kind == SYMBOL_DATA);
	const uint64_t size = MAX(alias->size, best->size);

	if (covers != best_covers ? covers : symbol__is_better_known(alias, best))
		*best = *alias;
	if (is_alike)
		best->size = size;
}

/* The nearest symbols at or before an address; a name of NULL means none. */
struct nearest {
	struct symbol sized, unsized;
};

static void consider(struct symtab *symtab, uint32_t number, struct range range,
		     struct nearest *nearest)
{
	struct symbol symbol, *best;
	Elf64_Sym entry;

	if (!symtab__entry(symtab, number, &entry))
		return;
	best = entry.st_size ? &nearest->sized : &nearest->unsized;
	if (entry.st_value < MAX(range.start, best->address) || entry.st_value > range.end ||
	    !symtab__symbol(symtab, number, &symbol))
		return;
	if (best->name && symbol.address == best->address)
		merge_alias(best, &symbol, range.end);
	else
		*best = symbol;
}

/* A module's table has offsets in sections, not addresses. */
static bool symtab__has_offsets(const struct symtab *symtab)
{
	return symtab->target->file && symtab->target->file->header.e_type == ET_REL;
}

/* Tables mostly rise by address, so from the end few symbols are nearer than all before them. */
static void consider_all(struct symtab *symtab, struct range range, struct nearest *nearest)
{
	for (uint32_t number = symtab->count; number--;) {
		const uint64_t lowest = MAX(range.start, nearest->sized.address);

		if (symtab__raw_entry(symtab, number).st_value - lowest <= range.end - lowest)
			consider(symtab, number, range, nearest);
	}
}

static void consider_neighbours(struct symtab *symtab, struct range range, struct nearest *nearest)
{
	const struct chains *chains = &symtab->by_address;
	const bool has_offsets = symtab__has_offsets(symtab);

	symtab__index_addresses(symtab);
	for (size_t i = bucket_of(symtab, range.end) + 1;
	     !nearest->sized.name && i-- > bucket_of(symtab, range.start);)
		for (uint32_t link = chains->heads[i]; link; link = chains->next[link - 1])
			if (has_offsets ||
			    symtab__raw_entry(symtab, link - 1).st_value - range.start <=
				    range.end - range.start)
				consider(symtab, link - 1, range, nearest);
}

static bool find_covering(struct symtab *symtab, uint64_t address, struct symbol *ret)
{
	const struct range section = section_around(symtab, address);
	const struct range range = { section.start, address };
	struct nearest nearest = { 0 };

	if (section.start == section.end)
		return false;
	if (symtab->by_address.heads || symtab__has_offsets(symtab) ||
	    symtab->address_searches++ >= SEARCHES_BEFORE_INDEX) {
		/* Most addresses are a function's own, which spares reading the neighbours. */
		consider_neighbours(symtab, (struct range){ address, address }, &nearest);
		consider_neighbours(symtab, range, &nearest);
	} else {
		consider_all(symtab, range, &nearest);
	}
	/* A label inside a function does not end it. */
	if (nearest.sized.name && address - nearest.sized.address < nearest.sized.size) {
		*ret = nearest.sized;
		return true;
	}
	if (!nearest.unsized.name ||
	    nearest.unsized.address < nearest.sized.address + nearest.sized.size)
		return false;
	*ret = nearest.unsized;
	symtab__complete_size(symtab, ret);
	return address - ret->address < ret->size;
}

/* Each step of making a site asks about the same address. */
bool target__symbol_at(struct target *target, uint64_t address, struct symbol *ret)
{
	struct symtab *symtab = target__code_symtab(target);

	if (symtab->latest_symbol.name && symtab->latest_address == address) {
		*ret = symtab->latest_symbol;
		return true;
	}
	if (symtab->unread_from && address >= symtab->unread_from)
		symtab__read_rest(symtab);
	if (!find_covering(symtab, address, ret))
		return false;
	symtab->latest_address = address;
	symtab->latest_symbol = *ret;
	return true;
}

void target__functions_starting_at(struct target *target, uint64_t address, GArray *symbols)
{
	struct symtab *symtab = target__code_symtab(target);
	const struct chains *chains = &symtab->by_address;
	struct symbol symbol;
	Elf64_Sym entry;

	symtab__index_addresses(symtab);
	for (uint32_t link = chains->heads[bucket_of(symtab, address)]; link;
	     link = chains->next[link - 1])
		if (symtab__entry(symtab, link - 1, &entry) && entry.st_value == address &&
		    entry.st_size && symtab__symbol(symtab, link - 1, &symbol) &&
		    symbol.kind == SYMBOL_FUNCTION)
			g_array_append_val(symbols, symbol);
}

/* A file's local symbols follow its STT_FILE. */
const char *target__symbol_file(struct target *target, const struct symbol *symbol)
{
	struct symtab *symtab = target__code_symtab(target);
	const struct chains *chains = &symtab->by_address;
	uint32_t link;

	if (symbol->is_global || !target->file)
		return NULL;
	symtab__index_addresses(symtab);
	link = chains->heads[bucket_of(symtab, symbol->address)];
	while (link && symtab__name(symtab, link - 1) != symbol->name)
		link = chains->next[link - 1];
	while (link-- > symtab->tables[1].first)
		if (ELF64_ST_TYPE(symtab__raw_entry(symtab, link).st_info) == STT_FILE)
			return *symtab__name(symtab, link) ? symtab__name(symtab, link) : NULL;
	return NULL;
}
