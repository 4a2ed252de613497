/* What the parts of util/target share. Nothing outside it includes this. */
#pragma once

#include "util/target/file/elf_file.h"
#include "util/target/target.h"

struct target {
	struct target_identity identity;
	struct targets *targets;
	const struct target_options *options;
	struct arena *arena;
	const char *root; /* "/proc/PID/root" for another mount namespace, or "" */
	pid_t namespace_pid; /* that PID, or 0 */
	const char *build_id;

	struct elf_file *file; /* NULL if the target is known only from kallsyms */
	struct elf_file *separate_debug_file;
	bool sought_debug_file;
	GString *passed_over; /* a line for each file that was found and could not be used */

	/* Each is made when first needed, and @arena owns it. */
	struct symtab *symtab;
	struct debug_info *debug_info;
	struct frames *frames;
	GArray *slots;
	struct exports *exports;
	struct placement *placement;
	struct probe_rules *probe_rules;
	struct btf *btf, *base_btf;
};

/* Each fills in the identity and the file of a fresh target. */
must_check struct error *target__open_kernel(struct target *target);
must_check struct error *target__open_module(struct target *target, const char *name);
must_check struct error *target__open_binary(struct target *target, const struct target_spec *spec);

/* Takes over @file as the target's own. */
void target__set_file(struct target *target, struct elf_file *file);

/* The file with the target's DWARF, which may be its own, or NULL. */
struct elf_file *target__debug_file(struct target *target);

/* Returns a field of a module's .modinfo, or NULL. */
const char *module_file__info(const struct elf_file *file, const char *key);
