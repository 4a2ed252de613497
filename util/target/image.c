/* Addresses, sections and file offsets of a target's own file. */
#include "util/target/image.h"

#include "util/base/array.h"
#include "util/base/cursor.h"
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

uint64_t target__section_start(struct target *target, const char *name)
{
	const struct section *section = target->file ? elf_file__section(target->file, name) : NULL;

	return section ? section->header.sh_addr : 0;
}

bool target__is_code(struct target *target, uint64_t address)
{
	const struct section *section = section_at(target, address);
	struct symbol symbol;

	if (!target->file)
		return target__symbol_at(target, address, &symbol) && symbol.kind != SYMBOL_DATA;
	return section && section->header.sh_flags & SHF_EXECINSTR;
}

uint64_t target__skip_padding(struct target *target, const struct symbol *function, size_t limit)
{
	size_t size, at = 0;
	const uint8_t *code = target__bytes(target, function->address, &size);
	struct instruction instruction;

	while (code && at < MIN(function->size, limit) &&
	       target->identity.arch->decode(code + at, size - at, function->address + at,
					     &instruction) &&
	       instruction.is_padding)
		at += instruction.length;
	return function->address + (at < function->size ? at : 0);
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

void target__list_loaded(struct target *target, GArray *sections)
{
	array_for_each (const struct section, section, target->file->sections) {
		const struct loaded_bytes bytes = { section->header.sh_addr, section->data,
						    section->size,
						    section->header.sh_flags & SHF_EXECINSTR };

		if (section->data && section__is_loaded(section))
			g_array_append_val(sections, bytes);
	}
}

/* .eh_frame_hdr has a sorted table, with offsets from its own start. libdw does not give it out. */
bool target__fde_range(struct target *target, uint64_t address, struct address_range *ret)
{
	/*
	 * The version, and the encodings of the pointer, the count and the table: all of 4 bytes.
	 */
	static const uint8_t usual[] = { 1, 0x1b, 0x03, 0x3b };
	enum {
		TABLE = 12,
		FDE_LENGTH_FIELD = 12
	};
	const struct section *index =
		target->file ? elf_file__section(target->file, ".eh_frame_hdr") : NULL;
	int32_t row[2] = { 0 };
	const uint8_t *fde;
	size_t low = 0, size;

	if (!index || index->size < TABLE + sizeof(row) ||
	    memcmp(index->data, usual, sizeof(usual)) != 0)
		return false;
	for (size_t high = (index->size - TABLE) / sizeof(row); high - low > 1;) {
		const size_t middle = (low + high) / 2;

		memcpy(row, index->data + TABLE + middle * sizeof(row), sizeof(row));
		*(index->header.sh_addr + row[0] <= address ? &low : &high) = middle;
	}
	memcpy(row, index->data + TABLE + low * sizeof(row), sizeof(row));
	fde = target__bytes(target, index->header.sh_addr + row[1] + FDE_LENGTH_FIELD, &size);
	if (size < sizeof(uint32_t))
		return false;
	ret->start = index->header.sh_addr + row[0];
	ret->end = ret->start + bytes__number(fde, sizeof(uint32_t));
	return ret->start <= address && address < ret->end;
}
