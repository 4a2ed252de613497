/* A table is sorted by offset, so a unit's part of it is found by search and applied alone. */
#include "util/target/file/relocation.h"

#include "util/base/array.h"

#define GUESS_LIMIT 24

struct relocations relocations__of(const struct elf_file *file, const struct section *section)
{
	struct relocations relocations = { .file = file, .section = section };

	if (file->header.e_type != ET_REL)
		return relocations;
	array_for_each (const struct section, table, file->sections) {
		if (table->header.sh_type != SHT_RELA ||
		    elf_file__section_number(file, table->header.sh_info) != section)
			continue;
		relocations.symbols = elf_file__section_number(file, table->header.sh_link);
		relocations.entries = table->data;
		relocations.count = relocations.symbols ? table->size / sizeof(Elf64_Rela) : 0;
		break;
	}
	return relocations;
}

/*
 * Each look at a large table may cost a page fault. They are spread evenly enough for a guess to
 * land close, and halving takes over where guesses do not.
 */
static size_t count_before(const struct relocations *relocations, uint64_t offset)
{
	size_t low = 0, high = relocations->count;
	uint64_t from = high ? relocations__entry(relocations, 0).r_offset : 0;
	uint64_t to = high ? relocations__entry(relocations, high - 1).r_offset : 0;

	for (int looks = 0; low < high; looks++) {
		const bool guesses = looks < GUESS_LIMIT && from <= offset && offset < to;
		const double share = guesses ? (double)(offset - from) / (double)(to - from) : 0.5;
		const size_t middle = MIN(low + (size_t)(share * (double)(high - low)), high - 1);
		const uint64_t found = relocations__entry(relocations, middle).r_offset;

		if (found < offset) {
			low = middle + 1;
			from = found;
		} else {
			high = middle;
			to = found + 1;
		}
	}
	return low;
}

struct relocations relocations__from(const struct relocations *relocations, uint64_t start)
{
	struct relocations rest = *relocations;
	size_t first = count_before(relocations, start);

	if (first) {
		rest.entries += first * sizeof(Elf64_Rela);
		rest.count -= first;
	}
	return rest;
}

struct relocations relocations__between(const struct relocations *relocations, uint64_t start,
					uint64_t end)
{
	struct relocations part = relocations__from(relocations, start);

	part.count = count_before(&part, end);
	return part;
}

/* Returns the section that the entry points into, or NULL if it points out of the module. */
static const struct section *apply(const struct relocations *relocations, const Elf64_Rela *entry)
{
	const struct section *section = relocations->section, *home;
	const struct arch *arch = relocations->file->arch;
	const uint32_t type = ELF64_R_TYPE(entry->r_info);
	const size_t size =
		type < arch->data_relocation_count ? arch->data_relocations[type].size : 0;
	Elf64_Sym symbol;
	uint64_t value;

	if (!size || !section || !relocations__symbol(relocations, entry, &symbol) ||
	    size > section->size || entry->r_offset > section->size - size)
		return NULL;
	home = elf_file__section_number(relocations->file, symbol.st_shndx);
	if (!home || symbol.st_shndx == SHN_UNDEF)
		return NULL;
	value = home->header.sh_addr + symbol.st_value + entry->r_addend;
	if (arch->data_relocations[type].is_relative)
		value -= section->header.sh_addr + entry->r_offset;
	if (size == 4)
		memcpy(section->data + entry->r_offset, &value, 4);
	else
		memcpy(section->data + entry->r_offset, &value, 8);
	return home;
}

bool relocations__apply(const struct relocations *relocations)
{
	bool points_within = false;

	for (size_t i = 0; i < relocations->count; i++) {
		Elf64_Rela entry = relocations__entry(relocations, i);

		points_within |= apply(relocations, &entry) == relocations->section;
	}
	return points_within;
}

void elf_file__relocate(const struct elf_file *file, const struct section *section)
{
	struct relocations relocations = relocations__of(file, section);

	relocations__apply(&relocations);
}
