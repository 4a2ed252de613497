/*
 * A target's symbols, read in place from its ELF tables or from one made of /proc/kallsyms. Sorting
 * a kernel's symbols would take longer than a whole lookup. So the first few searches read the
 * table, and then one pass drops it into buckets: of neighbours by address, or of names by hash.
 */
#include "util/target/symtab.h"

#include <gelf.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Fedora */
#endif
#include <string.h>

#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/base/glob.h"
#include "util/target/image.h"
#include "util/target/procfs/kallsyms.h"
#include "util/target/procfs/seq_file.h"
#include "util/target/symbols.h"

#define SEARCHES_BEFORE_INDEX 4
/* Room for each symbol whose address is hidden, and the size of the last one of all. */
#define ASSUMED_SIZE 0x10000

/* The linker's symbols for the bounds of the kernel's kinds of text are no functions. */
static unsigned int type_of(const struct kallsyms_line *line)
{
	const char *name = line->name;
	const char type = line->type | 0x20; /* in lower case */

	if (type != 't' && type != 'w')
		return STT_OBJECT;
	if (name[0] == '_' && strstr(name, "text") &&
	    (g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end") ||
	     g_strv_contains((const char *[]){ "_text", "_stext", "_etext", "_sinittext",
					       "_einittext", NULL },
			     name)))
		return STT_NOTYPE;
	return STT_FUNC;
}

static bool precedes_end_of_code(const struct kallsyms_line *line, G_GNUC_UNUSED void *context)
{
	return line->type != 'T' || strcmp(line->name, "_etext") != 0;
}

static bool add_symbol(const struct kallsyms_line *line, void *context)
{
	struct symtab *symtab = context;
	const struct target_identity *identity = &symtab->target->identity;
	const char *module = identity->kind == TARGET_MODULE ? identity->name : NULL;
	Elf64_Sym entry = { .st_value = line->address };

	if (line->module != module && g_strcmp0(line->module, module))
		return symtab->kallsyms_entries->len == 0;
	if (line->type == 'a' || line->type == 'A' || line->type == 'U')
		return true;
	/* Half of the code's symbols are padding, which matters only as the end of a function. */
	if (symtab__is_real_name(line->name)) {
		entry.st_name = symtab->kallsyms_names->len;
		entry.st_info = ELF64_ST_INFO(g_ascii_isupper(line->type) ? STB_GLOBAL : STB_LOCAL,
					      type_of(line));
		g_string_append_len(symtab->kallsyms_names, line->name,
				    (gssize)line->name_length + 1);
	}
	g_array_append_val(symtab->kallsyms_entries, entry);
	if (symtab->target->options->is_live && !module && line->address &&
	    !precedes_end_of_code(line, NULL))
		symtab->unread_from = line->address;
	return !symtab->unread_from;
}

static int by_address(const void *a, const void *b)
{
	return COMPARE(((const Elf64_Sym *)a)->st_value, ((const Elf64_Sym *)b)->st_value);
}

static void set_sizes(GArray *entries)
{
	Elf64_Sym *all = (Elf64_Sym *)(void *)entries->data;
	uint64_t size = ASSUMED_SIZE;

	for (size_t i = entries->len; i--;) {
		if (i + 1 < entries->len && all[i + 1].st_value != all[i].st_value)
			size = all[i + 1].st_value - all[i].st_value;
		/* A module's sections lie apart, with other modules between them. */
		all[i].st_size = size < 16 * ASSUMED_SIZE ? size : ASSUMED_SIZE;
	}
}

