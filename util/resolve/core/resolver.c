#include "util/resolve/core/resolver.h"

#include <inttypes.h>

#include "util/base/glob.h"

struct resolver *resolver__new(struct target *target, const struct resolve_options *options,
			       struct arena *arena)
{
	const struct target_identity *identity = target__identity(target);
	struct arena *scratch = arena__new();

	return arena__struct(
		scratch, resolver, target, identity, identity->arch, options, arena, scratch,
		.in_kernel = identity->kind != TARGET_BINARY,
		.is_offline = options->only_prints && !identity->is_running,
		.bodies = arena__table(scratch), .cfgs = arena__table(scratch),
		.returning = arena__table(scratch), .tail_nodes = arena__table(scratch),
		.types = arena__table(scratch), .definitions = arena__text_table(scratch),
		.censuses = arena__table(scratch), .inlined_calls = arena__table(scratch),
		.sources = arena__text_table(scratch));
}

void resolver__free(struct resolver *resolver)
{
	if (resolver)
		arena__free(resolver->scratch);
}

const struct plan_target *resolver__plan_target(struct resolver *resolver)
{
	const struct target_identity *identity = resolver->identity;
	struct arena *arena = resolver->arena;

	if (!resolver->plan_target)
		resolver->plan_target = arena__struct(
			arena, plan_target, identity->kind, identity->arch,
			arena__strdup(arena, identity->name), arena__strdup(arena, identity->path));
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
	GArray *matches = array__new(struct symbol_match);

	target__match_name(resolver->target, name, matches);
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

bool spec__is_glob(const struct spec *spec)
{
	return spec->point.name && glob__is_wild(spec->point.name);
}
