/* What the parts of util/resolve share while they work on one target. */
#pragma once

#include <elfutils/libdw.h>
#include <limits.h>

#include "util/base/array.h"
#include "util/resolve/resolve.h"
#include "util/target/debug.h"
#include "util/target/image.h"
#include "util/target/symbols.h"

struct resolver {
	struct target *target;
	const struct target_identity *identity;
	const struct arch *arch;
	const struct resolve_options *options;
	struct arena *arena; /* holds the results */
	bool in_kernel;
	bool is_offline; /* a kernel file that is only looked at: keep what a kernel would refuse */
	bool lists_variables; /* for -V */
	pid_t namespace_pid; /* where the binary's libraries are, or 0 */
	int unwinding; /* an enum unwinding, or 0 until it is known */
	const char *group; /* of a binary's events; made on first use */
	const Dwarf_CU *latest_unit; /* whose language was asked for */
	bool latest_unit_is_go;
	GHashTable *bodies; /* decoded functions, by their entry */
	GHashTable *types; /* the plan's types, by where they are described */
	GHashTable *definitions; /* entries that took a search of all units, by name */
	struct shared_exits *shared_exits; /* of the whole plan */
	GPtrArray *identities; /* of the functions of a live plan's events; see namesakes.h */
	/* Each is made on first use. */
	const struct plan_target *plan_target;
	GHashTable *btf_names;
	struct link_map *link_map; /* shared with the resolvers of its other files */
	struct references *references;
	GHashTable *tail_nodes; /* see tail_calls.h */
};

struct resolver *resolver__new(struct target *target, const struct resolve_options *options,
			       struct arena *arena);
void resolver__free(struct resolver *resolver);
DEFINE_AUTOFREE(resolver)

const struct plan_target *resolver__plan_target(struct resolver *resolver);

bool resolver__has_dwarf(struct resolver *resolver);

/* Finds the symbols called @name, as struct symbol_match. The caller releases the array. */
GArray *resolver__symbols_named(struct resolver *resolver, const char *name);

/* The ERROR_NO_POINT for @point, in perf's words. */
error_result struct error *resolver__no_point(const struct resolver *resolver,
					      const struct point *point);
/* Returns "SYMBOL+OFFSET", or the address in hex. */
const char *resolver__name_address(struct resolver *resolver, uint64_t address);

/* The state after everything that the compiler says happens at an address without any code. */
#define VIEW_LAST UINT_MAX

/* A moment in the program that a definition asks for. A site is where the probe then goes. */
struct place {
	uint64_t address;
	/* gcc numbers the statements that share an address, since variables change between them. */
	unsigned int view;
	unsigned int line; /* the source line that was asked for, or 0 */
	const char *name; /* of the function, or of the marker */
	bool is_entry; /* of the function, be it inlined or not */
	bool stands_for_call; /* and not for whatever instruction or line is at the entry */
	bool is_inlined;
	bool is_picked; /* by the IFUNC that is called @name */
	bool has_dwarf;
	bool is_unmangled; /* @function is known to have no linkage name */
	/* @function's ranges miss the address, so only location lists can be trusted. */
	bool is_loose;
	bool sees_callers; /* the functions that @function is inlined into are in scope too */
	Dwarf_Die function; /* whose variables are in scope */
	Dwarf_Die host; /* the out-of-line function that holds it */
	const struct marker *marker;
	/* The other functions whose calls run this code too: NULL, or names that end with NULL. */
	const char *const *sharers;
};

/* The place at an address that no name led to, with its function if the debug data has one. */
struct place place__at(struct resolver *resolver, uint64_t address);
void places__sort(GArray *places);
