/* The relocations that fill in a module's debug data and tables. Code is left as it is. */
#pragma once

#include "util/target/file/elf_file.h"

struct relocations {
	const struct elf_file *file;
	const struct section *section; /* the one that they change */
	const struct section *symbols;
	const uint8_t *entries;
	size_t count;
};

/* Those of @section. There are none unless @file is a module. */
struct relocations relocations__of(const struct elf_file *file, const struct section *section);

static inline Elf64_Rela relocations__entry(const struct relocations *relocations, size_t index)
{
	Elf64_Rela entry;

	memcpy(&entry, relocations->entries + index * sizeof(entry), sizeof(entry));
	return entry;
}

static inline bool relocations__symbol(const struct relocations *relocations,
				       const Elf64_Rela *entry, Elf64_Sym *ret)
{
	size_t index = ELF64_R_SYM(entry->r_info);

	if (index >= relocations->symbols->size / sizeof(*ret))
		return false;
	memcpy(ret, relocations->symbols->data + index * sizeof(*ret), sizeof(*ret));
	return true;
}

/* The ones from @start on, or up to @end, in the section, provided that they are in order. */
struct relocations relocations__from(const struct relocations *relocations, uint64_t start);
struct relocations relocations__between(const struct relocations *relocations, uint64_t start,
					uint64_t end);

/* Applying one twice does no harm. Returns whether any points into its own section. */
bool relocations__apply(const struct relocations *relocations);

void elf_file__relocate(const struct elf_file *file, const struct section *section);