static void read_table(struct symtab *symtab)
{
	GArray *entries = symtab->kallsyms_entries;
	uint64_t made_up = 0;

	symtab->unread_from = 0;
	kallsyms__visit(symtab->kallsyms, add_symbol, symtab);
	if (!symtab->unread_from)
		g_clear_pointer(&symtab->kallsyms, seq_file__free);
	symtab->addresses_are_made_up =
		entries->len && !g_array_index(entries, Elf64_Sym, entries->len - 1).st_value;
	if (symtab->addresses_are_made_up)
		array_for_each (Elf64_Sym, entry, entries)
			entry->st_value = made_up += ASSUMED_SIZE;
	if (symtab->target->identity.kind == TARGET_MODULE)
		g_array_sort(entries, by_address);
	set_sizes(entries);
	symtab->tables[1] = (struct symbol_table){
		.entries = (const uint8_t *)entries->data,
		.count = entries->len,
		.strings = symtab->kallsyms_names->str,
		.strings_size = symtab->kallsyms_names->len,
	};
}

/* Reads as far as target__code_symtab() needs. */
static struct error *symtab__read_kallsyms(struct symtab *symtab)
{
	symtab->kallsyms_entries = arena__array(symtab->target->arena, Elf64_Sym);
	symtab->kallsyms_names = g_string_new_len("", 1);
	TRY(kallsyms__open(&symtab->kallsyms));
	read_table(symtab);
	return NULL;
}

static void symtab__read_rest(struct symtab *symtab)
{
	GString *names = symtab->kallsyms_names;

	if (!symtab->kallsyms) {
		symtab->unread_from = 0;
		error__free(kallsyms__open(&symtab->kallsyms));
		if (!symtab->kallsyms)
			return;
		kallsyms__visit(symtab->kallsyms, precedes_end_of_code, NULL);
	}
	/* The names that were given out must stay where they are. */
	symtab->kallsyms_names = g_string_new_len(names->str, (gssize)names->len);
	arena__adopt(symtab->target->arena, g_string_free(names, false));
	read_table(symtab);
	symtab->count = symtab->tables[1].count;
	g_clear_pointer(&symtab->by_address.heads, g_free);
	g_clear_pointer(&symtab->by_name.heads, g_free);
	symtab->address_shift = symtab->address_searches = symtab->name_searches = 0;
}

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

static void symtab__exit(struct symtab *symtab)
{
	error__free(symtab->failure);
	elf_file__free(symtab->mini_debug_file);
	seq_file__free(symtab->kallsyms);
	if (symtab->kallsyms_names)
		g_string_free(symtab->kallsyms_names, true);
	g_free(symtab->by_address.heads);
	g_free(symtab->by_name.heads);
}

struct symtab *target__code_symtab(struct target *target)
{
	struct symtab *symtab = target->symtab;

