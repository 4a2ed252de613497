/*
 * The function names of all definitions are sought together, and then each point is finished by its
 * kind.
 */
#include "util/resolve/point/points.h"

#include <inttypes.h>
#include <string.h>

#include "util/base/glob.h"
#include "util/base/suggest.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/probe_addr.h"
#include "util/resolve/core/srcloc.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/point/erased_calls.h"
#include "util/resolve/point/functions.h"
#include "util/resolve/point/lines.h"
#include "util/target/kernel.h"

struct error *spec__blame(const struct spec *spec, struct error *err)
{
	return spec->origin ? error__prefix(err, "%s: ", spec->origin) : err;
}

static struct error *find_address(struct resolver *resolver, const struct point *point,
				  GArray *srclocs)
{
	uint64_t address = point->offset;
	const bool is_mapped =
		resolver->in_kernel
			? target__from_runtime(resolver->target, point->offset, &address) ||
				  !resolver->identity->is_running
			: target__address_of_offset(resolver->target, point->offset, &address);
	struct srcloc srcloc;

	if (!is_mapped || !target__is_code(resolver->target, address))
		return error__hint(resolver__no_point(resolver, point),
				   "0x%" PRIx64 " is not %s the code of %s.", point->offset,
				   resolver->in_kernel ? "a run-time address in"
						       : "a file offset in",
				   resolver->identity->name);
	srcloc = srcloc__at(resolver, address);
	g_array_append_val(srclocs, srcloc);
	return srcloc.is_entry ? NULL : srcloc__check_boundary(resolver, &srcloc);
}

static struct error *find_markers(struct resolver *resolver, const struct point *point,
				  GArray *srclocs)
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
		struct srcloc srcloc;

		suggestions__offer(suggestions, marker->name);
		if (!glob__match(point->name, marker->name) ||
		    !target__is_code(resolver->target, marker->address) ||
		    (point->provider && !glob__match(point->provider, marker->provider)))
			continue;
		if (!instruction__decode(resolver, marker->address, &nop) || !nop.is_padding)
			return error__new(ERROR_DAMAGED,
					  "%s is damaged: its marker %s is not at a no-op.",
					  resolver->identity->name, marker->name);
		srcloc = srcloc__at(resolver, marker->address);
		srcloc.name = marker->name;
		srcloc.marker = arena__copy(resolver->arena, marker, sizeof(*marker));
		g_array_append_val(srclocs, srcloc);
	}
	if (srclocs->len)
		return NULL;
	return suggestions__hint(
		suggestions,
		error__new(
			ERROR_NOT_FOUND,
			"Probe point '%s' not found.\n%s has %u SDT markers; -F '%%*' lists them.",
			point->text, resolver->identity->name, markers->len));
}

static struct error *move_by_offset(struct resolver *resolver, uint64_t offset,
				    struct srcloc *srcloc)
{
	const struct body *body = body__of(resolver, srcloc);
	const uint64_t start = srcloc__start(resolver, srcloc), address = start + offset;
	const char *name = srcloc->name;
	struct symbol symbol = { 0 };

	target__symbol_at(resolver->target, srcloc->address, &symbol);
	if (offset > UINT32_MAX ||
	    (body__find(body, address) < 0 && address - symbol.address >= symbol.size))
		return error__new(ERROR_NOT_FOUND,
				  "Offset %" PRIu64
				  " is bigger than the size of %s\nThe function has %" PRIu64
				  " bytes.",
				  offset, name, symbol.address + symbol.size - start);
	*srcloc = srcloc__at(resolver, address);
	srcloc->name = name;
	srcloc->sees_callers = true;
	srcloc->is_entry = srcloc->is_entry && srcloc__start(resolver, srcloc) == address;
	return srcloc__check_boundary(resolver, srcloc);
}

/* An offset is about one function's code, so inlined instances count only if there is no other. */
static struct error *find_offsets(struct resolver *resolver, uint64_t offset,
				  const GArray *instances, GArray *srclocs)
{
	for (int inlined = 0; inlined <= 1 && !srclocs->len; inlined++) {
		array_for_each (const struct srcloc, instance, instances) {
			struct srcloc srcloc = *instance;

			if (instance->is_inlined != inlined)
				continue;
			TRY(move_by_offset(resolver, offset, &srcloc));
			g_array_append_val(srclocs, srcloc);
		}
	}
	return NULL;
}

/* @srclocs comes with the instances of the function. */
static struct error *find_in_functions(struct resolver *resolver, const struct point *point,
				       bool may_borrow, GArray *srclocs)
{
	g_autoptr(GArray) source_ranges = NULL;
	g_autoptr(GArray) instances = NULL;

	if (point__names_lines(point) || (point->file && !srclocs->len))
		TRY(target__need_dwarf(resolver->target));
	if (!srclocs->len)
		return functions__not_found(resolver, point);
	if (!point__names_lines(point) && !point->offset)
		return NULL;
	instances = g_array_copy(srclocs);
	g_array_set_size(srclocs, 0);
	if (point->offset)
		return find_offsets(resolver, point->offset, instances, srclocs);
	TRY(instances__check_lines(resolver, instances));
	source_ranges = source_ranges__of_functions(resolver, instances);
	return lines__find_srclocs(resolver, point, source_ranges, may_borrow, srclocs);
}

static bool is_declared_at(struct srcloc *srcloc, unsigned int line)
{
	return srcloc->has_dwarf && die__number(&srcloc->function, DW_AT_decl_line) == line;
}

