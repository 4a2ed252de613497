/* Finds the sections of an ELF file. */
#include "util/base/array.h"
#include "util/target/file/elf_file.h"

struct section *elf_file__section(const struct elf_file *file, const char *name)
{
	array_for_each (struct section, section, file->sections)
		if (!strcmp(section->name, name))
			return section;
	return NULL;
}

struct section *elf_file__section_of_type(const struct elf_file *file, uint32_t type)
{
	array_for_each (struct section, section, file->sections)
		if (section->header.sh_type == type && section->data)
			return section;
	return NULL;
}

struct section *elf_file__section_number(const struct elf_file *file, size_t index)
{
	if (index >= file->sections->len)
		return NULL;
	return &g_array_index(file->sections, struct section, index);
}

bool section__is_loaded(const struct section *section)
{
	const Elf64_Shdr *header = &section->header;

	/* .tbss shares its addresses with whatever follows it. */
	return header->sh_flags & SHF_ALLOC &&
	       !(header->sh_flags & SHF_TLS && header->sh_type == SHT_NOBITS);
}

static bool section__covers(const struct section *section, uint64_t address)
{
	return address - section->header.sh_addr < section->header.sh_size &&
	       section__is_loaded(section);
}

const struct section *elf_file__section_at(const struct elf_file *file, uint64_t address)
{
	if (file->code && section__covers(file->code, address))
		return file->code;
	array_for_each (const struct section, section, file->sections)
		if (section__covers(section, address))
			return section;
	return NULL;
}

struct section *elf_file__debug_section(const struct elf_file *file, const char *name)
{
	array_for_each (struct section, section, file->sections) {
		const char *rest = section->name;

		if (!section->data || *rest++ != '.')
			continue;
		rest += *rest == 'z';
		if (g_str_has_prefix(rest, "debug_") && !strcmp(rest + strlen("debug_"), name))
			return section;
	}
	return NULL;
}

const char *section__string(const struct section *strings, uint64_t offset)
{
	if (!strings || offset >= strings->size || strings->data[strings->size - 1])
		return "";
	return (const char *)strings->data + offset;
}
