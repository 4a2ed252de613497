/* What to say about an argument that cannot be had. */
#include <string.h>

#include "util/resolve/code/loop.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/point/lines.h"

static const struct resolved_arg *find_resolved_arg(const GArray *resolved_args,
						    const struct arg_spec *arg)
{
	array_for_each (const struct resolved_arg, resolved, resolved_args)
		if (resolved->arg == arg)
			return resolved;
	return NULL;
}

static bool is_available_at(struct resolver *resolver, const struct srcloc *srcloc,
			    const struct arg_spec *arg)
{
	const struct spec alone = { .args = arg, .arg_count = 1 };
	g_autoptr(GArray) resolved_args = array__new(struct resolved_arg);
	struct resolved_arg *resolved;

	error__free(
		resolved_args__collect(&(struct eval_context){ resolver, srcloc, srcloc->address },
				       &alone, SITE_PLAIN, resolved_args));
	if (!resolved_args->len)
		return false;
	resolved = &g_array_index(resolved_args, struct resolved_arg, 0);
	if (!resolver->options->live)
		resolved_arg__spell(resolver, &(struct site){ SITE_PLAIN }, resolved);
	return resolved_arg__is_available(resolved);
}

/* Names the lines near @srcloc at which a probe would get @arg. Returns "" if there are none. */
static char *name_better_lines(struct resolver *resolver, const struct srcloc *srcloc,
			       const struct arg_spec *arg)
{
	g_autoptr(GArray) instances = array__new(struct srcloc);
	g_autoptr(GArray) statements = array__new(struct statement);
	g_autoptr(GArray) lines = array__new(unsigned int);
	g_autoptr(GArray) source_ranges = NULL;
	struct source_range *source_range;

	g_array_append_val(instances, *srcloc);
	source_ranges = source_ranges__of_functions(resolver, instances);
	if (!source_ranges->len || arg->kind != ARG_EXPRESSION)
		return g_strdup("");
	source_range = &g_array_index(source_ranges, struct source_range, 0);
	statements__list(resolver, &source_range->die, &source_range->filter, statements);
	g_array_set_size(instances, 0);
	statements__choose_srclocs(resolver, statements, instances);
	array_for_each (const struct srcloc, other, instances)
		if (other->line != srcloc->line && !loop__opens(resolver, other) &&
		    is_available_at(resolver, other, arg))
			g_array_append_val(lines, other->line);
	return lines__name_nearest(lines, srcloc->line,
				   dwarf_diename(&source_range->die) ?: srcloc->name,
				   source_range->top);
}

static bool is_result(const struct arg_spec *arg)
{
	return expr__leaf(arg->expr)->op == EXPR_RESULT;
}

static struct error *explain(struct resolver *resolver, const struct candidate *candidate,
			     const struct resolved_arg *resolved)
{
	g_autofree char *lines =
		candidate->is_paired || (resolved->arg->is_implied && resolved->problem)
			? g_strdup("")
			: name_better_lines(resolver, &candidate->srcloc, resolved->arg);
	struct error *err;

	if (is_result(resolved->arg) && !resolved->problem)
		return error__new(
			ERROR_NOT_FOUND,
			"%s of %s is unavailable because %s.\nLeave it out, or name the bare register, %%%s.",
			resolved->arg->value,
			resolver__name_address(resolver, candidate->srcloc.address),
			resolved->fetch->text,
			resolver->arch->registers[resolver->arch->result].name);
	if (resolved->problem) {
		err = error__copy(resolved->problem);
	} else {
		err = error__new(
			ERROR_NOT_FOUND,
			"Failed to find the location of the '%s' variable at this address.\nAt %s, %s is unavailable because %s.",
			resolved->arg->kind == ARG_EXPRESSION &&
					expr__leaf(resolved->arg->expr)->op == EXPR_NAME
				? expr__leaf(resolved->arg->expr)->text
				: resolved->arg->value,
			resolver__name_address(resolver, candidate->srcloc.address),
			resolved->arg->value, resolved->fetch->text);
		if (!*lines)
			return error__hint(
				err,
				"Use -V with the --range option to show the location range of each variable.");
	}
	return *lines ? error__hint(err, "It is available at %s.", lines) : err;
}

static struct error *check_argument(struct resolver *resolver, const struct spec *spec,
				    const struct arg_spec *arg, GArray *candidates)
{
	const struct candidate *example = NULL;
	const struct resolved_arg *reason = NULL;
	guint missing = 0;

	array_for_each (struct candidate, candidate, candidates) {
		const struct resolved_arg *resolved =
			find_resolved_arg(candidate->resolved_args, arg);

		if (!resolved || resolved_arg__is_available(resolved))
			continue;
		candidate->lacks_argument = true;
		missing++;
		/* "Optimised out" says more than that another function lacks it. */
		if (!reason || (reason->problem && !resolved->problem)) {
			example = candidate;
			reason = resolved;
		}
	}
	if (reason && missing == candidates->len && !(is_result(arg) && spec__is_glob(spec)))
		return explain(resolver, example, reason);
	if (reason && !(arg->is_implied && (reason->problem || is_result(arg))))
		log__note(resolver->options->log,
			  "%s: %s is unavailable at %u of %u sites%s. At %s, %s.", spec->point.text,
			  arg->value, missing, candidates->len,
			  resolver->options->live ? "" : ", which go into events without it",
			  resolver__name_address(resolver, example->srcloc.address),
			  reason->fetch->text);
	return NULL;
}

/* The query judges one that no site has, since another event may. */
static void check_implied(struct resolver *resolver, const struct spec *spec,
			  const struct arg_spec *arg, GArray *candidates)
{
	const struct error *problem = arena__own(resolver->arena, error__free,
						 check_argument(resolver, spec, arg, candidates));

	array_for_each (struct candidate, candidate, candidates)
		array_for_each (struct resolved_arg, resolved, candidate->resolved_args)
			if (problem && resolved->arg == arg)
				resolved->problem = problem;
}

struct error *candidates__check_arguments(struct resolver *resolver, const struct spec *spec,
					  GArray *candidates)
{
	for (size_t i = 0; i < spec->arg_count; i++)
		TRY(check_argument(resolver, spec, &spec->args[i], candidates));
	for (size_t i = 0; i < spec->implied_count; i++)
		check_implied(resolver, spec, &spec->implied[i], candidates);
	array_for_each (const struct candidate, candidate, candidates)
		array_for_each (const struct resolved_arg, resolved, candidate->resolved_args)
			if (resolved->is_operand && !resolved_arg__is_available(resolved))
				log__note(resolver->options->log,
					  "%s: %s is unavailable because %s.",
					  candidate->srcloc.name, resolved->name,
					  resolved->fetch->text);
	return NULL;
}
