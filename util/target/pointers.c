/* The pointers in a binary that the dynamic loader fills in. */
#include <string.h>

#include "util/base/array.h"
#include "util/target/image.h"
#include "util/target/internal.h"

struct dynamic_relocation {
	Elf64_Rela entry;
	Elf64_Sym symbol;
	const char *name;
};

static bool find_relocation(const struct elf_file *file,
			    bool (*is_wanted)(const struct dynamic_relocation *, const void *),
			    const void *context, struct dynamic_relocation *ret)
{
	const struct section *table = file ? elf_file__section(file, ".rela.dyn") : NULL;
	const struct section *symbols = table ? elf_file__section_of_type(file, SHT_DYNSYM) : NULL;
	const struct section *names =
		symbols ? elf_file__section_number(file, symbols->header.sh_link) : NULL;

	for (size_t at = 0; table && at + sizeof(ret->entry) <= table->size;
	     at += sizeof(ret->entry)) {
		size_t symbol_at;

		*ret = (struct dynamic_relocation){ 0 };
		memcpy(&ret->entry, table->data + at, sizeof(ret->entry));
		symbol_at = ELF64_R_SYM(ret->entry.r_info) * sizeof(ret->symbol);
		if (symbols && symbol_at + sizeof(ret->symbol) <= symbols->size)
			memcpy(&ret->symbol, symbols->data + symbol_at, sizeof(ret->symbol));
		ret->name = section__string(names, ret->symbol.st_name);
		if (is_wanted(ret, context))
			return true;
	}
	return false;
}

static bool is_slot_of(const struct dynamic_relocation *relocation, const void *name)
{
	const uint64_t type = ELF64_R_TYPE(relocation->entry.r_info);

	return (type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT) &&
	       !strcmp(relocation->name, name);
}

bool target__address_slot(struct target *target, const char *name, uint64_t *ret)
{
	struct dynamic_relocation relocation;

	if (!find_relocation(target->file, is_slot_of, name, &relocation))
		return false;
	*ret = relocation.entry.r_offset;
	return true;
}

static bool is_at(const struct dynamic_relocation *relocation, const void *address)
{
	return relocation->entry.r_offset == *(const uint64_t *)address;
}

bool target__pointer_at(struct target *target, uint64_t address, uint64_t *ret)
{
	struct dynamic_relocation relocation;
	size_t size;
	const uint8_t *bytes = target__bytes(target, address, &size);

	if (find_relocation(target->file, is_at, &address, &relocation)) {
		*ret = relocation.symbol.st_value + (uint64_t)relocation.entry.r_addend;
		return true;
	}
	if (!target__has_fixed_addresses(target) || size < sizeof(*ret))
		return false;
	memcpy(ret, bytes, sizeof(*ret));
	return true;
}

bool target__has_fixed_addresses(const struct target *target)
{
	return target->file && target->file->header.e_type == ET_EXEC;
}
