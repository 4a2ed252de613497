/*
 * A target is the kernel, a module or a binary. It opens its files once, each when first needed.
 *
 * A target has one address space, in which its symbols, code and debug data agree: the ELF
 * addresses of a binary or vmlinux, a made-up layout of a module's sections, or the run-time
 * addresses of a kernel that is known only from kallsyms.
 */
#pragma once

#include "arch/arch.h"
#include "util/base/log.h"
#include "util/spec/spec.h"

struct target_options {
	const char *vmlinux; /* -k, or NULL */
	const char *symfs; /* or NULL */
	/* -k may be any kernel's image, and sites count from its functions and not from _text. */
	bool any_vmlinux;
	/*
	 * The probes are attached at once, and the kernel has the last word: guesses may save time.
	 */
	bool is_live;
	bool plain_walk; /* no prefilter for a function or an address: what tests compare with */
	const struct log *log;
};

/* The open targets of a run. */
struct targets;
struct target;

struct targets *targets__new(const struct target_options *options);
void targets__free(struct targets *targets);
DEFINE_AUTOFREE(targets)

/* Finds the target that @spec names; two names for one file give one target. @targets owns it. */
must_check struct error *targets__get(struct targets *targets, const struct target_spec *spec,
				      struct target **ret);

/* The binary that is open already and was the inode @inode at @name, or NULL. */
struct target *targets__find_open(const struct targets *targets, const char *name, uint64_t inode);

/* Another binary of the run, as @near's mount namespace has it. NULL if it cannot be opened. */
struct target *target__open_beside(struct target *near, const char *name);

/* The kernel of the run: @near itself, or the one that goes with a module. It may be NULL. */
struct target *target__kernel(struct target *near);

struct target_identity {
	enum target_kind kind;
	const struct arch *arch;
	/* "kernel", a module's own name, or a binary's real path in its own mount namespace. */
	const char *name;
	const char *path; /* opens the binary or module file from here; NULL for the kernel */
	uint32_t number; /* among the targets of the run, from 1 */
	bool is_running; /* the running kernel, or a module that is loaded in it */
};

const struct target_identity *target__identity(const struct target *target);

/* In hex, or NULL if there is none. */
const char *target__build_id(struct target *target);
