#include "util/target/kernel/module_text.h"

#include <string.h>

#include "util/base/array.h"
#include "util/target/symtab/symtab.h"

enum {
	TEXT_PAGE_SIZE = 4096
};

/* Until 6.4, a module's data followed its text in one mapping. */
static bool has_guard_page(const struct elf_file *file)
{
	return strverscmp(module_file__info(file, "vermagic") ?: "", "6.4") >= 0;
}

static bool is_init(const struct section *section)
{
	return g_str_has_prefix(section->name, ".init");
}

static bool is_laid_out_with(const struct section *section, const struct section *home)
{
	return section->header.sh_flags & SHF_EXECINSTR && section__is_loaded(section) &&
	       section->data && is_init(section) == is_init(home);
}

/* Whether a symbol of any type lies after @address, in its section or a later one of that text. */
static bool has_later_symbol(struct target *target, const struct section *home, uint64_t address)
{
	const struct symtab *symtab = target__code_symtab(target);

	for (uint32_t number = 0; number < symtab->count; number++) {
		const struct section *section;
		Elf64_Sym entry;

		if (!symtab__entry(symtab, number, &entry) || entry.st_value <= address)
			continue;
		section = elf_file__section_at(target->file, entry.st_value);
		if (section && section >= home && is_laid_out_with(section, home) &&
		    *symtab__name(symtab, number) && *symtab__name(symtab, number) != '.')
			return true;
	}
	return false;
}

static void pad(GByteArray *text, uint64_t alignment)
{
	while (text->len % CLAMP(alignment, 1, TEXT_PAGE_SIZE))
		g_byte_array_append(text, (const uint8_t[]){ 0 }, 1);
}

bool module_text__is_overrun(struct target *target, const struct symbol *function)
{
	const struct section *home = elf_file__section_at(target->file, function->address);
	g_autoptr(GByteArray) text = g_byte_array_new();
	struct instruction instruction;
	size_t at = 0;

	/* Most functions are plainly not the last. */
	if (!home ||
	    function->address + function->size + TEXT_PAGE_SIZE < home->header.sh_addr + home->size)
		return false;
	if (!has_guard_page(target->file) || has_later_symbol(target, home, function->address))
		return false;
	/* As the kernel's layout_sections() does. */
	array_for_each (const struct section, section, target->file->sections) {
		if (!is_laid_out_with(section, home))
			continue;
		pad(text, section->header.sh_addralign);
		if (section == home)
			at = text->len + function->address - home->header.sh_addr;
		g_byte_array_append(text, section->data, section->size);
	}
	pad(text, TEXT_PAGE_SIZE);
	for (; at < text->len; at += instruction.length)
		if (!target->identity.arch->decode(text->data + at, text->len - at, 0,
						   &instruction))
			return true;
	return false;
}
