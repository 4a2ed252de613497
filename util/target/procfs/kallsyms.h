/* Reads /proc/kallsyms. The kernel formats each line when it is asked for, which is slow. */
#pragma once

#include <stdint.h>

#include "util/base/error.h"
#include "util/target/procfs/seq_file.h"

struct kallsyms_line {
	uint64_t address; /* 0 if hidden */
	char type;
	const char *name;
	size_t name_length;
	const char *module; /* or NULL; the kernel's own symbols come first */
};

/* Reads until @visit returns false. */
must_check struct error *kallsyms__read(bool (*visit)(const struct kallsyms_line *, void *),
					void *context);

/* The same in steps: each visit goes on where the last one stopped. */
must_check struct error *kallsyms__open(struct seq_file **ret);
void kallsyms__visit(struct seq_file *file, bool (*visit)(const struct kallsyms_line *, void *),
		     void *context);
