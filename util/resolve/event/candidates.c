/* Decides which sites each place needs: one plain probe, or for a return a return probe where that
 * is safe and probes on the exits where it is not. A place that takes none is skipped with a note.
 */
#include <string.h>

#include "util/resolve/code/exits.h"
#include "util/resolve/code/loop.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/code/return_hazard.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/event/shared_exits.h"
#include "util/resolve/value/evaluate.h"

struct drafter {
	struct resolver *resolver;
	const struct spec *spec;
	/* One event cannot have both kinds of site, so all copies go as any of them has to. */
	bool prefers_exits; /* of a kept event, to return probes */
	GHashTable *paired_names; /* in a live one, the functions with a copy that must be paired */
	bool refused_returns; /* which a return probe would serve */
	GArray *drafts;
	GArray *readings; /* of the latest site */
	GArray *no_readings; /* shared by the drafts that have none */
	size_t function_count, skipped, unlisted, inlined;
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

bool spec__wants_prologue_skipped(const struct spec *spec)
{
	return !spec->point.offset && spec->point.kind != POINT_MARKER &&
	       !has_argument(spec, arg_spec__reads_registers);
}

/* The first site brings all readings, and a later one those that it takes after the call. */
static void merge_readings(struct drafter *drafter, struct draft *draft)
{
	GArray *readings = drafter->readings;

	if (!draft->readings) {
		draft->readings =
			readings->len ? g_array_copy(readings) : g_array_ref(drafter->no_readings);
		return;
	}
	for (guint i = 0; i < MIN(readings->len, draft->readings->len); i++)
		if (g_array_index(readings, struct reading, i).after_call)
			g_array_index(draft->readings, struct reading, i) =
				g_array_index(readings, struct reading, i);
}

static struct error *add_site(struct drafter *drafter, const struct site_request *request,
			      struct draft *draft, const char **refusal)
{
	struct site site;

	TRY(site__make(drafter->resolver, request, &site, drafter->readings, refusal));
	if (*refusal)
		return NULL;
	draft->sites = g_renew(struct site, draft->sites, draft->site_count + 1);
	draft->sites[draft->site_count++] = site;
	merge_readings(drafter, draft);
	return NULL;
}

static bool always_pairs(const struct drafter *drafter)
{
	const struct resolve_options *options = drafter->resolver->options;

	return options->pair_calls ||
	       (options->live && (has_argument(drafter->spec, is_named) ||
				  has_argument(drafter->spec, arg_spec__reads_numbered)));
}

static struct place where_variables_are(struct drafter *drafter, struct place place)
{
	if (has_argument(drafter->spec, is_named) && spec__wants_prologue_skipped(drafter->spec))
		prologue__skip(drafter->resolver, &place);
	return place;
}

/* Returns NULL if the kernel's return probe will do, or else why not. */
static const char *return_probe_obstacle(struct resolver *resolver, const struct place *entry)
{
	const struct resolve_options *options = resolver->options;
	const char *hazard = NULL;

	if (!resolver->in_kernel && options->live && !options->return_probes)
		return "a return probe can crash the program";
	if (!resolver->in_kernel)
		hazard = options->return_probes ? return_hazard__find_certain(resolver, entry)
						: return_hazard__find(resolver, entry);
	if (hazard)
		return arena__printf(resolver->arena,
				     "a return probe could crash the program, as %s", hazard);
	/* It is set each time that the first instruction runs. */
	return loop__opens(resolver, entry)
		       ? "a return probe would fire for each round of the loop that it opens with"
		       : NULL;
}

/* Where the returns of one function are probed. With no exits, a return probe serves. */
struct returns {
	bool has_exits;
	GArray *own; /* of struct place */
	struct call_ends shared;
};

static void returns__exit(struct returns *returns)
{
	g_clear_pointer(&returns->own, g_array_unref);
	g_clear_pointer(&returns->shared.ends, g_array_unref);
}

#define auto_returns __attribute__((cleanup(returns__exit))) struct returns

static const char *find_live_exits(struct drafter *drafter, const struct place *entry,
				   struct returns *returns)
{
	struct resolver *resolver = drafter->resolver;
	const char *obstacle;

