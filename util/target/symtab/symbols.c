/* Turns table entries into symbols, and finds them by name. */
#include "util/base/array.h"
#include "util/base/cursor.h"
#include "util/target/symtab/symtab.h"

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

static bool is_exported(struct symtab *symtab, const struct symbol *symbol)
{
	if (!symtab->exported) {
		uint32_t count = symtab->tables[0].count;
		struct symbol *all = arena__make(symtab->target->arena, struct symbol, count);

		symtab->exported = g_hash_table_new(hash_symbol, same_symbol);
		for (uint32_t number = 0; number < count; number++)
			if (symtab__symbol(symtab, number, &all[number]))
				g_hash_table_add(symtab->exported, &all[number]);
	}
	return g_hash_table_contains(symtab->exported, symbol);
}

bool symtab__symbol(struct symtab *symtab, uint32_t number, struct symbol *ret)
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

static struct error *failure_of(const struct symtab *symtab)
{
	struct error *err;

	if (!symtab->failure)
		return NULL;
	err = error__new(symtab->failure->kind, "%s", symtab->failure->text);
	err->errnum = symtab->failure->errnum;
	return err;
}

struct error *target__match_symbols(struct target *target, const struct name_set *names,
				    GArray *matches)
{
	target__read_all_symbols(target);
	return target__match_code_symbols(target, names, matches);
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
	return failure_of(symtab);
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
	return failure_of(symtab);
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

static void index_names(struct symtab *symtab)
{
	struct chains *chains = &symtab->by_name;

	if (chains->heads)
		return;
	chains->bucket_count = symtab->count + 1;
	chains->heads = g_new0(uint32_t, chains->bucket_count + symtab->count);
	chains->next = chains->heads + chains->bucket_count;
	for (uint32_t number = symtab->count; number--;) {
		Elf64_Sym entry;
		size_t bucket;

		if (!symtab__entry(symtab, number, &entry))
			continue;
		bucket = bucket_of_name(chains, symtab__name(symtab, number));
		chains->next[number] = chains->heads[bucket];
		chains->heads[bucket] = number + 1;
	}
}

/* Only the kernel's sites are told by name. */
void symtab__index(struct symtab *symtab)
{
	symtab__index_addresses(symtab);
	if (symtab->target->identity.kind != TARGET_BINARY)
		index_names(symtab);
}

static inline bool is_called(const struct symtab *symtab, uint32_t number, const char *name,
			     uint64_t *address)
{
	const char *own = symtab__name(symtab, number);
	Elf64_Sym entry;

	if (!own[0] || memcmp(own, name, 2) || strcmp(own, name) ||
	    !symtab__entry(symtab, number, &entry))
		return false;
	*address = entry.st_value;
	return true;
}

size_t symtab__find(struct symtab *symtab, const char *name, uint64_t *addresses, size_t room)
{
	const struct chains *chains = &symtab->by_name;
	size_t found = 0;

	if (!*name)
		return 0;
	if (symtab->name_searches++ == SEARCHES_BEFORE_INDEX)
		index_names(symtab);
	if (!chains->heads) {
		for (uint32_t number = 0; number < symtab->count && found < room; number++)
			found += is_called(symtab, number, name, &addresses[found]);
		return found;
	}
	for (uint32_t link = chains->heads[bucket_of_name(chains, name)]; link && found < room;
	     link = chains->next[link - 1])
		found += is_called(symtab, link - 1, name, &addresses[found]);
	return found;
}

size_t target__find_symbols(struct target *target, const char *name, uint64_t *addresses,
			    size_t room)
{
	return symtab__find(target__code_symtab(target), name, addresses, room);
}
