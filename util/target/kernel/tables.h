/* The tables of code addresses that the kernel checks a probe against. */
#pragma once

#include "util/target/internal.h"

enum kernel_table {
	TABLE_FTRACE,
	TABLE_BLACKLIST,
	TABLE_JUMP_LABELS,
	TABLE_STATIC_CALLS,
	TABLE_BUGS,
	TABLE_EXCEPTIONS,
};

/* The marks that the kernel's linker script leaves around its tables and kinds of text. */
struct linker_marks;

struct linker_marks *linker_marks__read(struct target *target);
void linker_marks__free(struct linker_marks *marks);

struct span {
	uint64_t start, end;
};

/* Returns the span between two marks, which is empty if one is missing. */
struct span linker_marks__span(const struct linker_marks *marks, const char *start,
			       const char *end);

/* Appends each uint64_t address in a table. False if no file at hand has that table. */
bool kernel_table__read(struct target *target, const struct linker_marks *marks,
			enum kernel_table table, GArray *addresses);