	if (symtab)
		return symtab;
	symtab = target->symtab = arena__own(target->arena, symtab__exit,
					     arena__struct(target->arena, symtab, target));
	symtab->version_names = arena__ptr_array(target->arena);
	symtab->sizes = arena__table(target->arena);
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

struct error *target__open_module_symbols(struct target *kernel, struct seq_file **ret)
{
	*ret = kernel->symtab ? g_steal_pointer(&kernel->symtab->kallsyms) : NULL;
	return *ret ? NULL : kallsyms__open(ret);
}

struct symtab *target__symtab(struct target *target)
{
	target__read_all_symbols(target);
	return target->symtab;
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

#define VERSION_HIDDEN 0x8000

bool symtab__is_real_name(const char *name)
{
	switch (name[0]) {
	case '\0':
		return false;
	case '$':
		return !((name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.'));
	case '.':
		return name[1] != 'L';
	case '_':
		return name[1] != '_' ||
		       (name[2] == 'p' ? strncmp(name, "__pfx_", 6) : strncmp(name, "__cfi_", 6));
	default:
		return true;
	}
}

static enum symbol_kind kind_of(const struct symbol_table *table, const Elf64_Sym *entry)
{
	unsigned int type = ELF64_ST_TYPE(entry->st_info);

	if (type == STT_GNU_IFUNC)
		return SYMBOL_IFUNC;
	if (type == STT_NOTYPE && table->file) {
		const Elf64_Shdr *section =
			&elf_file__section_number(table->file, entry->st_shndx)->header;
		bool is_inside = entry->st_value - section->sh_addr < section->sh_size;

		return section->sh_flags & SHF_EXECINSTR && is_inside ? SYMBOL_FUNCTION
								      : SYMBOL_DATA;
	}
	return type == STT_FUNC ? SYMBOL_FUNCTION : SYMBOL_DATA;
}

static const char *version_of(const struct symtab *symtab, uint32_t number)
{
	const struct section *versions = symtab__table_of(symtab, number)->versions;
	unsigned int version, index;
	const char *name;

	if (!versions || number >= versions->size / 2)
		return "";
	version = bytes__number(versions->data + 2 * (size_t)number, 2);
	index = version & ~VERSION_HIDDEN;
	name = index < symtab->version_names->len ? symtab->version_names->pdata[index] : NULL;
	return name ? name + !!(version & VERSION_HIDDEN) : "";
}

static guint hash_symbol(const void *symbol)
{
	return ((const struct symbol *)symbol)->address;
}

static gboolean same_symbol(const void *first, const void *second)
{
	const struct symbol *a = first, *b = second;

	return a->address == b->address && !strcmp(a->name, b->name);
}

static bool symtab__symbol(struct symtab *symtab, uint32_t number, struct symbol *ret);

static bool is_exported(struct symtab *symtab, const struct symbol *symbol)
{
	if (!symtab->exported) {
		uint32_t count = symtab->tables[0].count;
		struct symbol *all = arena__make(symtab->target->arena, struct symbol, count);

		symtab->exported = arena__own(symtab->target->arena, g_hash_table_unref,
					      g_hash_table_new(hash_symbol, same_symbol));
		for (uint32_t number = 0; number < count; number++)
			if (symtab__symbol(symtab, number, &all[number]))
				g_hash_table_add(symtab->exported, &all[number]);
	}
	return g_hash_table_contains(symtab->exported, symbol);
}

/* Fills in @ret but for a missing size. False if the symbol is not one that callers see. */
static bool symtab__symbol(struct symtab *symtab, uint32_t number, struct symbol *ret)
{
	uint32_t exported_count = symtab->tables[0].count;
	const char *name, *version;
	Elf64_Sym entry;

	if (!symtab__entry(symtab, number, &entry))
		return false;
	name = symtab__name(symtab, number);
	if (!symtab__is_real_name(name))
		return false;
	/* Go's names can hold an @ too, but there a version is never all that follows it. */
	version = strchr(name, '@');
	if (version && strchr(version, '/'))
		version = NULL;
	*ret = (struct symbol){
		.name = version ? arena__adopt(symtab->target->arena,
					       g_strndup(name, version - name))
				: name,
		.version = version ?: version_of(symtab, number),
		.address = entry.st_value,
		.size = entry.st_size,
		.kind = kind_of(symtab__table_of(symtab, number), &entry),
		.is_global = ELF64_ST_BIND(entry.st_info) != STB_LOCAL,
	};
	return number < exported_count || !exported_count || !is_exported(symtab, ret);
}

#define SYMBOLS_PER_BUCKET 2

static void range__include(struct address_range *range, uint64_t start, uint64_t size)
{
	/* The kernel's per-CPU data lies at 0, far from all else. */
	if (start) {
		range->start = MIN(range->start, start);
		range->end = MAX(range->end, start + size);
	}
}

static struct address_range extent_of(const struct symtab *symtab)
{
	const struct elf_file *file = symtab->target->file;
	struct address_range range = { UINT64_MAX, 0 };

	if (file) {
		array_for_each (const struct section, section, file->sections)
			if (section__is_loaded(section))
				range__include(&range, section->header.sh_addr,
					       section->header.sh_size);
	} else if (symtab->count) {
		array_for_each (const Elf64_Sym, entry, symtab->kallsyms_entries)
			range__include(&range, entry->st_value, 0);
	}
	return range;
}

static size_t bucket_of(const struct symtab *symtab, uint64_t address)
{
	if (address < symtab->lowest_address)
		return 0;
	return MIN((address - symtab->lowest_address) >> symtab->address_shift,
		   symtab->by_address.bucket_count - 1);
}

static inline void chains__fill(struct chains *chains, const struct symtab *symtab,
				size_t (*choose)(const struct symtab *, uint32_t,
						 const Elf64_Sym *))
{
	chains->heads = g_new0(uint32_t, chains->bucket_count + symtab->count);
	chains->next = chains->heads + chains->bucket_count;
	for (uint32_t number = symtab->count; number--;) {
		Elf64_Sym entry;
		size_t bucket;

		if (!symtab__entry(symtab, number, &entry))
			continue;
		bucket = choose(symtab, number, &entry);
		chains->next[number] = chains->heads[bucket];
		chains->heads[bucket] = number + 1;
	}
}

static size_t bucket_of_entry(const struct symtab *symtab, uint32_t number G_GNUC_UNUSED,
			      const Elf64_Sym *entry)
{
	return bucket_of(symtab, entry->st_value);
}

static void symtab__index_addresses(struct symtab *symtab)
{
	struct chains *chains = &symtab->by_address;
	struct address_range extent;

	if (chains->heads)
		return;
	extent = extent_of(symtab);
	chains->bucket_count = symtab->count / SYMBOLS_PER_BUCKET + 2;
	symtab->lowest_address = extent.start;
	while ((extent.end - extent.start) >> symtab->address_shift >= chains->bucket_count)
		symtab->address_shift++;
	chains__fill(chains, symtab, bucket_of_entry);
}

/* The addresses that a symbol at @address can span. Empty if it is in no section. */
static struct address_range section_around(const struct symtab *symtab, uint64_t address)
{
	const struct elf_file *file = symtab->target->file;
	const struct section *section = file ? elf_file__section_at(file, address) : NULL;

	if (!file)
		return (struct address_range){ 0, UINT64_MAX };
	if (!section)
		return (struct address_range){ address, address };
	return (struct address_range){ section->header.sh_addr,
				       section->header.sh_addr + section->header.sh_size };
}

static uint64_t room_after(struct symtab *symtab, uint64_t address)
{
	const struct chains *chains = &symtab->by_address;
	uint64_t end = section_around(symtab, address).end;

	symtab__index_addresses(symtab);
	for (size_t i = bucket_of(symtab, address); i <= bucket_of(symtab, end); i++) {
		for (uint32_t link = chains->heads[i]; link; link = chains->next[link - 1]) {
			Elf64_Sym entry;

			symtab__entry(symtab, link - 1, &entry);
			if (entry.st_value > address && entry.st_value < end &&
			    symtab__is_real_name(symtab__name(symtab, link - 1)))
				end = entry.st_value;
		}
	}
	return end - address;
}

/* Sizes are remembered, since a kernel has thousands of unsized symbols at one address. */
static void symtab__complete_size(struct symtab *symtab, struct symbol *symbol)
{
	void *address = GSIZE_TO_POINTER(symbol->address), *size;

	if (symbol->size || !symtab->target->file)
		return;
	if (!g_hash_table_lookup_extended(symtab->sizes, address, NULL, &size)) {
		size = GSIZE_TO_POINTER(room_after(symtab, symbol->address));
		g_hash_table_insert(symtab->sizes, address, size);
	}
	symbol->size = GPOINTER_TO_SIZE(size);
}

static bool is_outdated(const struct symbol *symbol)
{
	return symbol->version[0] && symbol->version[1] != '@';
}

bool symbol__is_better_known(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->kind == SYMBOL_DATA, b->kind == SYMBOL_DATA);

	order = order ?: COMPARE(is_outdated(a), is_outdated(b));
	order = order ?: COMPARE(b->is_global, a->is_global);
	order = order ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	order = order ?: COMPARE(strlen(a->name), strlen(b->name));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

/* The best name may span only the start of what its aliases do, so the size is the greatest. */
static void merge_alias(struct symbol *best, const struct symbol *alias, uint64_t address)
{
	const bool covers = address - alias->address < alias->size;
	const bool best_covers = address - best->address < best->size;
	const bool is_alike = (alias->kind == SYMBOL_DATA) == (best->kind == SYMBOL_DATA);
	const uint64_t size = MAX(alias->size, best->size);

	if (covers != best_covers ? covers : symbol__is_better_known(alias, best))
		*best = *alias;
	if (is_alike)
		best->size = size;
}

/* The nearest symbols at or before an address; a name of NULL means none. */
struct nearest {
	struct symbol sized, unsized;
};

static void consider(struct symtab *symtab, uint32_t number, struct address_range range,
		     struct nearest *nearest)
{
	struct symbol symbol, *best;
	Elf64_Sym entry;

	if (!symtab__entry(symtab, number, &entry))
		return;
	best = entry.st_size ? &nearest->sized : &nearest->unsized;
	if (entry.st_value < MAX(range.start, best->address) || entry.st_value > range.end ||
	    !symtab__symbol(symtab, number, &symbol))
		return;
	if (best->name && symbol.address == best->address)
		merge_alias(best, &symbol, range.end);
	else
		*best = symbol;
}

/* A module's table has offsets in sections, not addresses. */
static bool symtab__has_offsets(const struct symtab *symtab)
{
	return symtab->target->file && symtab->target->file->header.e_type == ET_REL;
}

/* Tables mostly rise by address, so from the end few symbols are nearer than all before them. */
static void consider_all(struct symtab *symtab, struct address_range range, struct nearest *nearest)
{
	for (uint32_t number = symtab->count; number--;) {
		const uint64_t lowest = MAX(range.start, nearest->sized.address);

		if (symtab__raw_entry(symtab, number).st_value - lowest <= range.end - lowest)
			consider(symtab, number, range, nearest);
	}
}

static void consider_neighbours(struct symtab *symtab, struct address_range range,
				struct nearest *nearest)
{
	const struct chains *chains = &symtab->by_address;
	const bool has_offsets = symtab__has_offsets(symtab);

	symtab__index_addresses(symtab);
	for (size_t i = bucket_of(symtab, range.end) + 1;
	     !nearest->sized.name && i-- > bucket_of(symtab, range.start);)
		for (uint32_t link = chains->heads[i]; link; link = chains->next[link - 1])
			if (has_offsets ||
			    symtab__raw_entry(symtab, link - 1).st_value - range.start <=
				    range.end - range.start)
				consider(symtab, link - 1, range, nearest);
}

static bool find_covering(struct symtab *symtab, uint64_t address, struct symbol *ret)
{
	const struct address_range section = section_around(symtab, address);
	const struct address_range range = { section.start, address };
	struct nearest nearest = { 0 };

	if (section.start == section.end)
		return false;
	if (symtab->by_address.heads || symtab__has_offsets(symtab) ||
	    symtab->address_searches++ >= SEARCHES_BEFORE_INDEX) {
		/* Most addresses are a function's own, which spares reading the neighbours. */
		consider_neighbours(symtab, (struct address_range){ address, address }, &nearest);
		consider_neighbours(symtab, range, &nearest);
	} else {
		consider_all(symtab, range, &nearest);
	}
	/* A label inside a function does not end it. */
	if (nearest.sized.name && address - nearest.sized.address < nearest.sized.size) {
		*ret = nearest.sized;
		return true;
	}
	if (!nearest.unsized.name ||
	    nearest.unsized.address < nearest.sized.address + nearest.sized.size)
		return false;
	*ret = nearest.unsized;
	symtab__complete_size(symtab, ret);
	return address - ret->address < ret->size;
}

/* Each step of making a site asks about the same address. */
bool target__symbol_at(struct target *target, uint64_t address, struct symbol *ret)
{
	struct symtab *symtab = target__code_symtab(target);

	if (symtab->latest_symbol.name && symtab->latest_address == address) {
		*ret = symtab->latest_symbol;
		return true;
	}
	if (symtab->unread_from && address >= symtab->unread_from)
		symtab__read_rest(symtab);
	if (!find_covering(symtab, address, ret))
		return false;
	symtab->latest_address = address;
	symtab->latest_symbol = *ret;
	return true;
}

void target__functions_starting_at(struct target *target, uint64_t address, GArray *symbols)
{
	struct symtab *symtab = target__code_symtab(target);
	const struct chains *chains = &symtab->by_address;
	struct symbol symbol;
	Elf64_Sym entry;

	symtab__index_addresses(symtab);
	for (uint32_t link = chains->heads[bucket_of(symtab, address)]; link;
	     link = chains->next[link - 1])
		if (symtab__entry(symtab, link - 1, &entry) && entry.st_value == address &&
		    entry.st_size && symtab__symbol(symtab, link - 1, &symbol) &&
		    symbol.kind == SYMBOL_FUNCTION)
			g_array_append_val(symbols, symbol);
}

/* A file's local symbols follow its STT_FILE. */
const char *target__symbol_file(struct target *target, const struct symbol *symbol)
{
	struct symtab *symtab = target__code_symtab(target);
	const struct chains *chains = &symtab->by_address;
	uint32_t link;

	if (symbol->is_global || !target->file)
		return NULL;
	symtab__index_addresses(symtab);
	link = chains->heads[bucket_of(symtab, symbol->address)];
	while (link && symtab__name(symtab, link - 1) != symbol->name)
		link = chains->next[link - 1];
	while (link-- > symtab->tables[1].first)
		if (ELF64_ST_TYPE(symtab__raw_entry(symtab, link).st_info) == STT_FILE)
			return *symtab__name(symtab, link) ? symtab__name(symtab, link) : NULL;
	return NULL;
}

struct error *target__match_code_symbols(struct target *target, const struct name_set *names,
					 GArray *matches)
{
	struct symtab *symtab = target__code_symtab(target);
	g_autoptr(GArray) patterns = array__new(uint32_t);

	for (uint32_t number = 0; number < symtab->count; number++) {
		struct symbol_match match;
		struct name name;

		if (!name_set__may_match(names, symtab__name(symtab, number)) ||
		    !symtab__symbol(symtab, number, &match.symbol))
			continue;
		name = (struct name){ .text = match.symbol.name, .version = match.symbol.version };
		if (!name_set__match(names, &name, patterns))
			continue;
		symtab__complete_size(symtab, &match.symbol);
		array_for_each (const uint32_t, pattern, patterns) {
			match.pattern = *pattern;
			g_array_append_val(matches, match);
		}
		g_array_set_size(patterns, 0);
	}
	/* Each will be asked about, so the searches that do without an index would be wasted. */
	if (matches->len > SEARCHES_BEFORE_INDEX)
		symtab__index_addresses(symtab);
	return error__copy(symtab->failure);
}

struct error *target__for_each_symbol(struct target *target,
				      void (*visit)(const struct symbol *, void *), void *context)
{
	struct symtab *symtab = target__symtab(target);

	for (uint32_t number = 0; number < symtab->count; number++) {
		struct symbol symbol;

		if (symtab__symbol(symtab, number, &symbol)) {
			/* A kernel has thousands of sizeless data symbols, all in one bucket. */
			if (symbol.kind != SYMBOL_DATA)
				symtab__complete_size(symtab, &symbol);
			visit(&symbol, context);
		}
	}
	return error__copy(symtab->failure);
}

/* A kernel's names differ at one of their ends, and hashing the rest would take twice as long. */
static size_t bucket_of_name(const struct chains *chains, const char *name)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	const size_t length = strlen(name);
	const uint8_t *bytes = (const uint8_t *)name;
	const uint64_t hash = length < 8 ? g_str_hash(name)
					 : (bytes__number(bytes, 8) + length) * odd ^
						   bytes__number(bytes + length - 8, 8);

	return (hash * odd >> 32) * chains->bucket_count >> 32;
}

static size_t bucket_of_named(const struct symtab *symtab, uint32_t number,
			      const Elf64_Sym *entry G_GNUC_UNUSED)
{
	return bucket_of_name(&symtab->by_name, symtab__name(symtab, number));
}

static void index_names(struct symtab *symtab)
{
	symtab->by_name.bucket_count = symtab->count + 1;
	if (!symtab->by_name.heads)
		chains__fill(&symtab->by_name, symtab, bucket_of_named);
}

/* Only the kernel's sites are told by name. */
void symtab__index(struct symtab *symtab)
{
	symtab__index_addresses(symtab);
	if (symtab->target->identity.kind != TARGET_BINARY)
		index_names(symtab);
}

static inline bool is_called(const struct symtab *symtab, uint32_t number, const char *name)
{
	const char *own = symtab__name(symtab, number);

	return own[0] && !memcmp(own, name, 2) && !strcmp(own, name);
}

/* Returns the link to the symbol called @name that follows @link. 0 is before the first, and none.
 */
static uint32_t next_called(struct symtab *symtab, const char *name, uint32_t link)
{
	const struct chains *chains = &symtab->by_name;

	if (!*name)
		return 0;
	if (!link && symtab->name_searches++ == SEARCHES_BEFORE_INDEX)
		index_names(symtab);
	if (!chains->heads) {
		while (link < symtab->count)
			if (is_called(symtab, link++, name))
				return link;
		return 0;
	}
	link = link ? chains->next[link - 1] : chains->heads[bucket_of_name(chains, name)];
	while (link && !is_called(symtab, link - 1, name))
		link = chains->next[link - 1];
	return link;
}

size_t symtab__find(struct symtab *symtab, const char *name, uint64_t *addresses, size_t room)
{
	size_t found = 0;
	Elf64_Sym entry;

	for (uint32_t link = 0; found < room && (link = next_called(symtab, name, link));)
		if (symtab__entry(symtab, link - 1, &entry))
			addresses[found++] = entry.st_value;
	return found;
}

void target__match_name(struct target *target, const char *name, GArray *matches)
{
	/* It may be a symbol's, which moves as more are read. */
	g_autofree char *wanted = g_strdup(name), *glob = glob__escape(name);
	struct symtab *symtab = target__symtab(target);
	struct symbol_match match = { 0 };

	/* A program's table may have a name with its version, which the index does not know. */
	if (target->identity.kind == TARGET_BINARY) {
		autofree(name_set) names = name_set__new();

		name_set__add(names, glob);
		error__free(target__match_code_symbols(target, names, matches));
		return;
	}
	for (uint32_t link = 0; (link = next_called(symtab, wanted, link));)
		if (symtab__symbol(symtab, link - 1, &match.symbol)) {
			symtab__complete_size(symtab, &match.symbol);
			g_array_append_val(matches, match);
		}
}

size_t target__find_symbols(struct target *target, const char *name, uint64_t *addresses,
			    size_t room)
{
	return symtab__find(target__code_symtab(target), name, addresses, room);
}

char *symbol__demangle(const char *name, bool with_parameters)
{
	int style;

	/* libiberty would also take plain C names for Ada or D. */
	if (!symbol__is_mangled(name))
		return NULL;
	/* Trying Rust first is slow, and its older names end in a hash of 17 characters. */
	style = name[1] == 'R' || strstr(name, "17h") ? DMGL_AUTO : DMGL_GNU_V3;
	return cplus_demangle(name, style | (with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0));
}
