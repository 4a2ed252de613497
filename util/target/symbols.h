/*
 * A target's symbols: .symtab of the file or its debug file, .dynsym, MiniDebugInfo, or kallsyms.
 * Undefined symbols and PLT stubs are not among them. Names live as long as the target.
 */
#pragma once

#include "util/target/name_set.h"
#include "util/target/target.h"

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_IFUNC,
	SYMBOL_DATA
};

struct symbol {
	const char *name; /* without a version */
	const char *version; /* "@GLIBC_2.2.5", "@@GLIBC_2.3" or "" */
	uint64_t address;
	uint64_t size; /* up to the next symbol, where the table gives none */
	enum symbol_kind kind;
	bool is_global;
};

struct symbol_match {
	uint32_t pattern; /* its index in the name set */
	struct symbol symbol;
};

/*
 * Appends a struct symbol_match for each pattern and each symbol whose name it matches, in one pass
 * over the table. A pattern with an @ is held against the name with its version. A kernel's data
 * and boot-time code may be left out until all have been read.
 */
must_check struct error *target__match_code_symbols(struct target *target,
						    const struct name_set *names, GArray *matches);
/* The same for one plain name, among all symbols. */
void target__match_name(struct target *target, const char *name, GArray *matches);
/* Returns whether there were more to read. */
bool target__read_all_symbols(struct target *target);

/* Here a data symbol has only the size that its table gives. */
must_check struct error *target__for_each_symbol(struct target *target,
						 void (*visit)(const struct symbol *, void *),
						 void *context);

/* Finds the symbol that covers @address; among aliases, the one that people know best. */
bool target__symbol_at(struct target *target, uint64_t address, struct symbol *ret);

/* Among aliases: malloc before __libc_malloc, free before the outdated cfree. */
bool symbol__is_better_known(const struct symbol *a, const struct symbol *b);

/* Appends a struct symbol for each function of some size that starts at @address. */
void target__functions_starting_at(struct target *target, uint64_t address, GArray *symbols);
/* Puts the addresses of up to @room symbols called @name in @addresses, and returns how many. */
size_t target__find_symbols(struct target *target, const char *name, uint64_t *addresses,
			    size_t room);
/* The source file that the table names for a local @symbol, or NULL. */
const char *target__symbol_file(struct target *target, const struct symbol *symbol);
/* Whether the target's linker is one that can fold identical code. GNU ld cannot. */
bool target__linker_can_fold(const struct target *target);

static inline bool symbol__is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/*
 * Returns a C++ or Rust name as people write it, or NULL if @name is not mangled. Rust's hash is
 * dropped. The caller frees the result.
 */
char *symbol__demangle(const char *name, bool with_parameters);
