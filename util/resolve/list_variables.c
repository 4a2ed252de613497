/* -V: resolves each variable in scope as an argument, to say whether it can be had. */
#include <inttypes.h>
#include <string.h>

#include "util/resolve/code/loop.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/dwarf/views.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/listing.h"
#include "util/resolve/point/points.h"

static void add_range(GString *text, uint64_t entry, uint64_t start, uint64_t end)
{
	/* A cold part lies elsewhere, and offsets from the entry cannot name it. */
	if (start < end && start >= entry)
		g_string_append_printf(text, "%s%" PRIu64 "-%" PRIu64, text->len ? "," : "",
				       start - entry, end - entry);
}

static const char *describe_ranges(struct resolver *resolver, const struct srcloc *srcloc,
				   Dwarf_Die variable)
{
	g_autoptr(GString) text = g_string_new(NULL);
	Dwarf_Die subprogram = srcloc->subprogram, function = srcloc->function;
	Dwarf_Attribute location;
	uint64_t entry = 0;
	Dwarf_Op *ops;
	size_t count;

	die__entry(&subprogram, &entry);
	if (dwarf_attr_integrate(&variable, DW_AT_location, &location) &&
	    dwarf_getlocation(&location, &ops, &count))
		for (struct list_entry part = { 0 }; list_entry__next(&location, &part);)
			add_range(text, entry, part.start, part.end);
	else if (dwarf_hasattr_integrate(&variable, DW_AT_location) ||
		 dwarf_hasattr_integrate(&variable, DW_AT_const_value))
		die_for_each_range (start, end, &function)
			add_range(text, entry, start, end);
	return text->len ? arena__printf(resolver->arena, "%s+[%s]",
					 dwarf_diename(&subprogram) ?: srcloc->name, text->str)
			 : NULL;
}

static void set_availability(struct resolver *resolver, struct resolved_arg *resolved,
			     struct listed_variable *listed)
{
	listed->availability = resolved_arg__is_available(resolved) ? AVAILABLE_LIVE : UNAVAILABLE;
	resolved_arg__spell(resolver, &(struct site){ SITE_PLAIN }, resolved);
	if (resolved_arg__is_available(resolved))
		listed->availability = AVAILABLE;
	else
		listed->reason = resolved->fetch->text;
}

/* A marker's note gives only the size and the sign. */
static struct listed_variable list_operand(struct resolver *resolver,
					   const struct typed_object *operand, size_t number)
{
	const struct ctype *type = &operand->type;
	struct listed_variable listed = {
		arena__printf(resolver->arena, "arg%zu", number),
		arena__printf(resolver->arena, "%c%" PRIu64,
			      type->kind == CTYPE_FLOAT ? 'f'
			      : type->is_signed		? 's'
							: 'u',
			      type->size * 8),
	};
	struct resolved_arg resolved = { listed.name };

	error__free(resolved_arg__of_object(resolver, operand, NULL, &resolved));
	set_availability(resolver, &resolved, &listed);
	return listed;
}

static struct listed_variable list_variable(const struct eval_context *eval,
					    const GArray *probe_addrs,
					    const struct variable *variable)
{
	struct resolver *resolver = eval->resolver;
	const struct typed_object object = typed_object__of_variable(eval, variable);
	struct resolved_arg resolved = { variable->name };
	Dwarf_Die die = variable->die;
	struct listed_variable listed = {
		arena__strdup(resolver->arena, variable->name),
		arena__adopt(resolver->arena,
			     die.addr ? ctype__spell_die(&die) : ctype__spell(&object.type)),
		variable->is_global,
	};

	error__free(resolved_arg__of_object(resolver, &object, NULL, &resolved));
	array_for_each (const struct probe_addr, moved_to, probe_addrs)
		resolved.fetch = probe_addr__check(resolver, moved_to, resolved.fetch);
	if (die.addr && !variable->is_global)
		listed.ranges = describe_ranges(resolver, eval->srcloc, die);
	/* Some member of a struct in pieces can be named, whichever piece is missing. */
	if (object.location->kind == LOCATION_PIECES && !location__is_nowhere(object.location) &&
	    !ctype__is_number(&object.type))
		return listed;
	set_availability(resolver, &resolved, &listed);
	return listed;
}

