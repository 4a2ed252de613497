/* What the parts of util/resolve share while they work on one target. */
#pragma once

#include <elfutils/libdw.h>

#include "util/plan/plan.h"
#include "util/resolve/core/options.h"
#include "util/resolve/core/srcloc.h"
#include "util/target/debug.h"
#include "util/target/image.h"
#include "util/target/symbols.h"

struct resolver {
	struct target *target;
	const struct target_identity *identity;
	const struct arch *arch;
	const struct resolve_options *options;
	struct arena *arena; /* holds the results */
	struct arena *scratch; /* holds the resolver, and all that it remembers */
	bool in_kernel;
	bool is_offline; /* a kernel file that is only looked at: keep what a kernel would refuse */
	bool lists_variables; /* for -V */
	int unwinding; /* an enum unwinding, or 0 until it is known */
	const char *group; /* of a binary's events; made on first use */
	const Dwarf_CU *latest_unit; /* whose language was asked for */
	bool latest_unit_is_go;
	GHashTable *bodies; /* decoded functions, by their entry */
	GHashTable *cfgs; /* by body */
	GHashTable *returning; /* by a function's address, whether it can return; see noreturn.c */
	GHashTable *tail_nodes; /* by body; see tail_calls.c */
	GHashTable *types; /* the plan's types, by where they are described */
	GHashTable *definitions; /* entries that took a search of all units, by name */
	GHashTable *inlined_calls; /* by unit or subprogram; see statements.c */
	GHashTable *censuses; /* by unit; see erasure.c */
	GHashTable *sources; /* by path; see source__at_hand() */
	struct shared_exits *shared_exits; /* of the whole plan */
	GPtrArray *identities; /* of the functions of a live plan's events; see namesakes.h */
	/* Each is made on first use. */
	const struct plan_target *plan_target;
	GHashTable *btf_names;
	const struct go_types *go_types;
	int thread_offsets[2]; /* in the kernel's task; see tls.c */
	int goroutine_offset; /* of its ID; -1 if it is not known */
	struct link_map *link_map; /* shared with the resolvers of its other files */
	struct references *references;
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

bool spec__is_glob(const struct spec *spec);