/* The line of a function's name means its calls, and not every instance has a row for that line. */
static struct error *widen_heading(struct resolver *resolver, const struct point *point,
				   GArray *srclocs)
{
	g_autoptr(GArray) queries = array__new(struct function_query);
	g_autoptr(GArray) instances = array__new(struct srcloc);
	g_autofree char *name = NULL;
	struct point function = *point;
	const guint found = srclocs->len;

	array_for_each (struct srcloc, srcloc, srclocs)
		if (!is_declared_at(srcloc, point->line) ||
		    strcmp(srcloc->name, g_array_index(srclocs, struct srcloc, 0).name) != 0)
			return NULL;
	name = glob__escape(g_array_index(srclocs, struct srcloc, 0).name);
	function.name = name;
	array__push(queries, function_query, &function, false, instances, .wants_calls = true);
	TRY(functions__find(resolver, queries, NULL));
	array_for_each (struct srcloc, instance, instances)
		if (is_declared_at(instance, point->line))
			g_array_append_val(srclocs, *instance);
	if (srclocs->len > found)
		srclocs__sort(g_array_remove_range(srclocs, 0, found));
	return NULL;
}

/* Another place has other values. Kept events stay where perf has them. */
static bool spec__may_borrow(const struct resolver *resolver, const struct spec *spec)
{
	return resolver->options->live && !spec->arg_count && !spec->implied_count;
}

struct error *spec__find_srclocs(struct resolver *resolver, const struct spec *spec,
				 GArray *srclocs)
{
	const struct point *point = &spec->point;
	const bool may_borrow = spec__may_borrow(resolver, spec);
	g_autoptr(GArray) source_ranges = NULL;

	switch (point->kind) {
	case POINT_FUNCTION:
		return find_in_functions(resolver, point, may_borrow, srclocs);
	case POINT_SOURCE:
		TRY(source_ranges__of_file(resolver, point->file, &source_ranges));
		TRY(lines__find_srclocs(resolver, point, source_ranges, may_borrow, srclocs));
		return point->last_line ? NULL : widen_heading(resolver, point, srclocs);
	case POINT_ADDRESS:
		return find_address(resolver, point, srclocs);
	default:
		return find_markers(resolver, point, srclocs);
	}
}

/* Whether the point is where each call begins, with no regard to its return. */
static bool means_calls(const struct resolver *resolver, const struct point *point)
{
	return point->kind == POINT_FUNCTION && !point__names_lines(point) && !point->offset &&
	       !point->is_return && !resolver->options->pair_calls;
}

static bool may_borrow_for_calls(const struct resolver *resolver, const struct spec *spec)
{
	return spec__may_borrow(resolver, spec) && means_calls(resolver, &spec->point) &&
	       !resolver->in_kernel && resolver->options->inlines != INLINES_NONE &&
	       !glob__is_wild(spec->point.name) && !spec->point.file;
}

static bool symbols_suffice(const struct resolver *resolver, const struct spec *spec)
{
	const struct resolve_options *options = resolver->options;
	const struct point *point = &spec->point;

	return resolver->in_kernel && options->live && options->inlines == INLINES_NONE &&
	       !spec->arg_count && means_calls(resolver, point) && !strchr(point->name, '.') &&
	       !point->file;
}

struct error *points__find_functions(struct resolver *resolver, const GPtrArray *specs,
				     GPtrArray *answers)
{
	g_autoptr(GArray) queries = array__new(struct function_query);

	g_ptr_array_set_free_func(answers, (GDestroyNotify)g_array_unref);
	while (answers->len < specs->len) {
		const struct spec *spec = specs->pdata[answers->len];
		const struct function_query query = { &spec->point,
						      point__names_lines(&spec->point),
						      array__new(struct srcloc),
						      symbols_suffice(resolver, spec),
						      means_calls(resolver, &spec->point),
						      spec->target.is_implied,
						      may_borrow_for_calls(resolver, spec) };

		g_ptr_array_add(answers, query.srclocs);
		if (spec->point.kind == POINT_FUNCTION)
			g_array_append_val(queries, query);
	}
	if (queries->len)
		TRY(functions__find(resolver, queries, NULL));
	erased_calls__add_srclocs(resolver, queries);
	return NULL;
}

/* For a kept return of an exported function, DWARF would only say how many copies are inlined. */
static bool are_exported_returns(struct resolver *resolver, const GPtrArray *specs)
{
	if (resolver->in_kernel || resolver->options->live ||
	    resolver->options->inlines == INLINES_ALL)
		return false;
	ptr_array_for_each (const struct spec, spec, specs) {
		const struct point *point = &spec->point;
		g_autoptr(GArray) matches = NULL;

		if (point->kind != POINT_FUNCTION || !point->is_return || point->file ||
		    spec->arg_count)
			return false;
		matches = resolver__symbols_named(resolver, point->name);
		if (matches->len != 1 ||
		    !g_array_index(matches, struct symbol_match, 0).symbol.is_global)
			return false;
	}
	return true;
}

void points__forgo_needless_dwarf(struct resolver *resolver, const GPtrArray *specs)
{
	if (are_exported_returns(resolver, specs) && target__forgo_costly_dwarf(resolver->target))
		log__note(
			resolver->options->log,
			"Inlined copies have no return. --inlines reads the debug data of %s, and says if there are any.",
			resolver->identity->name);
}

struct error *points__find(struct resolver *resolver, const GPtrArray *specs, GPtrArray *answers)
{
	TRY(points__find_functions(resolver, specs, answers));
	for (guint i = 0; i < specs->len; i++) {
		const struct spec *spec = specs->pdata[i];
		struct error *err = spec__find_srclocs(resolver, spec, answers->pdata[i]);

		if (err)
			return spec__blame(spec, err);
	}
	return NULL;
}