	if (!frame__is_called(resolver, entry->address))
		return "it has no caller to return to";
	returns->shared.ends = array__new(struct call_end);
	obstacle = call_ends__find(resolver, entry, drafter->function_count, &returns->shared);
	if (obstacle || returns->shared.at_entry)
		return obstacle
			       ?: resolver->options->needs_own_exits
				  ? "a BPF program cannot follow the jump that it ends in"
				  : NULL;
	array_for_each (const struct call_end, end, returns->shared.ends) {
		struct place exit = *entry;

		exit.address = end->at.address;
		exit.is_entry = false;
		exit.view = VIEW_LAST;
		g_array_append_val(returns->own, exit);
	}
	return NULL;
}

static const char *find_kept_exits(struct drafter *drafter, const struct place *entry,
				   GArray *exits)
{
	const bool takes_jumps = !drafter->spec->arg_count && !drafter->resolver->options->live;

	return exits__find(drafter->resolver, entry, takes_jumps, exits)
		       ?: exits->len ? NULL
				     : "it has no instruction that returns";
}

/* Returns NULL, or why no way is safe. */
static const char *find_returns(struct drafter *drafter, const struct place *entry,
				struct returns *returns)
{
	struct resolver *resolver = drafter->resolver;
	const char *need = return_probe_obstacle(resolver, entry), *obstacle;

	returns->own = array__new(struct place);
	if (need && resolver->options->live && !resolver->in_kernel)
		obstacle = find_live_exits(drafter, entry, returns);
	else if (need)
		obstacle = find_kept_exits(drafter, entry, returns->own);
	else
		obstacle = drafter->prefers_exits
				   ? exits__find(resolver, entry, false, returns->own)
				   : NULL;
	returns->has_exits = !obstacle && (need || returns->own->len);
	if (!obstacle || !need)
		return NULL;
	drafter->refused_returns |= !resolver->in_kernel && !loop__opens(resolver, entry) &&
				    !return_hazard__find_certain(resolver, entry);
	return arena__printf(resolver->arena, "not safe to probe at its return: %s, and %s", need,
			     obstacle);
}

/* A function that never returns has no other site to show for it than its call's. */
static bool returns__need_call(const struct returns *returns)
{
	return returns->shared.at_entry || (returns->has_exits && !returns->own->len);
}

static bool calls_others(const struct body *body)
{
	array_for_each (const struct instruction, instruction, body->instructions)
		if (instruction->flow == FLOW_CALL)
			return true;
	return false;
}

/*
 * A function's own exits have the registers that it has saved and restored. Those that others share
 * rely on the ABI, and so have none where the function is seen to break it.
 */
static struct pairing choose_pairing(struct resolver *resolver, const struct place *opening,
				     const struct returns *returns)
{
	struct pairing pairing = { place__is_go(resolver, opening), returns->shared.at_entry };
	const struct body *body;
	struct frame_registers registers;

	if (resolver->in_kernel || !returns->has_exits || pairing.is_go || !opening->is_entry)
		return pairing;
	body = body__of(resolver, opening);
	if (!returns->shared.at_entry && !calls_others(body))
		return pairing;
	registers = frame__registers(resolver, body);
	if (!returns->shared.at_entry)
		pairing.registers = registers.saved;
	else if (!registers.clobbered && body__is_reliable(resolver, body))
		pairing.registers = resolver->arch->callee_saved;
	return pairing;
}

static struct error *share_exits(struct drafter *drafter, const struct site_request *request,
				 const struct call_ends *ends, struct draft *draft)
{
	struct resolver *resolver = drafter->resolver;
	const struct moment moment = { resolver, request->scope, request->scope->address };
	struct shared_exit *shared = arena__copy(resolver->arena, ends->at_entry, sizeof(*shared));

	g_array_set_size(drafter->readings, 0);
	TRY(readings__collect(&moment, drafter->spec, SITE_EXIT, drafter->readings));
	merge_readings(drafter, draft);
	shared->group =
		shared_exits__add(resolver->shared_exits,
				  &(struct shared_request){ drafter->spec,
							    request->pairing,
							    drafter->readings,
							    { resolver, request->scope->address },
							    ends->ends });
	draft->sites->shared = shared;
	return NULL;
}

static struct error *add_call(struct drafter *drafter, struct site_request *request,
			      struct returns *returns, struct draft *draft, const char **refusal)
{
	static const struct shared_exit at_once = { .returns_at_once = true };

