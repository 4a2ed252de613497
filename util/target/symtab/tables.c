/* Chooses and opens a target's symbol tables. */
#include <gelf.h>

#include "util/base/glob.h"
#include "util/target/image.h"
#include "util/target/procfs/seq_file.h"
#include "util/target/symtab/symtab.h"

static struct error *open_table(const struct elf_file *file, uint32_t type,
				struct symbol_table *table)
{
	const struct section *section = elf_file__section_of_type(file, type);
	const struct section *strings;

	if (!section)
		return NULL;
	strings = elf_file__section_number(file, section->header.sh_link);
	if (!strings || strings->header.sh_type != SHT_STRTAB ||
	    section->size / sizeof(Elf64_Sym) > INT32_MAX)
		return elf_file__damaged(file, "its symbol table is invalid");
	table->file = file;
	table->entries = section->data;
	table->count = section->size / sizeof(Elf64_Sym);
	table->local_count = MIN(section->header.sh_info, table->count);
	table->strings = (const char *)strings->data;
	table->strings_size = strings->size;
	return NULL;
}

static void read_version_names(struct symtab *symtab, const struct elf_file *file)
{
	const struct section *section = elf_file__section_of_type(file, SHT_GNU_verdef);
	Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
	GPtrArray *names = symtab->version_names;
	GElf_Verdef version;
	GElf_Verdaux name;

	for (size_t offset = 0; data && offset < data->d_size; offset += version.vd_next) {
		const struct section *strings =
			elf_file__section_number(file, section->header.sh_link);

		if (!gelf_getverdef(data, offset, &version) ||
		    !gelf_getverdaux(data, offset + version.vd_aux, &name))
			break;
		if (version.vd_ndx >= names->len)
			g_ptr_array_set_size(names, version.vd_ndx + 1);
		if (!(version.vd_flags & VER_FLG_BASE))
			names->pdata[version.vd_ndx] =
				arena__printf(symtab->target->arena, "@@%s",
					      section__string(strings, name.vda_name));
		if (!version.vd_next)
			break;
	}
}

static struct error *open_full_table(struct symtab *symtab, struct symbol_table *table)
{
	const struct elf_file *file = symtab->target->file;
	const struct elf_file *debug_file = target__debug_file(symtab->target);
	const struct section *mini = elf_file__section(file, ".gnu_debugdata");
	g_autofree char *name = NULL;

	if (debug_file && elf_file__section_of_type(debug_file, SHT_SYMTAB))
		return open_table(debug_file, SHT_SYMTAB, table);
	if (!mini || !mini->data || elf_file__section_of_type(file, SHT_SYMTAB))
		return open_table(file, SHT_SYMTAB, table);
	name = g_strconcat("The MiniDebugInfo of ", file->path, NULL);
	TRY(elf_file__unpack(name, mini->data, mini->size, &symtab->mini_debug_file));
	return open_table(symtab->mini_debug_file, SHT_SYMTAB, table);
}

static struct error *open_tables(struct symtab *symtab)
{
	const struct elf_file *file = symtab->target->file;

	if (!file)
		return symtab__read_kallsyms(symtab);
	TRY(open_table(file, SHT_DYNSYM, &symtab->tables[0]));
	symtab->tables[0].versions = elf_file__section_of_type(file, SHT_GNU_versym);
	read_version_names(symtab, file);
	return open_full_table(symtab, &symtab->tables[1]);
}

struct symtab *target__code_symtab(struct target *target)
{
	struct symtab *symtab = target->symtab;

	if (symtab)
		return symtab;
	symtab = target->symtab = g_new0(struct symtab, 1);
	symtab->target = target;
	symtab->version_names = g_ptr_array_new();
	symtab->sizes = g_hash_table_new(NULL, NULL);
	symtab->failure = open_tables(symtab);
	symtab->tables[1].first = symtab->tables[0].count;
	if (!symtab->failure)
		symtab->count = symtab->tables[0].count + symtab->tables[1].count;
	return symtab;
}

bool target__read_all_symbols(struct target *target)
{
	struct symtab *symtab = target__code_symtab(target);
	const bool has_more = symtab->unread_from;

	if (has_more)
		symtab__read_rest(symtab);
	return has_more;
}

struct symtab *target__symtab(struct target *target)
{
	target__read_all_symbols(target);
	return target->symtab;
}

void symtab__free(struct symtab *symtab)
{
	if (!symtab)
		return;
	error__free(symtab->failure);
	g_ptr_array_unref(symtab->version_names);
	g_hash_table_unref(symtab->sizes);
	g_clear_pointer(&symtab->exported, g_hash_table_unref);
	elf_file__free(symtab->mini_debug_file);
	seq_file__free(symtab->kallsyms);
	g_clear_pointer(&symtab->kallsyms_entries, g_array_unref);
	if (symtab->kallsyms_names)
		g_string_free(symtab->kallsyms_names, true);
	g_free(symtab->by_address.heads);
	g_free(symtab->by_name.heads);
	g_free(symtab);
}

bool target__imports(struct target *target, const char *glob)
{
	struct symbol_table table = { 0 };

	if (target->file)
		error__free(open_table(target->file, SHT_DYNSYM, &table));
	for (uint32_t i = 1; i < table.count; i++) {
		Elf64_Sym entry;

		memcpy(&entry, table.entries + i * sizeof(entry), sizeof(entry));
		if (entry.st_shndx == SHN_UNDEF && entry.st_name < table.strings_size &&
		    glob__match(glob, table.strings + entry.st_name))
			return true;
	}
	return false;
}

bool target__linker_can_fold(const struct target *target)
{
	const struct section *comment =
		target->file ? elf_file__section(target->file, ".comment") : NULL;

	if (comment && comment->data &&
	    (memmem(comment->data, comment->size, "LLD ", strlen("LLD ")) ||
	     memmem(comment->data, comment->size, "mold ", strlen("mold "))))
		return true;
	return target->file && elf_file__section(target->file, ".note.gnu.gold-version");
}
