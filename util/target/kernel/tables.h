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

/* The marks that the kernel's linker script leaves around its tables and kinds of text, by name. */
GHashTable *linker_marks__read(struct target *target);

/* Returns the span between two marks, which is empty if one is missing. */
struct address_range linker_marks__span(GHashTable *marks, const char *start, const char *end);

/* Appends each uint64_t address in a table. False if no file at hand has that table. */
bool kernel_table__read(struct target *target, GHashTable *marks, enum kernel_table table,
			GArray *addresses);
