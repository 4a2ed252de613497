#include <string.h>

#include "util/resolve/code/exits.h"
#include "util/resolve/code/loop.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/code/return_hazard.h"
#include "util/resolve/event/draft.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/event/site.h"

struct drafter {
	struct resolver *resolver;
	const struct spec *spec;
	bool prefers_exits; /* some copy needs them, and one kept event cannot have both kinds */
	GArray *drafts;
	GArray *readings; /* of the latest site */
	GArray *no_readings; /* shared by the drafts that have none */
	size_t skipped, unlisted, inlined;
	const char *first_refusal;
};

static void draft__clear(struct draft *draft)
{
	g_clear_pointer(&draft->sites, g_free);
	g_clear_pointer(&draft->readings, g_array_unref);
	g_clear_pointer(&draft->signature, g_ptr_array_unref);
}

static bool has_argument(const struct spec *spec, bool (*test)(const struct arg_spec *))
{
	for (size_t i = 0; i < spec->arg_count; i++)
		if (test(&spec->args[i]))
			return true;
	return false;
}

static bool is_named(const struct arg_spec *arg)
{
	return arg->kind != ARG_RAW;
}

static bool is_numbered(const struct arg_spec *arg)
{
	return arg->kind == ARG_RAW && strstr(arg->value, "$arg");
}

static bool means_entry_state(const struct arg_spec *arg)
{
	return is_numbered(arg) ||
	       (arg->kind == ARG_RAW && (strchr(arg->value, '%') || strstr(arg->value, "$stack")));
}

bool spec__wants_prologue_skipped(const struct spec *spec)
{
	return !spec->point.offset && spec->point.kind != POINT_MARKER &&
	       !has_argument(spec, means_entry_state);
}

static struct error *add_site(struct drafter *drafter, const struct site_request *request,
			      struct draft *draft, const char **refusal)
{
	GArray *readings = drafter->readings;
	struct site site;

	TRY(site__make(drafter->resolver, request, &site, readings, refusal));
	if (*refusal)
		return NULL;
	draft->sites = g_renew(struct site, draft->sites, draft->site_count + 1);
	draft->sites[draft->site_count++] = site;
	if (!draft->readings) {
		draft->readings =
			readings->len ? g_array_copy(readings) : g_array_ref(drafter->no_readings);
		return NULL;
	}
	for (guint i = 0; i < MIN(readings->len, draft->readings->len); i++)
		if (g_array_index(readings, struct reading, i).after_call)
			g_array_index(draft->readings, struct reading, i) =
				g_array_index(readings, struct reading, i);
	return NULL;
}

static struct place where_variables_are(struct drafter *drafter, struct place place)
{
	if (has_argument(drafter->spec, is_named) && spec__wants_prologue_skipped(drafter->spec))
		prologue__skip(drafter->resolver, &place);
	return place;
}

/* A return probe is set each time that the first instruction runs. */
static bool needs_exits(struct resolver *resolver, const struct place *entry)
{
	return (!resolver->in_kernel && return_hazard__find(resolver, entry)) ||
	       loop__opens(resolver, entry);
}

/* Finds the function's exits if they are to be probed. Returns NULL, or why no way is safe. */
static const char *choose_exits(struct drafter *drafter, const struct place *entry,
				struct draft *draft, GArray *exits)
{
	struct resolver *resolver = drafter->resolver;
	const bool are_needed = needs_exits(resolver, entry);
	const char *obstacle;