	if (loop__opens(drafter->resolver, request->scope)) {
		*refusal =
			"a function that opens with a loop, so no instruction marks the start of a call";
		return NULL;
	}
	TRY(add_site(drafter, request, draft, refusal));
	if (*refusal)
		return NULL;
	if (returns->shared.at_entry)
		return share_exits(drafter, request, &returns->shared, draft);
	/* Two probes on one instruction would fire in no certain order. */
	array_for_each (const struct place, exit, returns->own)
		request->returns_at_once |= exit->address == draft->sites->address;
	if (!request->returns_at_once)
		return NULL;
	draft__clear(draft);
	draft->site_count = 0;
	g_array_set_size(returns->own, 0);
	TRY(add_site(drafter, request, draft, refusal));
	draft->sites->shared = &at_once;
	return NULL;
}

static struct error *add_returns(struct drafter *drafter, struct draft *draft, const char **refusal)
{
	const struct resolve_options *options = drafter->resolver->options;
	const struct place *entry = &draft->place;
	const struct place opening = where_variables_are(drafter, *entry);
	struct site_request request = { drafter->spec, &opening, &opening, SITE_CALL };
	auto_returns returns = { 0 };
	struct pairing pairing;

	*refusal = find_returns(drafter, entry, &returns);
	draft->is_paired =
		always_pairs(drafter) ||
		(options->live && g_hash_table_contains(drafter->paired_names, entry->name ?: ""));
	if (!*refusal && draft->is_paired) {
		pairing = choose_pairing(drafter->resolver, &opening, &returns);
		request.pairing = &pairing;
		TRY(add_call(drafter, &request, &returns, draft, refusal));
	}
	request.role = returns.has_exits ? SITE_EXIT : SITE_RETURN;
	if (!returns.has_exits)
		g_array_append_val(g_array_set_size(returns.own, 0), *entry);
	for (guint i = 0; i < returns.own->len && !*refusal; i++) {
		request.place = &g_array_index(returns.own, struct place, i);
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
	if (drafter->refused_returns)
		log__note(log, "--return-probes takes the risk, and probes such returns too.");
	if (drafter->drafts->len)
		return NULL;
	if (!drafter->skipped)
		return error__new(
			ERROR_NOT_FOUND,
			"Failed to find \"%s\", because it exists only inlined, and an inlined copy has no return.\n"
			"Probe a function that it is inlined into; -V shows them.",
			point);
	if (drafter->refused_returns)
		return error__new(ERROR_NO_POINT, "No return of '%s' is safe to probe.",
				  drafter->spec->point.echo);
	/* perf's tests take no line after this one. */
	return error__new(ERROR_NO_POINT,
			  "Probe point '%s' not found. Probe a line or a caller beside it instead.",
			  drafter->spec->point.echo);
}

static void settle_kind(struct drafter *drafter, const struct place *entry)
{
	auto_returns returns = { 0 };

	if (!drafter->resolver->options->live)
		drafter->prefers_exits |= !spec__is_glob(drafter->spec) &&
					  return_probe_obstacle(drafter->resolver, entry);
	else if (!drafter->resolver->in_kernel && !always_pairs(drafter) &&
		 !find_returns(drafter, entry, &returns) && returns__need_call(&returns))
		g_hash_table_add(drafter->paired_names, (void *)(entry->name ?: ""));
}

struct error *drafts__make(struct resolver *resolver, const struct spec *spec, const GArray *places,
			   GArray **ret)
{
	g_autoptr(GArray) drafts =
		g_array_sized_new(false, false, sizeof(struct draft), places->len);
	g_autoptr(GArray) readings = array__new(struct reading);
	g_autoptr(GArray) no_readings = array__new(struct reading);
	g_autoptr(GHashTable) paired_names = g_hash_table_new(g_str_hash, g_str_equal);
	struct drafter drafter = { resolver,	     spec,     .paired_names = paired_names,
				   .drafts = drafts, readings, no_readings };
	const struct resolve_options *options = resolver->options;

	if (spec->point.is_return && !options->live && has_argument(spec, is_named))
		return error__new(
			ERROR_SPEC,
			"Semantic error :You can't specify local variable for kretprobe.\n"
			"A kept return probe takes $retval and registers. With --trace it takes the function's arguments too.");
	g_array_set_clear_func(drafts, (GDestroyNotify)draft__clear);
	array_for_each (const struct place, place, places)
		drafter.function_count += !place->is_inlined;
	array_for_each (const struct place, place, places)
		if (spec->point.is_return && place->is_entry && !place->is_inlined)
			settle_kind(&drafter, place);
	array_for_each (const struct place, place, places)
		TRY(add_drafts(&drafter, place));
	TRY(check_outcome(&drafter));
	*ret = g_steal_pointer(&drafts);
	return NULL;
}
