/* What to say about an argument that cannot be had. */
#include <string.h>

#include "util/resolve/code/loop.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/point/lines.h"

static const struct reading *find_reading(const GArray *readings, const struct arg_spec *arg)
{
	array_for_each (const struct reading, reading, readings)
		if (reading->arg == arg)
			return reading;
	return NULL;
}

static bool is_available_at(struct resolver *resolver, const struct place *place,
			    const struct arg_spec *arg)
{
	const struct spec alone = { .args = arg, .arg_count = 1 };
	g_autoptr(GArray) readings = array__new(struct reading);
	struct reading *reading;

	error__free(readings__collect(&(struct moment){ resolver, place, place->address }, &alone,
				      SITE_PLAIN, readings));
	if (!readings->len)
		return false;
	reading = &g_array_index(readings, struct reading, 0);
	if (!resolver->options->live)
		reading__spell(resolver, 0, reading);
	return reading__is_available(reading);
}

/* Names the lines near @place at which a probe would get @arg. Returns "" if there are none. */
static char *name_better_lines(struct resolver *resolver, const struct place *place,
			       const struct arg_spec *arg)
{
	g_autoptr(GArray) copies = array__new(struct place);
	g_autoptr(GArray) statements = array__new(struct statement);
	g_autoptr(GArray) lines = array__new(unsigned int);
	g_autoptr(GArray) stretches = NULL;
	struct stretch *stretch;

	g_array_append_val(copies, *place);
	stretches = stretches__of_functions(resolver, copies);
	if (!stretches->len || arg->kind != ARG_EXPRESSION)
		return g_strdup("");
	stretch = &g_array_index(stretches, struct stretch, 0);
	statements__list(resolver, &stretch->die, &stretch->filter, statements);
	g_array_set_size(copies, 0);
	statements__choose_places(resolver, statements, copies);
	array_for_each (const struct place, other, copies)
		if (other->line != place->line && !loop__opens(resolver, other) &&
		    is_available_at(resolver, other, arg))
			g_array_append_val(lines, other->line);
	return lines__name_nearest(lines, place->line, dwarf_diename(&stretch->die) ?: place->name,
				   stretch->top);
}

static bool is_result(const struct arg_spec *arg)
{
	return expr__leaf(arg->expr)->op == EXPR_RESULT;
}

static struct error *explain(struct resolver *resolver, const struct draft *draft,
			     const struct reading *reading)
{
	g_autofree char *lines = draft->is_paired
					 ? g_strdup("")
					 : name_better_lines(resolver, &draft->place, reading->arg);
	struct error *err;

	if (is_result(reading->arg))
		return error__new(
			ERROR_NOT_FOUND,
			"%s of %s is unavailable because %s.\nLeave it out, or name the bare register, %%%s.",
			reading->arg->value, resolver__name_address(resolver, draft->place.address),
			reading->fetch->text,
			resolver->arch->registers[resolver->arch->result].name);
	if (reading->problem) {
		err = error__copy(reading->problem);
	} else {
		err = error__new(
			ERROR_NOT_FOUND,
			"Failed to find the location of the '%s' variable at this address.\nAt %s, %s is unavailable because %s.",
			reading->arg->kind == ARG_EXPRESSION ? expr__leaf(reading->arg->expr)->text
							     : reading->arg->value,
			resolver__name_address(resolver, draft->place.address), reading->arg->value,
			reading->fetch->text);
		if (!*lines)
			return error__hint(
				err,
				"Use -V with the --range option to show the location range of each variable.");
	}
	return *lines ? error__hint(err, "It is available at %s.", lines) : err;
}

static struct error *check_argument(struct resolver *resolver, const struct spec *spec,
				    const struct arg_spec *arg, GArray *drafts)
{
	const struct draft *example = NULL;
	const struct reading *reason = NULL;
	guint missing = 0;

	array_for_each (struct draft, draft, drafts) {
		const struct reading *reading = find_reading(draft->readings, arg);

		if (!reading || reading__is_available(reading))
			continue;
		draft->lacks_argument = true;
		missing++;
		/* "Optimised out" says more than that another function lacks it. */
		if (!reason || (reason->problem && !reading->problem)) {
			example = draft;
			reason = reading;
		}
	}
	if (reason && missing == drafts->len && !(is_result(arg) && spec__is_glob(spec)))
		return explain(resolver, example, reason);
	if (reason)
		log__note(resolver->options->log,
			  "%s: %s is unavailable at %u of %u sites%s. At %s, %s.", spec->point.text,
			  arg->value, missing, drafts->len,
			  resolver->options->live ? "" : ", which go into events without it",
			  resolver__name_address(resolver, example->place.address),
			  reason->fetch->text);
	return NULL;
}

struct error *drafts__check_arguments(struct resolver *resolver, const struct spec *spec,
				      GArray *drafts)
{
	for (size_t i = 0; i < spec->arg_count; i++)
		TRY(check_argument(resolver, spec, &spec->args[i], drafts));
	array_for_each (const struct draft, draft, drafts)
		array_for_each (const struct reading, reading, draft->readings)
			if (reading->is_operand && !reading__is_available(reading))
				log__note(resolver->options->log,
					  "%s: %s is unavailable because %s.", draft->place.name,
					  reading->name, reading->fetch->text);
	return NULL;
}
