/*
 * The programs and libraries that the followed processes run. A probe is in an inode, and after an
 * upgrade a name leads to another inode than the one that a process has mapped.
 */
#pragma once

#include "util/target/target.h"

struct traced_files;

/* With @awaits_others, processes that are yet to come may be unrelated to the present ones. */
struct traced_files *traced_files__new(struct targets *targets, bool awaits_others);
void traced_files__free(struct traced_files *files);
DEFINE_AUTOFREE(traced_files)

/* Adds what the process @pid maps now. */
void traced_files__add_process(struct traced_files *files, pid_t pid);
/* Adds what the loader will map for the command @name. */
void traced_files__add_command(struct traced_files *files, const char *name);

struct traced_file {
	struct target_spec spec; /* opens it */
	const char *name; /* the path that it has or had */
	bool is_program;
	bool is_deleted;
	pid_t pid; /* the first that maps it, or 0 for a command's */
	pid_t namespace_pid; /* the same if it has other mounts than probe, or else 0 */
};

/* Of struct traced_file. */
const GArray *traced_files__list(struct traced_files *files);
/* NULL if it cannot be probed, like the code that a JIT compiler maps. */
struct target *traced_files__open(const struct traced_files *files, const struct traced_file *file);

/*
 * Appends a struct target_spec for each file that @spec means to the processes, at least one.
 * Returns how many come first that they run now; the rest are for processes to come. @files may be
 * NULL.
 */
size_t traced_files__match(struct traced_files *files, const struct target_spec *spec,
			   GArray *matches);