	if (!are_needed && !drafter->prefers_exits &&
	    !(resolver->options->live && !resolver->in_kernel))
		return NULL;
	obstacle = exits__find(resolver, entry, TAIL_CALL_FAILS, exits);
	if (obstacle && are_needed && (resolver->options->live || !drafter->spec->arg_count)) {
		g_array_set_size(exits, 0);
		obstacle = resolver->options->live
				   ? exits__find(resolver, entry, TAIL_CALL_IS_FOLLOWED, exits)
				   : obstacle;
		draft->is_paired |= !obstacle;
	}
	if (obstacle && are_needed && !draft->is_paired && !drafter->spec->arg_count) {
		g_array_set_size(exits, 0);
		obstacle = exits__find(resolver, entry, TAIL_CALL_IS_EXIT, exits);
	}
	if (obstacle)
		g_array_set_size(exits, 0);
	if (!are_needed || exits->len)
		return NULL;
	return arena__printf(resolver->arena,
			     "not safe to probe at its return: a return probe %s, and %s",
			     loop__opens(resolver, entry)
				     ? "would fire for each round of the loop that it opens with"
				     : "could crash the program",
			     obstacle ?: "it has no instruction that returns");
}

static struct error *add_returns(struct drafter *drafter, struct draft *draft, const char **refusal)
{
	const struct resolve_options *options = drafter->resolver->options;
	const struct place *entry = &draft->place;
	const struct place opening = where_variables_are(drafter, *entry);
	g_autoptr(GArray) exits = array__new(struct place);
	struct site_request request = { drafter->spec, &opening, &opening, SITE_CALL };

	draft->is_paired = options->pair_calls ||
			   (options->live && (has_argument(drafter->spec, is_named) ||
					      has_argument(drafter->spec, is_numbered)));
	*refusal = choose_exits(drafter, entry, draft, exits);
	request.is_paired = draft->is_paired;
	if (draft->is_paired && loop__opens(drafter->resolver, &opening))
		*refusal =
			"a function that opens with a loop, so no instruction marks the start of a call";
	if (!*refusal && draft->is_paired)
		TRY(add_site(drafter, &request, draft, refusal));
	request.role = exits->len ? SITE_EXIT : SITE_RETURN;
	if (!exits->len)
		g_array_append_val(exits, *entry);
	for (guint i = 0; i < exits->len && !*refusal; i++) {
		request.place = &g_array_index(exits, struct place, i);
		TRY(add_site(drafter, &request, draft, refusal));
	}
	return NULL;
}

static void note_refusal(struct drafter *drafter, const struct place *place, const char *refusal)
{
	enum {
		MOST_NOTES = 5
	};
	struct resolver *resolver = drafter->resolver;
	const bool is_quiet = spec__is_glob(drafter->spec) || drafter->skipped >= MOST_NOTES;

	log__write(resolver->options->log, is_quiet ? LOG_LEVEL_VERBOSE : LOG_LEVEL_NOTE,
		   "%s is %s, skip it.",
		   place->is_entry && !place->is_inlined && place->name
			   ? place->name
			   : resolver__name_address(resolver, place->address),
		   refusal);
	drafter->skipped++;
	if (is_quiet && !drafter->unlisted++)
		drafter->first_refusal = refusal;
}

#define auto_draft __attribute__((cleanup(draft__clear))) struct draft

/* Takes over @draft, unless there is a @refusal. */
static void keep(struct drafter *drafter, const struct place *place, struct draft *draft,
		 const char *refusal)
{
	if (refusal) {
		note_refusal(drafter, place, refusal);
		return;
	}
	g_array_append_val(drafter->drafts, *draft);
	*draft = (struct draft){ 0 };
}

static struct error *draft_plain(struct drafter *drafter, const struct place *place,
				 const struct spot *detour)
{
	auto_draft draft = { where_variables_are(drafter, *place) };
	const struct site_request request = { drafter->spec, &draft.place, &draft.place, SITE_PLAIN,
					      .detour = detour };
	const char *refusal = NULL;

	TRY(add_site(drafter, &request, &draft, &refusal));
	keep(drafter, place, &draft, refusal);
	return NULL;
}

static struct error *draft_beside_loop(struct drafter *drafter, const struct place *entry)
{
	g_autoptr(GArray) spots = array__new(struct spot);

