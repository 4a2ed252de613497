#include "util/resolve/core/resolver.h"

#include <inttypes.h>

#include "util/base/glob.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/callers.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/die.h"

struct resolver *resolver__new(struct target *target, const struct resolve_options *options,
			       struct arena *arena)
{
	struct resolver *resolver = g_new(struct resolver, 1);
	const struct target_identity *identity = target__identity(target);

	*resolver = (struct resolver){
		.target = target,
		.identity = identity,
		.arch = identity->arch,
		.options = options,
		.arena = arena,
		.in_kernel = identity->kind != TARGET_BINARY,
		.is_offline = options->only_prints && !identity->is_running,
		.bodies = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)body__free),
		.identities = g_ptr_array_new_with_free_func(g_free),
		.types = g_hash_table_new(NULL, NULL),
		.definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	return resolver;
}

void resolver__free(struct resolver *resolver)
{
	if (!resolver)
		return;
	g_hash_table_unref(resolver->bodies);
	g_ptr_array_unref(resolver->identities);
	g_hash_table_unref(resolver->types);
	g_hash_table_unref(resolver->definitions);
	g_clear_pointer(&resolver->btf_names, g_hash_table_unref);
	g_clear_pointer(&resolver->tail_nodes, g_hash_table_unref);
	references__free(resolver->references);
	link_map__release(resolver);
	g_free(resolver);
}

const struct plan_target *resolver__plan_target(struct resolver *resolver)
{
	const struct target_identity *identity = resolver->identity;
	struct arena *arena = resolver->arena;

	if (!resolver->plan_target)
		resolver->plan_target =
			arena__copy(arena,
				    &(struct plan_target){ identity->kind, identity->arch,
							   arena__strdup(arena, identity->name),
							   arena__strdup(arena, identity->path) },
				    sizeof(struct plan_target));
	return resolver->plan_target;
}

bool resolver__has_dwarf(struct resolver *resolver)
{
	struct error *err = target__need_dwarf(resolver->target);
	const bool has_dwarf = !err;

	error__free(err);
	return has_dwarf;
}

GArray *resolver__symbols_named(struct resolver *resolver, const char *name)
{
	autofree(name_set) names = name_set__new();
	g_autofree char *glob = glob__escape(name);
	GArray *matches = array__new(struct symbol_match);

	name_set__add(names, glob);
	error__free(target__match_symbols(resolver->target, names, matches));
	return matches;
}

struct error *resolver__no_point(const struct resolver *resolver, const struct point *point)
{
	if (resolver->lists_variables)
		return error__new(ERROR_NO_POINT, "Failed to find the address of %s", point->echo);
	return error__new(ERROR_NO_POINT, "Probe point '%s' not found.", point->echo);
}

const char *resolver__name_address(struct resolver *resolver, uint64_t address)
{
	struct symbol symbol;

	if (!target__symbol_at(resolver->target, address, &symbol))
		return arena__printf(resolver->arena, "0x%" PRIx64, address);
	return arena__printf(resolver->arena, "%s+%" PRIu64, symbol.name, address - symbol.address);
}

struct place place__at(struct resolver *resolver, uint64_t address)
{
	struct place place = { .address = address, .view = VIEW_LAST };
	struct symbol symbol;
	uint64_t entry;

	if (target__symbol_at(resolver->target, address, &symbol)) {
		place.name = symbol.name;
		place.is_entry = symbol.address == address;
	}
	place.has_dwarf = target__function_at(resolver->target, address, &place.host);
	if (!place.has_dwarf) {
		entry = lead_in__skip(resolver->target, address);
		return entry == address ? place : place__at(resolver, entry);
	}
	place.function = place.host;
	place.is_entry = die__entry(&place.host, &entry) && entry == address;
	if (place.is_entry)
		place.view = 0;
	else
		while (die__inlined_at(&place.function, address, &place.function))
			place.is_inlined = true;
	return place;
}

static int place__compare(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->view, b->view);
}

void places__sort(GArray *places)
{
	g_array_sort(places, place__compare);
}
