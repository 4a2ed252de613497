#include "util/resolve/code/unwinding.h"

#include <string.h>

#include "util/target/file/elf_file.h"

/* A walk over a binary and the libraries that it needs. */
struct closure {
	struct targets *libraries;
	pid_t namespace_pid;
	GPtrArray *queue; /* of struct target */
	GHashTable *unresolved; /* the functions that the binary takes from no library so far */
};

static bool imports_unwinder(struct target *target)
{
	static const char *const globs[] = { "__cxa_throw", "__gxx_personality_*", "_Unwind_*",
					     "_Z*",	    "*swapcontext",	   "setcontext" };

	for (size_t i = 0; i < G_N_ELEMENTS(globs); i++)
		if (target__imports(target, globs[i]))
			return true;
	return false;
}

/* Only the tables show an unwinder that is linked in and hidden. libc's are for cancellation. */
static bool library_unwinds(struct target *library)
{
	return imports_unwinder(library) ||
	       (target__has_section(library, ".gcc_except_table") &&
		!g_regex_match_simple("/(libc|libpthread|librt|ld)[-.][^/]*$",
				      target__identity(library)->name, G_REGEX_RAW, 0));
}

static bool enqueue(struct closure *closure, const char *name)
{
	const struct target_spec spec = { TARGET_BINARY, name, closure->namespace_pid };
	struct target *library = NULL;

	error__free(targets__get(closure->libraries, &spec, &library));
	if (library && !g_ptr_array_find(closure->queue, library, NULL))
		g_ptr_array_add(closure->queue, library);
	return library;
}

static bool find_library(struct closure *closure, const char *run_path, const char *name)
{
	g_auto(GStrv) folders = g_strsplit(run_path, ":", 0);

	for (char **folder = folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(*folder, name, NULL);

		if (enqueue(closure, path))
			return true;
	}
	return enqueue(closure, name);
}

/* Appends the texts of the dynamic entries with @tag. */
static void list_dynamic(const struct elf_file *file, int64_t tag, GPtrArray *texts)
{
	const struct section *table = elf_file__section_of_type(file, SHT_DYNAMIC);
	Elf64_Dyn entry;

	for (size_t at = 0; table && at + sizeof(entry) <= table->size; at += sizeof(entry)) {
		memcpy(&entry, table->data + at, sizeof(entry));
		if (entry.d_tag == tag)
			g_ptr_array_add(
				texts, (void *)section__string(elf_file__section_number(
								       file, table->header.sh_link),
							       entry.d_un.d_val));
	}
}

static bool find_needed(struct closure *closure, struct target *user, const struct elf_file *file)
{
	g_autofree char *origin = g_path_get_dirname(target__identity(user)->name);
	g_autoptr(GPtrArray) texts = g_ptr_array_new();
	g_autoptr(GString) run_path = NULL;

	list_dynamic(file, DT_RUNPATH, texts);
	list_dynamic(file, DT_RPATH, texts);
	run_path = g_string_new(texts->len ? texts->pdata[0] : "");
	g_string_replace(run_path, "${ORIGIN}", "$ORIGIN", 0);
	g_string_replace(run_path, "$ORIGIN", origin, 0);
	g_ptr_array_set_size(texts, 0);
	list_dynamic(file, DT_NEEDED, texts);
	/* The loader is the one library whose name differs between CPUs, and it throws nothing. */
	ptr_array_for_each (const char, name, texts)
		if (!find_library(closure, run_path->str, name) && !g_str_has_prefix(name, "ld-"))
			return false;
	return true;
}

static void match_symbols(struct closure *closure, const struct elf_file *file, bool is_first)
{
	const struct section *table = elf_file__section_of_type(file, SHT_DYNSYM);
	const struct section *names =
		table ? elf_file__section_number(file, table->header.sh_link) : NULL;
	Elf64_Sym entry;

	for (size_t at = 0; table && at + sizeof(entry) <= table->size; at += sizeof(entry)) {
		memcpy(&entry, table->data + at, sizeof(entry));
		/* The linker gives an import a type if it has seen the library that defines it. */
		if (is_first && entry.st_shndx == SHN_UNDEF &&
		    entry.st_info == ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE))
			g_hash_table_add(closure->unresolved,
					 g_strdup(section__string(names, entry.st_name)));
		else if (entry.st_shndx != SHN_UNDEF && g_hash_table_size(closure->unresolved))
			g_hash_table_remove(closure->unresolved,
					    section__string(names, entry.st_name));
	}
}

/* A library that cannot be found may do anything, and so may the program that loads a plug-in. */
static bool closure_unwinds(struct closure *closure)
{
	for (guint i = 0; i < closure->queue->len; i++) {
		struct target *target = closure->queue->pdata[i];
		autofree(elf_file) file = NULL;

		error__free(elf_file__open(target__identity(target)->path, &file));
		if (!file || (i && library_unwinds(target)) || !find_needed(closure, target, file))
			return true;
		match_symbols(closure, file, !i);
	}
	return g_hash_table_size(closure->unresolved);
}

static bool unwinds(struct resolver *resolver)
{
	const struct target_options options = { .log = resolver->options->log };
	autofree(targets) libraries = targets__new(&options);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_autoptr(GHashTable) unresolved =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) linked_in = resolver__symbols_named(resolver, "__cxa_throw");

	g_ptr_array_add(queue, resolver->target);
	return linked_in->len || imports_unwinder(resolver->target) ||
	       closure_unwinds(
		       &(struct closure){ libraries, resolver->namespace_pid, queue, unresolved });
}

bool unwinding__is_possible(struct resolver *resolver)
{
	if (resolver->unwinds == ANSWER_UNKNOWN)
		resolver->unwinds = unwinds(resolver) ? ANSWER_YES : ANSWER_NO;
	return resolver->unwinds == ANSWER_YES;
}
