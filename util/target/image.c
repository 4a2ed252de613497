#include "util/target/image.h"

#include "util/base/array.h"
#include "util/target/internal.h"
#include "util/target/symbols.h"

static const struct section *section_at(const struct target *target, uint64_t address)
{
	return target->file ? elf_file__section_at(target->file, address) : NULL;
}

const uint8_t *target__bytes(struct target *target, uint64_t address, size_t *size)
{
	const struct section *section = section_at(target, address);
	uint64_t offset = section ? address - section->header.sh_addr : 0;

	*size = 0;
	if (!section || offset >= section->size)
		return NULL;
	*size = section->size - offset;
	return section->data + offset;
}

const char *target__section_at(struct target *target, uint64_t address)
{
	const struct section *section = section_at(target, address);

	return section ? section->name : NULL;
}

bool target__is_code(struct target *target, uint64_t address)
{
	const struct section *section = section_at(target, address);
	struct symbol symbol;

	if (!target->file)
		return target__symbol_at(target, address, &symbol) && symbol.kind != SYMBOL_DATA;
	return section && section->header.sh_flags & SHF_EXECINSTR;
}

bool target__has_section(struct target *target, const char *name)
{
	return target->file && elf_file__section(target->file, name);
}

bool target__file_offset(struct target *target, uint64_t address, uint64_t *ret)
{
	if (!target->file)
		return false;
	array_for_each (const Elf64_Phdr, segment, target->file->segments) {
		if (address - segment->p_vaddr < segment->p_filesz) {
			*ret = address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

bool target__address_of_offset(struct target *target, uint64_t file_offset, uint64_t *ret)
{
	if (!target->file)
		return false;
	array_for_each (const Elf64_Phdr, segment, target->file->segments) {
		if (file_offset - segment->p_offset < segment->p_filesz) {
			*ret = file_offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}
