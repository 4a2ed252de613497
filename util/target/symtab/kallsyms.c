/* Makes a symbol table of /proc/kallsyms, for a kernel or module without a file. */
#include "util/target/procfs/kallsyms.h"
#include "util/base/array.h"
#include "util/target/symtab/symtab.h"

/* Room for each symbol whose address is hidden, and the size of the last one of all. */
#define ASSUMED_SIZE 0x10000

/* The linker's marks for the bounds of the kernel's kinds of text are no functions. */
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
	    entry.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE) && !strcmp(line->name, "_etext"))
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

struct error *symtab__read_kallsyms(struct symtab *symtab)
{
	symtab->kallsyms_entries = array__new(Elf64_Sym);
	symtab->kallsyms_names = g_string_new_len("", 1);
	TRY(kallsyms__open(&symtab->kallsyms));
	read_table(symtab);
	return NULL;
}

void symtab__read_rest(struct symtab *symtab)
{
	GString *names = symtab->kallsyms_names;

	/* The names that were given out must stay where they are. */
	symtab->kallsyms_names = g_string_new_len(names->str, (gssize)names->len);
	arena__adopt(symtab->target->arena, g_string_free(names, false));
	read_table(symtab);
	symtab->count = symtab->tables[1].count;
	g_clear_pointer(&symtab->by_address.heads, g_free);
	g_clear_pointer(&symtab->by_name.heads, g_free);
	symtab->address_shift = symtab->address_searches = symtab->name_searches = 0;
}
