/*
 * What the dynamic loader does for a binary: the libraries it loads and the pointers it fills in.
 */
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/base/glob.h"
#include "util/target/image.h"
#include "util/target/internal.h"
#include "util/target/symbols.h"

struct dynamic_relocation {
	Elf64_Rela entry;
	Elf64_Sym symbol;
	const char *name;
};

/* Reads the relocation number @index of @table, which may be NULL. False past the last. */
static bool read_relocation(const struct elf_file *file, const struct section *table, size_t index,
			    struct dynamic_relocation *ret)
{
	const struct section *symbols;
	size_t symbol_at;

	if (!table || !table->data || index >= table->size / sizeof(ret->entry))
		return false;
	*ret = (struct dynamic_relocation){ .name = "" };
	memcpy(&ret->entry, table->data + index * sizeof(ret->entry), sizeof(ret->entry));
	symbol_at = ELF64_R_SYM(ret->entry.r_info) * sizeof(ret->symbol);
	symbols = symbol_at ? elf_file__section_number(file, table->header.sh_link) : NULL;
	if (symbols && symbols->data && symbol_at + sizeof(ret->symbol) <= symbols->size) {
		memcpy(&ret->symbol, symbols->data + symbol_at, sizeof(ret->symbol));
		ret->name = section__string(elf_file__section_number(file, symbols->header.sh_link),
					    ret->symbol.st_name);
	}
	return true;
}

static void add_slots(struct target *target, const char *table_name)
{
	const struct section *table = elf_file__section(target->file, table_name);
	const struct section *got = elf_file__section(target->file, ".got");
	const struct section *plt_got = elf_file__section(target->file, ".got.plt");
	struct dynamic_relocation relocation;

	for (size_t i = 0; read_relocation(target->file, table, i, &relocation); i++) {
		const struct got_slot slot = {
			relocation.entry.r_offset, *relocation.name ? relocation.name : NULL,
			(uint64_t)relocation.entry.r_addend,
			ELF64_R_TYPE(relocation.entry.r_info) == target->identity.arch->irelative,
			ELF64_ST_TYPE(relocation.symbol.st_info) == STT_TLS
		};

		if ((got && slot.address - got->header.sh_addr < got->header.sh_size) ||
		    (plt_got && slot.address - plt_got->header.sh_addr < plt_got->header.sh_size))
			g_array_append_val(target->slots, slot);
	}
}

static int got_slot__compare(const void *left, const void *right)
{
	return COMPARE(((const struct got_slot *)left)->address,
		       ((const struct got_slot *)right)->address);
}

const GArray *target__got_slots(struct target *target)
{
	if (target->slots)
		return target->slots;
	target->slots = arena__array(target->arena, struct got_slot);
	if (target->file) {
		add_slots(target, ".rela.dyn");
		add_slots(target, ".rela.plt");
	}
	g_array_sort(target->slots, got_slot__compare);
	return target->slots;
}

const struct got_slot *target__got_slot(struct target *target, uint64_t address)
{
	const GArray *slots = target__got_slots(target);

	return slots->len ? bsearch(&(struct got_slot){ address }, slots->data, slots->len,
				    sizeof(struct got_slot), got_slot__compare)
			  : NULL;
}

uint64_t target__got_base(struct target *target)
{
	const struct section *got = target->identity.arch->counts_from_got
					    ? elf_file__section(target->file, ".got.plt")
						      ?: elf_file__section(target->file, ".got")
					    : NULL;

	return got ? got->header.sh_addr : 0;
}

bool target__address_slot(struct target *target, const char *name, uint64_t *ret)
{
	array_for_each (const struct got_slot, slot, target__got_slots(target)) {
		if (!slot->is_tls && !g_strcmp0(slot->name, name)) {
			*ret = slot->address;
			return true;
		}
	}
	return false;
}

static bool find_tls_slot_in(struct target *target, const char *table_name, const char *name,
			     struct tls_access *ret)
{
	const struct tls_traits *traits = &target->identity.arch->tls;
	const struct section *table = elf_file__section(target->file, table_name);
	struct dynamic_relocation relocation;

	for (size_t i = 0; read_relocation(target->file, table, i, &relocation); i++) {
		const uint64_t type = ELF64_R_TYPE(relocation.entry.r_info);

		*ret = (struct tls_access){ type == traits->module_relocation	? TLS_DYNAMIC
					    : type == traits->offset_relocation ? TLS_INITIAL_EXEC
					    : type == traits->descriptor_relocation ? TLS_DESCRIPTOR
										    : TLS_UNKNOWN,
					    type == traits->module_relocation && *name,
					    relocation.entry.r_offset,
					    (int64_t)(0 - (uint64_t)relocation.entry.r_addend),
					    relocation.symbol.st_size };
		if (type && ret->model && !strcmp(relocation.name, name))
			return true;
	}
	*ret = (struct tls_access){ TLS_UNKNOWN };
	return false;
}

