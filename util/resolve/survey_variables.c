/* -V: resolves each variable in scope as an argument, to say whether it can be had. */
#include <inttypes.h>
#include <string.h>

#include "util/resolve/code/loop.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/dwarf/views.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/point/points.h"
#include "util/resolve/survey.h"

static void add_range(GString *text, uint64_t entry, uint64_t start, uint64_t end)
{
	/* A cold part lies elsewhere, and offsets from the entry cannot name it. */
	if (start < end && start >= entry)
		g_string_append_printf(text, "%s%" PRIu64 "-%" PRIu64, text->len ? "," : "",
				       start - entry, end - entry);
}

static const char *describe_ranges(struct resolver *resolver, const struct place *place,
				   Dwarf_Die variable)
{
	g_autoptr(GString) text = g_string_new(NULL);
	Dwarf_Die host = place->host, function = place->function;
	Dwarf_Attribute location;
	uint64_t entry = 0;
	Dwarf_Op *ops;
	size_t count;

	die__entry(&host, &entry);
	if (dwarf_attr_integrate(&variable, DW_AT_location, &location) &&
	    dwarf_getlocation(&location, &ops, &count))
		for (struct list_entry part = { 0 }; list_entry__next(&location, &part);)
			add_range(text, entry, part.start, part.end);
	else if (dwarf_hasattr_integrate(&variable, DW_AT_location) ||
		 dwarf_hasattr_integrate(&variable, DW_AT_const_value))
		die_for_each_range (start, end, &function)
			add_range(text, entry, start, end);
	return text->len ? arena__printf(resolver->arena, "%s+[%s]",
					 dwarf_diename(&host) ?: place->name, text->str)
			 : NULL;
}

static struct surveyed_variable survey_variable(const struct moment *moment, const GArray *detours,
						const struct variable *variable)
{
	struct resolver *resolver = moment->resolver;
	const struct object object = object__of_variable(moment, variable);
	struct reading reading = { variable->name };
	Dwarf_Die die = variable->die;
	struct surveyed_variable surveyed = {
		arena__strdup(resolver->arena, variable->name),
		arena__adopt(resolver->arena,
			     die.addr ? ctype__spell_die(&die) : ctype__spell(&object.type)),
		variable->is_global,
	};

	error__free(reading__of_object(resolver, &object, NULL, &reading));
	array_for_each (const struct spot, detour, detours)
		reading.fetch = spot__check(resolver, detour, reading.fetch);
	if (die.addr && !variable->is_global)
		surveyed.ranges = describe_ranges(resolver, moment->place, die);
	/* Some member of a struct in pieces can be named, whichever piece is missing. */
	if (object.location->kind == LOCATION_PIECES && !location__is_nowhere(object.location) &&
	    !ctype__is_number(&object.type))
		return surveyed;
	surveyed.availability = reading__is_available(&reading) ? AVAILABLE_LIVE : UNAVAILABLE;
	reading__spell(resolver, 0, &reading);
	if (reading__is_available(&reading))
		surveyed.availability = AVAILABLE;
	else
		surveyed.reason = reading.fetch->text;
	return surveyed;
}

/* As FUNC+OFFSET, with a mangled symbol under the name that the source gives it. */
static const char *name_site(struct resolver *resolver, const struct place *place)
{
	const char *site = resolver__name_address(resolver, place__start(resolver, place));
	Dwarf_Die host = place->host;

	if (!g_str_has_prefix(site, "_Z") || !place->has_dwarf || !dwarf_diename(&host) ||
	    strchr(site, '.'))
		return site;
	return arena__printf(resolver->arena, "%s%s", dwarf_diename(&host), strrchr(site, '+'));
}

static struct error *survey_place(struct resolver *resolver, const struct spec *spec,
				  struct place place, bool with_globals, GArray *sites)
{
	struct moment moment = { resolver, &place };
	g_autoptr(GArray) variables = array__new(struct variable);
	g_autoptr(GArray) detours = array__new(struct spot);
	struct surveyed_variable *surveyed;
	struct surveyed_site site = { name_site(resolver, &place) };

	if (spec__wants_prologue_skipped(spec))
		prologue__skip(resolver, &place);
	moment.site = place.address;
	TRY(scope__list(resolver, &place, variables));
	if (place.stands_for_call && loop__opens(resolver, &place))
		loop__find_spots(resolver, &place, detours);
	if (with_globals)
		scope__list_globals(&place, variables);
	site.variables = surveyed =
		arena__make(resolver->arena, struct surveyed_variable, variables->len);
	array_for_each (const struct variable, variable, variables)
		surveyed[site.variable_count++] = survey_variable(&moment, detours, variable);
	g_array_append_val(sites, site);
	return NULL;
}

static struct error *survey_point(struct resolver *resolver, const struct spec *spec,
				  GArray *places, bool with_globals, GArray *sites)
{
	struct error *err = NULL;

	array_for_each (struct place, place, places) {
		error__free(err);
		err = survey_place(resolver, spec, *place, with_globals, sites);
	}
	/* Of a glob's functions, those that have no debug data are left out. */
	if (sites->len)
		error__free(g_steal_pointer(&err));
	return err;
}

struct error *survey__variables(struct targets *targets, const struct spec *specs,
				size_t spec_count, const struct resolve_options *options,
				bool with_globals, struct arena *arena, GPtrArray *answers)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GPtrArray) places = g_ptr_array_new();
	autofree(resolver) resolver = NULL;
	struct target *target;

	TRY(targets__get(targets, &specs->target, &target));
	resolver = resolver__new(target, options, arena);
	resolver->lists_variables = true;
	if (!resolver->in_kernel)
		TRY(target__need_dwarf(target));
	for (size_t i = 0; i < spec_count; i++)
		g_ptr_array_add(all, (void *)&specs[i]);
	TRY(points__find(resolver, all, places));
	g_ptr_array_set_free_func(answers, (GDestroyNotify)g_array_unref);
	for (size_t i = 0; i < spec_count; i++) {
		g_ptr_array_add(answers, array__new(struct surveyed_site));
		TRY(survey_point(resolver, &specs[i], places->pdata[i], with_globals,
				 answers->pdata[i]));
	}
	return NULL;
}
