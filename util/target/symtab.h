/* A target's symbol tables, read in place. Symbols are numbered through all of them. */
#pragma once

#include "util/target/internal.h"
#include "util/target/symbols.h"

struct symbol_table {
	const struct elf_file *file; /* NULL for kallsyms */
	const uint8_t *entries; /* Elf64_Sym */
	const char *strings;
	size_t strings_size;
	uint32_t first, count;
	uint32_t local_count; /* how many are known to come before the global ones */
	const struct section *versions; /* of .dynsym, or NULL */
};

/* Symbols that share a bucket. Each holds a symbol's number plus 1, and 0 ends a chain. */
struct chains {
	uint32_t *heads, *next;
	size_t bucket_count;
};

struct symtab {
	struct target *target;
	struct error *failure; /* why there are no tables */
	struct symbol_table tables[2]; /* .dynsym, then the full one; either may be empty */
	uint32_t count;
	GPtrArray *version_names; /* "@@NAME", by version index */
	GHashTable *exported; /* the symbols of .dynsym, which the full table repeats */

	struct elf_file *mini_debug_file;
	struct seq_file *kallsyms; /* at what is unread, unless it has been given away */
	uint64_t unread_from; /* the address, or 0 */
	GArray *kallsyms_entries;
	GString *kallsyms_names;
	bool addresses_are_made_up; /* kallsyms hides the real ones */

	struct chains by_address, by_name;
	GHashTable *sizes; /* of unsized symbols, by address */
	uint64_t lowest_address;
	unsigned int address_shift, address_searches, name_searches;
	uint64_t latest_address; /* that a symbol was found at */
	struct symbol latest_symbol;
};

/* Never NULL; see @failure. */
struct symtab *target__symtab(struct target *target);
/* The same, but in a live run it may end with the kernel's lasting code. */
struct symtab *target__code_symtab(struct target *target);
/* Gives /proc/kallsyms, past as many of the @kernel's own lines as have been read already. */
must_check struct error *target__open_module_symbols(struct target *kernel, struct seq_file **ret);

static inline const struct symbol_table *symtab__table_of(const struct symtab *symtab,
							  uint32_t number)
{
	return &symtab->tables[number >= symtab->tables[1].first];
}

static inline Elf64_Sym symtab__raw_entry(const struct symtab *symtab, uint32_t number)
{
	const struct symbol_table *table = symtab__table_of(symtab, number);
	Elf64_Sym entry;

	memcpy(&entry, table->entries + (number - table->first) * sizeof(entry), sizeof(entry));
	return entry;
}

/* Reads a symbol with its address in st_value. False if it has no place in the target. */
static inline bool symtab__entry(const struct symtab *symtab, uint32_t number, Elf64_Sym *entry)
{
	const struct elf_file *file = symtab__table_of(symtab, number)->file;
	const uint32_t types =
		1 << STT_NOTYPE | 1 << STT_OBJECT | 1 << STT_FUNC | 1 << STT_GNU_IFUNC;
	const Elf64_Shdr *section;

	*entry = symtab__raw_entry(symtab, number);
	if (!(types >> ELF64_ST_TYPE(entry->st_info) & 1))
		return false;
	if (!file)
		return true;
	if (entry->st_shndx >= MIN(file->sections->len, SHN_LORESERVE))
		return false;
	section = &g_array_index(file->sections, struct section, entry->st_shndx).header;
	if (file->header.e_type == ET_REL)
		entry->st_value += section->sh_addr;
	return section->sh_flags & SHF_ALLOC;
}

/* As the table has it, perhaps with a version. */
static inline const char *symtab__name(const struct symtab *symtab, uint32_t number)
{
	const struct symbol_table *table = symtab__table_of(symtab, number);
	uint32_t offset = symtab__raw_entry(symtab, number).st_name;

	return offset < table->strings_size ? table->strings + offset : "";
}

/* False for what assemblers leave behind: labels, mapping symbols and padding. */
bool symtab__is_real_name(const char *name);

/* Makes the indexes that many searches need. Otherwise they are made after the first few. */
void symtab__index(struct symtab *symtab);

/* Puts the addresses of up to @room symbols called @name in @addresses, and returns how many. */
size_t symtab__find(struct symtab *symtab, const char *name, uint64_t *addresses, size_t room);
