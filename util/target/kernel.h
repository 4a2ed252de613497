/* What the running kernel makes of an address in the kernel's or a module's target. */
#pragma once

#include "util/target/target.h"

/*
 * Names @address as tracefs takes it: from _text in the running kernel, and from a symbol of the
 * same section whose name is unique in a module or in an image that need not be running.
 */
must_check struct error *target__base_symbol(struct target *target, uint64_t address,
					     const char **symbol, uint64_t *offset);
/* Names data as an argument must: by a symbol that the whole kernel has only once. */
must_check struct error *target__data_base_symbol(struct target *target, uint64_t address,
						  const char **symbol, uint64_t *offset);
/* The reverse, for any symbol. */
bool target__symbol_address(struct target *target, const char *symbol, uint64_t offset,
			    uint64_t *ret);

/* To and from run-time addresses. False if the target is not running, or kallsyms hides them. */
bool target__to_runtime(struct target *target, uint64_t address, uint64_t *ret);
bool target__from_runtime(struct target *target, uint64_t runtime, uint64_t *ret);

enum kprobe_eligibility {
	KERNEL_TAKES_PROBE, /* as far as can be told */
	KERNEL_NOT_TEXT, /* init or exit code that is gone after boot */
	KERNEL_BLACKLISTED,
	KERNEL_NOTRACE, /* in a function without an ftrace site, which the kernel refuses */
	KERNEL_OOPSES, /* in a module's last function, past whose end the kernel would read */
	KERNEL_PATCHED, /* a jump label, static call, BUG or exception site: the next one may do */
};

enum kprobe_eligibility target__kprobe_eligibility(struct target *target, uint64_t address);
/* Only the check for KERNEL_OOPSES. */
bool target__kprobe_oopses(struct target *target, uint64_t address);

/* Whether the function that starts at @address is known to have an ftrace site. */
bool target__has_ftrace_site(struct target *target, uint64_t address);
