/* vmlinux has each table between two linker symbols, and a module has it in a section. */
#include "util/target/kernel/tables.h"

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/target/file/relocation.h"
#include "util/target/image.h"
#include "util/target/symtab.h"

struct table_format {
	const char *start, *stop; /* symbols in vmlinux */
	const char *section; /* in a module */
	/* An entry opens with a 32-bit distance, or is just an address if these are 0. */
	uint8_t entry_sizes[2];
};

static const struct table_format formats[] = {
	[TABLE_FTRACE] = { "__start_mcount_loc", "__stop_mcount_loc", "__mcount_loc", { 0 } },
	[TABLE_BLACKLIST] = { "__start_kprobe_blacklist",
			      "__stop_kprobe_blacklist",
			      "_kprobe_blacklist",
			      { 0 } },
	[TABLE_JUMP_LABELS] = { "__start___jump_table",
				"__stop___jump_table",
				"__jump_table",
				{ 16 } },
	[TABLE_STATIC_CALLS] = { "__start_static_call_sites",
				 "__stop_static_call_sites",
				 ".static_call_sites",
				 { 8 } },
	[TABLE_BUGS] = { "__start___bug_table", "__stop___bug_table", "__bug_table", { 12, 16 } },
	[TABLE_EXCEPTIONS] = { "__start___ex_table", "__stop___ex_table", "__ex_table", { 12 } },
};

static bool is_bound(const char *name)
{
	return name[0] == '_' && (g_str_has_prefix(name, "__start_") ||
				  g_str_has_prefix(name, "__stop_") || strstr(name, "text"));
}

GHashTable *linker_symbols__read(struct target *target)
{
	const struct symtab *symtab = target__code_symtab(target);
	const struct symbol_table *full = &symtab->tables[1];
	GHashTable *symbols = g_hash_table_new(g_str_hash, g_str_equal);

	for (uint32_t number = full->first + full->local_count; number < symtab->count; number++) {
		const char *name;
		Elf64_Sym entry;

		if (symtab__raw_entry(symtab, number).st_info !=
			    ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE) ||
		    !symtab__entry(symtab, number, &entry))
			continue;
		name = symtab__name(symtab, number);
		if (is_bound(name))
			g_hash_table_insert(symbols, (char *)name,
					    GSIZE_TO_POINTER(entry.st_value));
	}
	return symbols;
}

struct address_range linker_symbols__range(GHashTable *symbols, const char *start, const char *end)
{
	struct address_range span = { GPOINTER_TO_SIZE(g_hash_table_lookup(symbols, start)),
				      GPOINTER_TO_SIZE(g_hash_table_lookup(symbols, end)) };

	return span.start && span.start <= span.end ? span : (struct address_range){ 0 };
}

struct table_bytes {
	const uint8_t *bytes;
	uint64_t address;
	size_t size;
};

/* A relocatable vmlinux leaves its pointers 0 until it boots. */
static void fill_in_pointers(const struct elf_file *file, const struct table_bytes *table,
			     uint64_t *pointers)
{
	const struct section *section = elf_file__section(file, ".rela.dyn");
	struct relocations all = { .entries = section ? section->data : NULL };

	for (size_t i = 0; section && i < section->size / sizeof(Elf64_Rela); i++) {
		Elf64_Rela entry = relocations__entry(&all, i);
		uint64_t index = (entry.r_offset - table->address) / 8;

		if (index < table->size / 8)
			pointers[index] = entry.r_addend;
	}
}

static void read_pointers(const struct target *target, const struct table_bytes *table,
			  uint64_t shift, GArray *addresses)
{
	size_t first = addresses->len, count = table->size / 8;
	uint64_t *pointers;

	if (!count)
		return;
	g_array_append_vals(addresses, table->bytes, count);
	pointers = &g_array_index(addresses, uint64_t, first);
	if (!pointers[count - 1])
		fill_in_pointers(target->file, table, pointers);
	for (size_t i = 0; shift && i < count; i++)
		pointers[i] += shift;
}

static uint64_t destination(const struct table_bytes *table, size_t offset)
{
	return table->address + offset + (int32_t)bytes__number(table->bytes + offset, 4);
}

static bool fits(struct target *target, const struct table_bytes *table, size_t entry_size)
{
	if (!entry_size || table->size % entry_size)
		return false;
	for (size_t at = 0; at < MIN(table->size, 8 * entry_size); at += entry_size)
		if (!target__is_code(target, destination(table, at)))
			return false;
	return true;
}

/* The size of an entry depends on the kernel's version and configuration. */
static void read_distances(struct target *target, const struct table_bytes *table,
			   const struct table_format *format, GArray *addresses)
{
	const size_t sizes[] = { format->entry_sizes[0], format->entry_sizes[1], 8 };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		size_t next = addresses->len;

		if (!fits(target, table, sizes[i]))
			continue;
		g_array_set_size(addresses, next + table->size / sizes[i]);
		for (size_t at = 0; at < table->size; at += sizes[i])
			g_array_index(addresses, uint64_t, next++) = destination(table, at);
		return;
	}
}

static bool read_table(struct target *target, struct address_range span, enum kernel_table kind,
		       GArray *addresses)
{
	const uint64_t lead = target->identity.arch->kernel.ftrace_site_lead;
	struct table_bytes table = { .address = span.start };

	table.bytes = target__bytes(target, span.start, &table.size);
	if (!table.bytes || span.end - span.start > table.size)
		return false;
	table.size = span.end - span.start;
	if (formats[kind].entry_sizes[0])
		read_distances(target, &table, &formats[kind], addresses);
	else
		read_pointers(target, &table, kind == TABLE_FTRACE ? lead : 0, addresses);
	return true;
}

static bool read_sections(struct target *target, const char *name, enum kernel_table kind,
			  GArray *addresses)
{
	bool found = false;

	array_for_each (const struct section, section, target->file->sections) {
		struct address_range span = { section->header.sh_addr,
					      section->header.sh_addr + section->size };

		if (strcmp(section->name, name) || !section->data)
			continue;
		elf_file__relocate(target->file, section);
		found |= read_table(target, span, kind, addresses);
	}
	return found;
}

bool kernel_table__read(struct target *target, GHashTable *symbols, enum kernel_table table,
			GArray *addresses)
{
	const struct table_format *format = &formats[table];
	const char *ftrace_section = target->identity.arch->kernel.ftrace_section;

	if (!target->file)
		return false;
	if (target->identity.kind == TARGET_KERNEL)
		return read_table(target,
				  linker_symbols__range(symbols, format->start, format->stop),
				  table, addresses);
	if (table == TABLE_FTRACE && ftrace_section &&
	    read_sections(target, ftrace_section, table, addresses))
		return true;
	return read_sections(target, format->section, table, addresses);
}
