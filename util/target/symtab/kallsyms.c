#include "util/target/symtab/kallsyms.h"

#include <errno.h>
#include <stdio.h>

#include "util/base/array.h"
#include "util/target/symtab/symtab.h"

#define KALLSYMS "/proc/kallsyms"
/* Room for each symbol whose address is hidden, and the size of the last one of all. */
#define ASSUMED_SIZE 0x10000

/* "ffffffffc0a01010 t pcspkr_event\t[pcspkr]\n" */
static bool parse_line(char *text, struct kallsyms_line *line)
{
	char *rest;

	line->address = strtoull(text, &rest, 16);
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return false;
	line->type = rest[1];
	rest += 3;
	line->name = strsep(&rest, "\t\n");
	line->module = rest && *rest++ == '[' ? strsep(&rest, "]") : NULL;
	return true;
}

struct error *kallsyms__read(bool (*visit)(const struct kallsyms_line *, void *), void *context)
{
	FILE *file = fopen(KALLSYMS, "re");
	g_autofree char *text = NULL;
	struct kallsyms_line line;
	char buffer[4096]; /* stdio would ask for a quarter of what the kernel gives at once */
	size_t room = 0;

	if (!file)
		return error__hint(error__system(errno, "Failed to open " KALLSYMS),
				   "Without it, the kernel's symbols need a vmlinux: use -k.");
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (getline(&text, &room, file) > 0)
		if (parse_line(text, &line) && !visit(&line, context))
			break;
	fclose(file);
	return NULL;
}

/* The linker's marks for the bounds of the kernel's kinds of text are no functions. */
static unsigned int type_of(const struct kallsyms_line *line)
{
	const char *name = line->name;

	if (!strchr("tTwW", line->type))
		return STT_OBJECT;
	if (name[0] == '_' &&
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
	Elf64_Sym entry = { .st_name = symtab->kallsyms_names->len, .st_value = line->address };

	if (g_strcmp0(line->module, module))
		return symtab->kallsyms_entries->len == 0;
	if (strchr("aAU", line->type))
		return true;
	entry.st_info =
		ELF64_ST_INFO(g_ascii_isupper(line->type) ? STB_GLOBAL : STB_LOCAL, type_of(line));
	g_string_append_len(symtab->kallsyms_names, line->name, strlen(line->name) + 1);
	g_array_append_val(symtab->kallsyms_entries, entry);
	return true;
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

struct error *symtab__read_kallsyms(struct symtab *symtab)
{
	GArray *entries = symtab->kallsyms_entries = array__new(Elf64_Sym);
	uint64_t made_up = 0;

	symtab->kallsyms_names = g_string_new(NULL);
	TRY(kallsyms__read(add_symbol, symtab));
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
	return NULL;
}