/* Finds the GOT entry for the symbol @name, or for the binary's own block if that is "". */
static bool find_tls_slot(struct target *target, const char *name, struct tls_access *ret)
{
	return find_tls_slot_in(target, ".rela.dyn", name, ret) ||
	       find_tls_slot_in(target, ".rela.plt", name, ret);
}

/* A program's own block lies as near to the thread pointer as its alignment lets it. */
static int64_t first_block_offset(const struct tls_traits *traits, const GElf_Phdr *segment)
{
	const uint64_t mask = MAX(segment->p_align, 1) - 1;

	if (traits->header_size)
		return (int64_t)(traits->header_size +
				 ((segment->p_vaddr - traits->header_size) & mask));
	return (int64_t) - (segment->p_memsz + (-(segment->p_vaddr + segment->p_memsz) & mask));
}

struct tls_access target__tls_access(struct target *target, uint64_t offset)
{
	const struct elf_file *file = target->file;
	struct tls_access access = { TLS_UNKNOWN };
	GElf_Phdr segment;

	if (file && !find_tls_slot(target, "", &access) &&
	    (target__has_fixed_addresses(target) ||
	     (elf_file__section(file, ".interp") && !target__soname(target)))) {
		for (int i = 0; i < file->header.e_phnum && gelf_getphdr(file->elf, i, &segment);
		     i++)
			if (segment.p_type == PT_TLS)
				access = (struct tls_access){ TLS_LOCAL_EXEC,
							      .offset = first_block_offset(
								      &target->identity.arch->tls,
								      &segment) };
	}
	access.offset = (int64_t)((uint64_t)access.offset + offset);
	return access;
}

/* Finds the one thread-local symbol @name that the table of that @type defines. */
static bool find_tls_symbol(const struct elf_file *file, uint32_t type, const char *name,
			    Elf64_Sym *ret)
{
	const struct section *table = elf_file__section_of_type(file, type);
	const struct section *names =
		table && table->data ? elf_file__section_number(file, table->header.sh_link) : NULL;
	unsigned int count = 0;
	Elf64_Sym entry;

	for (size_t at = 0; names && at + sizeof(entry) <= table->size; at += sizeof(entry)) {
		memcpy(&entry, table->data + at, sizeof(entry));
		if (ELF64_ST_TYPE(entry.st_info) == STT_TLS && entry.st_shndx != SHN_UNDEF &&
		    !strcmp(section__string(names, entry.st_name), name) && !count++)
			*ret = entry;
	}
	return count == 1;
}

bool target__tls_symbol(struct target *target, const char *name, struct tls_access *ret)
{
	Elf64_Sym symbol;

	if (!target->file)
		return false;
	if (find_tls_slot(target, name, ret))
		return true;
	if (!find_tls_symbol(target->file, SHT_DYNSYM, name, &symbol) &&
	    !find_tls_symbol(target->file, SHT_SYMTAB, name, &symbol))
		return false;
	*ret = target__tls_access(target, symbol.st_value);
	ret->size = symbol.st_size;
	return true;
}

bool target__pointer_at(struct target *target, uint64_t address, uint64_t *ret)
{
	const struct section *table =
		target->file ? elf_file__section(target->file, ".rela.dyn") : NULL;
	struct dynamic_relocation relocation;
	size_t size;
	const uint8_t *bytes = target__bytes(target, address, &size);

	for (size_t i = 0; read_relocation(target->file, table, i, &relocation); i++) {
		if (relocation.entry.r_offset == address) {
			*ret = relocation.symbol.st_value + (uint64_t)relocation.entry.r_addend;
			return true;
		}
	}
	if (!target__has_fixed_addresses(target) || size < target->identity.arch->word_size)
		return false;
	*ret = bytes__number(bytes, target->identity.arch->word_size);
	return true;
}

bool target__has_fixed_addresses(const struct target *target)
{
	return target->file && target->file->header.e_type == ET_EXEC;
}

struct export
{
	struct symbol symbol;
	const struct export *next_by_name, *next_by_address;
};

/* Each leads to the first struct export of its kind. */
struct exports {
	GHashTable *by_name, *by_address;
};

/* Only .dynsym counts, which spares the search for a debug file. */
static struct exports *index_exports(struct target *target)
{
	const struct section *table = elf_file__section_of_type(target->file, SHT_DYNSYM);
	const struct section *names =
		table ? elf_file__section_number(target->file, table->header.sh_link) : NULL;
	struct exports *exports =
		arena__struct(target->arena, exports,
			      arena__own(target->arena, g_hash_table_unref,
					 g_hash_table_new(g_str_hash, g_str_equal)),
			      arena__table(target->arena));