/* As FUNC+OFFSET, with a mangled symbol under the name that the source gives it. */
static const char *name_site(struct resolver *resolver, const struct srcloc *srcloc)
{
	const char *site = resolver__name_address(resolver, srcloc__start(resolver, srcloc));
	Dwarf_Die subprogram = srcloc->subprogram;

	if (!g_str_has_prefix(site, "_Z") || !srcloc->has_dwarf || !dwarf_diename(&subprogram) ||
	    strchr(site, '.'))
		return site;
	return arena__printf(resolver->arena, "%s%s", dwarf_diename(&subprogram),
			     strrchr(site, '+'));
}

static struct error *list_srcloc(struct resolver *resolver, const struct spec *spec,
				 struct srcloc srcloc, bool with_globals, GArray *sites)
{
	struct eval_context eval = { resolver, &srcloc };
	g_autoptr(GArray) variables = array__new(struct variable);
	g_autoptr(GArray) probe_addrs = array__new(struct probe_addr);
	g_autoptr(GArray) operands = array__new(struct typed_object);
	struct listed_variable *listed;
	struct listed_site site = { name_site(resolver, &srcloc) };

	if (spec__wants_prologue_skipped(spec))
		prologue__skip(resolver, &srcloc);
	eval.site = srcloc.address;
	if (srcloc.marker)
		marker__list_objects(&eval, operands);
	if (srcloc.has_dwarf || !srcloc.marker)
		TRY(scope__list(resolver, &srcloc, variables));
	if (srcloc.stands_for_call && loop__opens(resolver, &srcloc))
		loop__find_probe_addrs(resolver, &srcloc, probe_addrs);
	else if (srcloc.moved_to)
		g_array_append_vals(probe_addrs, srcloc.moved_to, 1);
	if (with_globals)
		scope__list_globals(&srcloc, variables);
	site.variables = listed = arena__make(resolver->arena, struct listed_variable,
					      operands->len + variables->len);
	array_for_each (const struct typed_object, operand, operands) {
		listed[site.variable_count] =
			list_operand(resolver, operand, site.variable_count + 1);
		site.variable_count++;
	}
	array_for_each (const struct variable, variable, variables)
		listed[site.variable_count++] = list_variable(&eval, probe_addrs, variable);
	g_array_append_val(sites, site);
	return NULL;
}

static struct error *list_point(struct resolver *resolver, const struct spec *spec, GArray *srclocs,
				bool with_globals, GArray *sites)
{
	struct error *err = NULL;

	array_for_each (struct srcloc, srcloc, srclocs) {
		error__free(err);
		err = list_srcloc(resolver, spec, *srcloc, with_globals, sites);
	}
	/* Of a glob's functions, those that have no debug data are left out. */
	if (sites->len)
		error__free(g_steal_pointer(&err));
	return err;
}

struct error *resolve__list_variables(struct targets *targets, const struct spec *specs,
				      size_t spec_count, const struct resolve_options *options,
				      bool with_globals, struct arena *arena, GPtrArray *answers)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GPtrArray) srclocs = g_ptr_array_new();
	autofree(resolver) resolver = NULL;
	struct target *target;

	TRY(targets__get(targets, &specs->target, &target));
	resolver = resolver__new(target, options, arena);
	resolver->lists_variables = true;
	for (size_t i = 0; i < spec_count; i++) {
		if (!resolver->in_kernel && specs[i].point.kind != POINT_MARKER)
			TRY(target__need_dwarf(target));
		g_ptr_array_add(all, (void *)&specs[i]);
	}
	TRY(points__find(resolver, all, srclocs));
	g_ptr_array_set_free_func(answers, (GDestroyNotify)g_array_unref);
	for (size_t i = 0; i < spec_count; i++) {
		g_ptr_array_add(answers, array__new(struct listed_site));
		TRY(list_point(resolver, &specs[i], srclocs->pdata[i], with_globals,
			       answers->pdata[i]));
	}
	return NULL;
}