	loop__find_spots(drafter->resolver, entry, spots);
	if (!spots->len)
		note_refusal(drafter, entry,
			     "the head of a loop, and no instruction runs once a call");
	array_for_each (const struct spot, spot, spots)
		TRY(draft_plain(drafter, entry, spot));
	return NULL;
}

static struct error *draft_return(struct drafter *drafter, const struct place *entry)
{
	auto_draft draft = { *entry };
	const char *refusal = NULL;

	TRY(add_returns(drafter, &draft, &refusal));
	keep(drafter, entry, &draft, refusal);
	return NULL;
}

static struct error *add_drafts(struct drafter *drafter, const struct place *place)
{
	const struct point *point = &drafter->spec->point;

	if (!point->is_return && !drafter->resolver->options->pair_calls)
		return place->stands_for_call && loop__opens(drafter->resolver, place)
			       ? draft_beside_loop(drafter, place)
			       : draft_plain(drafter, place, NULL);
	if (place->is_inlined && place->is_entry) {
		drafter->inlined++;
		return NULL;
	}
	if (!place->is_entry && spec__is_glob(drafter->spec) && place->stands_for_call) {
		note_refusal(drafter, place, "a label within another function");
		return NULL;
	}
	if (!place->is_entry || place->marker || point__names_lines(point))
		return error__new(
			ERROR_SPEC,
			"%s is not a function's entry, so it has no return.\nName the function alone.",
			point->text);
	return draft_return(drafter, place);
}

static struct error *check_outcome(const struct drafter *drafter)
{
	const struct log *log = drafter->resolver->options->log;
	const char *point = drafter->spec->point.text;

	if (drafter->unlisted)
		log__note(log, "%s: skipped %zu %s%s is %s (-v lists them).", point,
			  drafter->unlisted, drafter->unlisted < drafter->skipped ? "more " : "",
			  drafter->unlisted == 1 ? "site, which" : "sites, the first of which",
			  drafter->first_refusal);
	if (drafter->drafts->len && drafter->inlined)
		log__note(log, "%s: left out %zu inlined cop%s, which %s no return.", point,
			  drafter->inlined, drafter->inlined == 1 ? "y" : "ies",
			  drafter->inlined == 1 ? "has" : "have");
	if (drafter->drafts->len)
		return NULL;
	if (!drafter->skipped)
		return error__new(
			ERROR_NOT_FOUND,
			"Failed to find \"%s\", because it exists only inlined, and an inlined copy has no return.\n"
			"Probe a function that it is inlined into; -V shows them.",
			point);
	/* perf's tests take no line after this one. */
	return error__new(ERROR_NO_POINT,
			  "Probe point '%s' not found. Probe a line or a caller beside it instead.",
			  drafter->spec->point.echo);
}

struct error *drafts__make(struct resolver *resolver, const struct spec *spec, const GArray *places,
			   GArray **ret)
{
	g_autoptr(GArray) drafts =
		g_array_sized_new(false, false, sizeof(struct draft), places->len);
	g_autoptr(GArray) readings = array__new(struct reading);
	g_autoptr(GArray) no_readings = array__new(struct reading);
	struct drafter drafter = { resolver, spec, .drafts = drafts, readings, no_readings };
	const struct resolve_options *options = resolver->options;

	if (spec->point.is_return && !options->live && has_argument(spec, is_named))
		return error__new(
			ERROR_SPEC,
			"Semantic error :You can't specify local variable for kretprobe.\n"
			"A kept return probe takes $retval and registers. With --trace it takes the function's arguments too.");
	g_array_set_clear_func(drafts, (GDestroyNotify)draft__clear);
	array_for_each (const struct place, place, places)
		if (spec->point.is_return && !options->live && !place->is_inlined &&
		    !spec__is_glob(spec))
			drafter.prefers_exits |= needs_exits(resolver, place);
	array_for_each (const struct place, place, places)
		TRY(add_drafts(&drafter, place));
	TRY(check_outcome(&drafter));
	*ret = g_steal_pointer(&drafts);
	return NULL;
}
