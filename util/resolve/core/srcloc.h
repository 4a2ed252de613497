/* Source locations: what a definition resolves to, before any probe is placed. */
#pragma once

#include <limits.h>

#include "util/target/debug.h"

struct probe_addr;
struct resolver;

/* Why a count may not be the source's. A later one says more than an earlier. */
enum doubt {
	DOUBT_NONE,
	DOUBT_BORROWED,
	DOUBT_MERGED,
	DOUBT_ERASED,
	DOUBT_ONLY_STORES,
	DOUBT_IDLE_PATH,
	DOUBT_SPLIT,
	DOUBT_NO_EFFECT,
	DOUBT_LOOP,
	DOUBT_RECURSION,
	DOUBT_UNROLLED,
	DOUBT_NO_CODE,
	DOUBT_FOLDED,
	DOUBT_UNCHECKED,
};

/* As a clause. */
const char *doubt__reason(enum doubt doubt);

/* The state after everything that the compiler says happens at an address without any code. */
#define VIEW_LAST UINT_MAX

/*
 * An address that a definition asks for, with its view and scope. A site is where the probe then
 * goes.
 */
struct srcloc {
	uint64_t address;
	/* gcc numbers the statements that share an address, since variables change between them. */
	unsigned int view;
	unsigned int line; /* the source line that was asked for, or 0 */
	const char *name; /* of the function, or of the marker */
	bool is_entry; /* of the function, be it inlined or not */
	bool stands_for_call; /* and not for whatever instruction or line is at the entry */
	bool is_inlined;
	bool is_ifunc_target; /* the IFUNC called @name may pick it */
	bool has_dwarf;
	bool is_unmangled; /* @function is known to have no linkage name */
	/* @function's ranges miss the address, so only location lists can be trusted. */
	bool is_outside_ranges;
	bool sees_callers; /* the functions that @function is inlined into are in scope too */
	enum doubt doubt;
	/* Where the probe goes instead, since other paths pass @address too; or NULL. */
	const struct probe_addr *moved_to;
	Dwarf_Die function; /* whose variables are in scope */
	Dwarf_Die subprogram; /* the out-of-line function that holds it */
	const struct marker *marker;
	const struct tracepoint *tracepoint; /* which has no address */
	/* The other functions whose calls run this code too: NULL, or names that end with NULL. */
	const char *const *sharers;
};

/*
 * The source location at an address that no name led to, with its function if the debug data has
 * one.
 */
struct srcloc srcloc__at(struct resolver *resolver, uint64_t address);
void srcloc__add_doubt(struct srcloc *srcloc, enum doubt doubt);
/* VIEW_LAST if the debug data gives none. */
unsigned int instance__entry_view(Dwarf_Die *instance);
void srclocs__sort(GArray *srclocs);

/*
 * With -fpatchable-function-entry, as in every arm64 kernel, a function starts with no-ops that gcc
 * leaves out of the debug data. A source location stays where the debug data begins, and its probe
 * goes at the symbol, where the kernel wants a return probe.
 */

/* If @address is the start of such no-ops, returns their end. Otherwise returns @address. */
uint64_t patch_area__skip(struct target *target, uint64_t address);

/* The address of @srcloc, or of the no-ops before it. */
uint64_t srcloc__start(struct resolver *resolver, const struct srcloc *srcloc);
