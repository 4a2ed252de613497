/* The function names of all definitions are sought together, and then each point is finished by its
 * kind. */
#include "util/resolve/point/points.h"

#include <inttypes.h>
#include <string.h>

#include "util/base/glob.h"
#include "util/base/suggest.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/probe_addr.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/functions.h"
#include "util/resolve/point/lines.h"
#include "util/target/kernel.h"

struct error *spec__blame(const struct spec *spec, struct error *err)
{
	return spec->origin ? error__prefix(err, "%s: ", spec->origin) : err;
}

static struct error *find_address(struct resolver *resolver, const struct point *point,
				  GArray *places)
{
	uint64_t address = point->offset;
	const bool is_mapped =
		resolver->in_kernel
			? target__from_runtime(resolver->target, point->offset, &address) ||
				  !resolver->identity->is_running
			: target__address_of_offset(resolver->target, point->offset, &address);
	struct place place;

	if (!is_mapped || !target__is_code(resolver->target, address))
		return error__hint(resolver__no_point(resolver, point),
				   "0x%" PRIx64 " is not %s the code of %s.", point->offset,
				   resolver->in_kernel ? "a run-time address in"
						       : "a file offset in",
				   resolver->identity->name);
	place = place__at(resolver, address);
	g_array_append_val(places, place);
	return place.is_entry ? NULL : place__check_boundary(resolver, &place);
}

static struct error *find_markers(struct resolver *resolver, const struct point *point,
				  GArray *places)
{
	g_autoptr(GArray) markers = array__new(struct marker);
	autofree(suggestions) suggestions = suggestions__new(point->name);

	if (resolver->in_kernel)
		return error__new(
			ERROR_NOT_FOUND,
			"Probe point '%s' not found.\nSDT markers are in programs and libraries: name one with -x.",
			point->text);
	TRY(target__markers(resolver->target, markers));
	array_for_each (const struct marker, marker, markers) {
		struct instruction nop;
		struct place place;

		suggestions__offer(suggestions, marker->name);
		if (!glob__match(point->name, marker->name) ||
		    !target__is_code(resolver->target, marker->address) ||
		    (point->provider && !glob__match(point->provider, marker->provider)))
			continue;
		if (!instruction__decode(resolver, marker->address, &nop) || !nop.is_padding)
			return error__new(ERROR_DAMAGED,
					  "%s is damaged: its marker %s is not at a no-op.",
					  resolver->identity->name, marker->name);
		place = place__at(resolver, marker->address);
		place.name = marker->name;
		place.marker = arena__copy(resolver->arena, marker, sizeof(*marker));
		g_array_append_val(places, place);
	}
	if (places->len)
		return NULL;
	return suggestions__hint(
		suggestions,
		error__new(
			ERROR_NOT_FOUND,
			"Probe point '%s' not found.\n%s has %u SDT markers; -D '%%*' lists them.",
			point->text, resolver->identity->name, markers->len));
}

static struct error *move_by_offset(struct resolver *resolver, uint64_t offset, struct place *place)
{
	const struct body *body = body__of(resolver, place);
	const uint64_t start = place__start(resolver, place), address = start + offset;
	const char *name = place->name;
	struct symbol symbol = { 0 };

	target__symbol_at(resolver->target, place->address, &symbol);
	if (offset > UINT32_MAX ||
	    (body__find(body, address) < 0 && address - symbol.address >= symbol.size))
		return error__new(ERROR_NOT_FOUND,
				  "Offset %" PRIu64
				  " is bigger than the size of %s\nThe function has %" PRIu64
				  " bytes.",
				  offset, name, symbol.address + symbol.size - start);
	*place = place__at(resolver, address);
	place->name = name;
	place->sees_callers = true;
	place->is_entry = place->is_entry && place__start(resolver, place) == address;
	return place__check_boundary(resolver, place);
}

/* An offset is about one function's code, so inlined copies count only if there is no other. */
static struct error *find_offsets(struct resolver *resolver, uint64_t offset, const GArray *copies,
				  GArray *places)
{
	for (int inlined = 0; inlined <= 1 && !places->len; inlined++) {
		array_for_each (const struct place, copy, copies) {
			struct place place = *copy;

			if (copy->is_inlined != inlined)
				continue;
			TRY(move_by_offset(resolver, offset, &place));
			g_array_append_val(places, place);
		}
	}
	return NULL;
}

