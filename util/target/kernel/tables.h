/* The tables of code addresses that the kernel checks a probe against. */
#pragma once

#include "util/target/image.h"
#include "util/target/internal.h"

enum kernel_table {
	TABLE_FTRACE,
	TABLE_BLACKLIST,
	TABLE_JUMP_LABELS,
	TABLE_STATIC_CALLS,
	TABLE_BUGS,
	TABLE_EXCEPTIONS,
};

/* By name, the symbols that the linker script puts around tables and kinds of text. */
GHashTable *linker_symbols__read(struct target *target);

/* Returns the range between two symbols, which is empty if one is missing. */
struct address_range linker_symbols__range(GHashTable *symbols, const char *start, const char *end);

/* Appends each uint64_t address in a table. False if no file at hand has that table. */
bool kernel_table__read(struct target *target, GHashTable *symbols, enum kernel_table table,
			GArray *addresses);