	for (size_t i = names ? table->size / sizeof(Elf64_Sym) : 0; i--;) {
		struct export *export;
		Elf64_Sym entry;

		memcpy(&entry, table->data + i * sizeof(entry), sizeof(entry));
		if (entry.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(entry.st_info) == STT_OBJECT)
			continue;
		export = arena__make(target->arena, struct export, 1);
		export->symbol = (struct symbol){
			.name = section__string(names, entry.st_name),
			.version = "",
			.address = entry.st_value,
			.kind = ELF64_ST_TYPE(entry.st_info) == STT_GNU_IFUNC ? SYMBOL_IFUNC
									      : SYMBOL_FUNCTION,
			.is_global = true,
		};
		export->next_by_name = g_hash_table_lookup(exports->by_name, export->symbol.name);
		export->next_by_address =
			g_hash_table_lookup(exports->by_address, GSIZE_TO_POINTER(entry.st_value));
		g_hash_table_insert(exports->by_name, (char *)export->symbol.name, export);
		g_hash_table_insert(exports->by_address, GSIZE_TO_POINTER(entry.st_value), export);
	}
	return exports;
}

void target__list_exported(struct target *target, const char *name, uint64_t address,
			   GArray *symbols)
{
	const struct export *export;

	target->exports = target->exports ?: index_exports(target);
	export = name ? g_hash_table_lookup(target->exports->by_name, name)
		      : g_hash_table_lookup(target->exports->by_address, GSIZE_TO_POINTER(address));
	for (; export; export = name ? export->next_by_name : export->next_by_address)
		g_array_append_vals(symbols, &export->symbol, 1);
}

/* Appends the texts of the dynamic entries with @tag. */
static void list_dynamic(const struct elf_file *file, int64_t tag, GPtrArray *texts)
{
	const struct section *table = elf_file__section_of_type(file, SHT_DYNAMIC);
	const struct section *strings =
		table ? elf_file__section_number(file, table->header.sh_link) : NULL;
	Elf64_Dyn entry;

	for (size_t at = 0; strings && at + sizeof(entry) <= table->size; at += sizeof(entry)) {
		memcpy(&entry, table->data + at, sizeof(entry));
		if (entry.d_tag == tag)
			g_ptr_array_add(texts, (void *)section__string(strings, entry.d_un.d_val));
	}
}

static struct target *find_library(struct target *user, const char *run_path, const char *name)
{
	g_auto(GStrv) folders = g_strsplit(run_path, ":", 0);
	struct target *library = NULL;

	for (char **folder = folders; *folder && !library; folder++) {
		g_autofree char *path = g_build_filename(*folder, name, NULL);

		library = target__open_beside(user, path);
	}
	return library ?: target__open_beside(user, name);
}

const char *target__soname(struct target *target)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();

	list_dynamic(target->file, DT_SONAME, texts);
	return texts->len ? texts->pdata[0] : NULL;
}

bool target__needs(struct target *target, const char *glob)
{
	g_autoptr(GPtrArray) texts = g_ptr_array_new();

	list_dynamic(target->file, DT_NEEDED, texts);
	ptr_array_for_each (const char, name, texts)
		if (glob__match(glob, name))
			return true;
	return false;
}

bool target__list_needed(struct target *target, GPtrArray *libraries)
{
	g_autofree char *origin = g_path_get_dirname(target->identity.name);
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	g_autoptr(GString) run_path = NULL;
	const char *inherited = target->options->is_live ? g_getenv("LD_LIBRARY_PATH") : NULL;
	bool has_all = true;

	list_dynamic(target->file, DT_RUNPATH, texts);
	/* A command inherits LD_LIBRARY_PATH, which comes after RPATH and before RUNPATH. */
	if (!texts->len)
		list_dynamic(target->file, DT_RPATH, texts);
	else if (inherited)
		g_ptr_array_insert(texts, 0, (void *)g_steal_pointer(&inherited));
	if (inherited)
		g_ptr_array_add(texts, (void *)inherited);
	run_path = g_string_new(NULL);
	ptr_array_for_each (const char, folders, texts)
		g_string_append_printf(run_path, "%s%s", run_path->len ? ":" : "", folders);
	g_string_replace(run_path, "${ORIGIN}", "$ORIGIN", 0);
	g_string_replace(run_path, "$ORIGIN", origin, 0);
	g_ptr_array_set_size(texts, 0);
	list_dynamic(target->file, DT_NEEDED, texts);
	ptr_array_for_each (const char, name, texts) {
		struct target *library = find_library(target, run_path->str, name);

		if (library && !g_ptr_array_find(libraries, library, NULL))
			g_ptr_array_add(libraries, library);
		/* Another CPU's loader is seldom at hand, and it calls nothing of a program's. */
		has_all &= library || g_str_has_prefix(name, "ld-");
	}
	return has_all;
}