/* @places comes with the copies of the function. */
static struct error *find_in_functions(struct resolver *resolver, const struct point *point,
				       GArray *places)
{
	g_autoptr(GArray) stretches = NULL;
	g_autoptr(GArray) copies = NULL;

	if (point__names_lines(point) || (point->file && !places->len))
		TRY(target__need_dwarf(resolver->target));
	if (!places->len)
		return functions__not_found(resolver, point);
	if (!point__names_lines(point) && !point->offset)
		return NULL;
	copies = g_array_copy(places);
	g_array_set_size(places, 0);
	if (point->offset)
		return find_offsets(resolver, point->offset, copies, places);
	TRY(copies__check_lines(resolver, copies));
	stretches = stretches__of_functions(resolver, copies);
	return lines__find_places(resolver, point, stretches, places);
}

static bool is_declared_at(struct place *place, unsigned int line)
{
	return place->has_dwarf && die__number(&place->function, DW_AT_decl_line) == line;
}

/* The first @count of @places are rows. A copy in an unrolled loop has one for each call. */
static void add_calls(const struct place *copy, GArray *places, guint count)
{
	const guint before = places->len;

	for (guint i = 0; i < count && copy->is_inlined; i++) {
		const struct place row = g_array_index(places, struct place, i);

		if (die__same(&row.function, &copy->function))
			g_array_append_val(places, row);
	}
	if (places->len - before < 2)
		g_array_append_val(g_array_set_size(places, before), *copy);
}

/* The line of a function's name means its calls, and not every copy has a row for that line. */
static struct error *widen_heading(struct resolver *resolver, const struct point *point,
				   GArray *places)
{
	g_autoptr(GArray) queries = array__new(struct function_query);
	g_autoptr(GArray) copies = array__new(struct place);
	g_autofree char *name = NULL;
	struct point function = *point;
	const guint found = places->len;

	array_for_each (struct place, place, places)
		if (!is_declared_at(place, point->line) ||
		    strcmp(place->name, g_array_index(places, struct place, 0).name) != 0)
			return NULL;
	name = glob__escape(g_array_index(places, struct place, 0).name);
	function.name = name;
	array__push(queries, function_query, &function, false, copies);
	TRY(functions__find(resolver, queries, NULL));
	array_for_each (struct place, copy, copies)
		if (is_declared_at(copy, point->line))
			add_calls(copy, places, found);
	if (places->len > found)
		places__sort(g_array_remove_range(places, 0, found));
	return NULL;
}

static struct error *find_places(struct resolver *resolver, const struct point *point,
				 GArray *places)
{
	g_autoptr(GArray) stretches = NULL;

	switch (point->kind) {
	case POINT_FUNCTION:
		return find_in_functions(resolver, point, places);
	case POINT_SOURCE:
		TRY(stretches__of_file(resolver, point->file, &stretches));
		TRY(lines__find_places(resolver, point, stretches, places));
		return widen_heading(resolver, point, places);
	case POINT_ADDRESS:
		return find_address(resolver, point, places);
	default:
		return find_markers(resolver, point, places);
	}
}

/* Whether the point is where each call begins, with no regard to its return. */
static bool means_calls(const struct resolver *resolver, const struct point *point)
{
	return point->kind == POINT_FUNCTION && !point__names_lines(point) && !point->offset &&
	       !point->is_return && !resolver->options->pair_calls;
}

static bool symbols_suffice(const struct resolver *resolver, const struct spec *spec)
{
	const struct resolve_options *options = resolver->options;
	const struct point *point = &spec->point;

	return resolver->in_kernel && options->live && options->inlines == INLINES_NONE &&
	       !spec->arg_count && means_calls(resolver, point) && !strchr(point->name, '.') &&
	       !point->file;
}

struct error *points__find(struct resolver *resolver, const GPtrArray *specs, GPtrArray *answers)
{
	g_autoptr(GArray) queries = array__new(struct function_query);

	g_ptr_array_set_free_func(answers, (GDestroyNotify)g_array_unref);
	ptr_array_for_each (const struct spec, spec, specs) {
		const struct function_query query = {
			&spec->point, point__names_lines(&spec->point), array__new(struct place),
			symbols_suffice(resolver, spec), means_calls(resolver, &spec->point)
		};

		g_ptr_array_add(answers, query.places);
		if (spec->point.kind == POINT_FUNCTION)
			g_array_append_val(queries, query);
	}
	TRY(functions__find(resolver, queries, NULL));
	for (guint i = 0; i < specs->len; i++) {
		const struct spec *spec = specs->pdata[i];
		struct error *err = find_places(resolver, &spec->point, answers->pdata[i]);

		if (err)
			return spec__blame(spec, err);
	}
	return NULL;
}
