/*
 * Decides which sites each source location needs: one plain probe, or for a return a return probe
 * where that is safe and probes on the exits where it is not. A source location that takes none is
 * skipped with a note.
 */
#include <string.h>

#include "util/resolve/code/exits.h"
#include "util/resolve/code/loop.h"
#include "util/resolve/code/probe_addr.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/code/return_hazard.h"
#include "util/resolve/event/candidate.h"
#include "util/resolve/event/naming.h"
#include "util/resolve/event/saved.h"
#include "util/resolve/event/shared_exits.h"
#include "util/resolve/value/evaluate.h"

struct candidate_builder {
	struct resolver *resolver;
	const struct spec *spec;
	/* One event cannot have both kinds of site, so all instances go as any of them has to. */
	bool prefers_exits; /* of a kept event, to return probes */
	GHashTable *paired_names; /* in a live one, functions that need pairing somewhere */
	bool refused_returns; /* which a return probe would serve */
	GArray *candidates;
	GArray *resolved_args; /* of the latest site */
	GArray *no_resolved_args; /* shared by the candidates that have none */
	size_t function_count, skipped, unlisted, inlined;
	const char *first_refusal;
};

static void candidate__clear(struct candidate *candidate)
{
	g_clear_pointer(&candidate->sites, g_free);
	g_clear_pointer(&candidate->resolved_args, g_array_unref);
	g_clear_pointer(&candidate->signature, g_ptr_array_unref);
}

static bool has_argument(const struct spec *spec, bool (*test)(const struct arg_spec *))
{
	for (size_t i = 0; i < spec->arg_count; i++)
		if (test(&spec->args[i]))
			return true;
	for (size_t i = 0; i < spec->implied_count; i++)
		if (test(&spec->implied[i]))
			return true;
	return false;
}

bool spec__wants_prologue_skipped(const struct spec *spec)
{
	return !spec->point.offset && spec->point.kind != POINT_MARKER &&
	       !has_argument(spec, arg_spec__reads_registers);
}

/*
 * The first site brings all resolved arguments, and a later one those that it takes after the call.
 */
static void merge_resolved_args(struct candidate_builder *builder, struct candidate *candidate)
{
	GArray *resolved_args = builder->resolved_args;

	if (!candidate->resolved_args) {
		candidate->resolved_args = resolved_args->len
						   ? g_array_copy(resolved_args)
						   : g_array_ref(builder->no_resolved_args);
		return;
	}
	for (guint i = 0; i < MIN(resolved_args->len, candidate->resolved_args->len); i++)
		if (g_array_index(resolved_args, struct resolved_arg, i).after_call)
			g_array_index(candidate->resolved_args, struct resolved_arg, i) =
				g_array_index(resolved_args, struct resolved_arg, i);
}

static struct error *add_site(struct candidate_builder *builder, const struct site_request *request,
			      struct candidate *candidate, const char **refusal)
{
	struct site site;

	TRY(site__make(builder->resolver, request, &site, builder->resolved_args, refusal));
	if (*refusal)
		return NULL;
	candidate->sites = g_renew(struct site, candidate->sites, candidate->site_count + 1);
	candidate->sites[candidate->site_count++] = site;
	merge_resolved_args(builder, candidate);
	return NULL;
}

static bool always_pairs(const struct candidate_builder *builder)
{
	const struct resolve_options *options = builder->resolver->options;

	return options->pair_calls ||
	       (options->live &&
		(options->times_returns || has_argument(builder->spec, arg_spec__is_named) ||
		 has_argument(builder->spec, arg_spec__reads_numbered)));
}

static struct srcloc where_variables_are(struct candidate_builder *builder, struct srcloc srcloc)
{
	if (has_argument(builder->spec, arg_spec__is_named) &&
	    spec__wants_prologue_skipped(builder->spec))
		prologue__skip(builder->resolver, &srcloc);
	return srcloc;
}

static bool reads_symbol(const struct arg_spec *arg)
{
	return expr__has(arg->expr, EXPR_SYMBOL);
}

/* Returns NULL if the kernel's return probe will do, or else why not. */
static const char *why_no_return_probe(struct candidate_builder *builder,
				       const struct srcloc *entry)
{
	struct resolver *resolver = builder->resolver;
	const struct resolve_options *options = resolver->options;
	const char *hazard = NULL;

	if (address__needs_ftrace(resolver, entry->address))
		return "a return probe needs ftrace (sysctl kernel.ftrace_enabled=1)";
	if (!resolver->in_kernel && options->live && !options->return_probes)
		return "a return probe can crash the program";
	/* It would take an @+, whose offset many kernels add twice. */
	if (!resolver->in_kernel && !options->return_probes &&
	    has_argument(builder->spec, reads_symbol))
		return "a return probe misreads globals on many kernels";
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
	GArray *own; /* of struct srcloc */
	struct call_ends shared;
};

static void returns__exit(struct returns *returns)
{
	g_clear_pointer(&returns->own, g_array_unref);
	g_clear_pointer(&returns->shared.ends, g_array_unref);
}

#define auto_returns __attribute__((cleanup(returns__exit))) struct returns

static const char *find_live_exits(struct candidate_builder *builder, const struct srcloc *entry,
				   struct returns *returns)
{
	struct resolver *resolver = builder->resolver;
	const char *why_no_exits;

	if (!frame__is_called(resolver, entry->address))
		return "it has no caller to return to";
	returns->shared.ends = array__new(struct call_end);
	why_no_exits = call_ends__find(resolver, entry, builder->function_count, &returns->shared);
	if (why_no_exits || returns->shared.at_entry)
		return why_no_exits
			       ?: resolver->options->needs_own_exits
				  ? "a BPF program cannot follow the jump that it ends in"
				  : NULL;
	array_for_each (const struct call_end, end, returns->shared.ends) {
		struct srcloc exit = *entry;

		exit.address = end->at.address;
		exit.is_entry = false;
		exit.view = VIEW_LAST;
		g_array_append_val(returns->own, exit);
	}
	return NULL;
}

static const char *find_kept_exits(struct candidate_builder *builder, const struct srcloc *entry,
				   GArray *exits)
{
	const bool takes_jumps = !builder->spec->arg_count && !builder->resolver->options->live;

	return exits__find(builder->resolver, entry, takes_jumps, exits)
		       ?: exits->len ? NULL
				     : "it has no instruction that returns";
}

/* Returns NULL, or why no way is safe. */
static const char *find_returns(struct candidate_builder *builder, const struct srcloc *entry,
				struct returns *returns)
{
	struct resolver *resolver = builder->resolver;
	const char *need = why_no_return_probe(builder, entry), *why_no_exits;

	returns->own = array__new(struct srcloc);
	if (need && resolver->options->live && !resolver->in_kernel)
		why_no_exits = find_live_exits(builder, entry, returns);
	else if (need)
		why_no_exits = find_kept_exits(builder, entry, returns->own);
	else
		why_no_exits = builder->prefers_exits
				       ? exits__find(resolver, entry, false, returns->own)
				       : NULL;
	returns->has_exits = !why_no_exits && (need || returns->own->len);
	if (!why_no_exits || !need)
		return NULL;
	builder->refused_returns |= !resolver->in_kernel && !loop__opens(resolver, entry) &&
				    !return_hazard__find_certain(resolver, entry);
	return arena__printf(resolver->arena, "not safe to probe at its return: %s, and %s", need,
			     why_no_exits);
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
static struct pairing choose_pairing(struct resolver *resolver, const struct srcloc *opening,
				     const struct returns *returns)
{
	struct pairing pairing = { srcloc__is_go(resolver, opening), returns->shared.at_entry };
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

static struct error *share_exits(struct candidate_builder *builder,
				 const struct site_request *request, const struct call_ends *ends,
				 struct candidate *candidate)
{
	struct resolver *resolver = builder->resolver;
	const struct eval_context eval = { resolver, request->scope, request->scope->address };
	struct shared_exit *shared = arena__copy(resolver->arena, ends->at_entry, sizeof(*shared));

	g_array_set_size(builder->resolved_args, 0);
	TRY(resolved_args__collect(&eval, builder->spec, SITE_EXIT, builder->resolved_args));
	resolved_args__split(resolver->arena, builder->resolved_args);
	merge_resolved_args(builder, candidate);
	shared->group =
		shared_exits__add(resolver->shared_exits,
				  &(struct shared_request){ builder->spec,
							    request->pairing,
							    builder->resolved_args,
							    { resolver, request->scope->address },
							    ends->ends });
	candidate->sites->shared = shared;
	return NULL;
}

static struct error *add_call(struct candidate_builder *builder, struct site_request *request,
			      struct returns *returns, struct candidate *candidate,
			      const char **refusal)
{
	static const struct shared_exit at_once = { .returns_at_once = true };

	if (loop__opens(builder->resolver, request->scope)) {
		*refusal =
			"a function that opens with a loop, so no instruction marks the start of a call";
		return NULL;
	}
	TRY(add_site(builder, request, candidate, refusal));
	if (*refusal)
		return NULL;
	if (returns->shared.at_entry)
		return share_exits(builder, request, &returns->shared, candidate);
	/* Two probes on one instruction would fire in no certain order. */
	array_for_each (const struct srcloc, exit, returns->own)
		request->returns_at_once |= exit->address == candidate->sites->address;
	if (!request->returns_at_once)
		return NULL;
	candidate__clear(candidate);
	candidate->site_count = 0;
	g_array_set_size(returns->own, 0);
	TRY(add_site(builder, request, candidate, refusal));
	candidate->sites->shared = &at_once;
	return NULL;
}

static struct error *add_returns(struct candidate_builder *builder, struct candidate *candidate,
				 const char **refusal)
{
	const struct resolve_options *options = builder->resolver->options;
	const struct srcloc *entry = &candidate->srcloc;
	const struct srcloc opening = where_variables_are(builder, *entry);
	struct site_request request = { builder->spec, &opening, &opening, SITE_CALL };
	auto_returns returns = { 0 };
	struct pairing pairing;

	*refusal = find_returns(builder, entry, &returns);
	candidate->is_paired =
		always_pairs(builder) ||
		(options->live && g_hash_table_contains(builder->paired_names, entry->name ?: ""));
	if (!*refusal && candidate->is_paired) {
		pairing = choose_pairing(builder->resolver, &opening, &returns);
		request.pairing = &pairing;
		TRY(add_call(builder, &request, &returns, candidate, refusal));
	}
	request.role = returns.has_exits ? SITE_EXIT : SITE_RETURN;
	if (!returns.has_exits)
		g_array_append_val(g_array_set_size(returns.own, 0), *entry);
	for (guint i = 0; i < returns.own->len && !*refusal; i++) {
		request.srcloc = &g_array_index(returns.own, struct srcloc, i);
		TRY(add_site(builder, &request, candidate, refusal));
	}
	return NULL;
}

static void note_refusal(struct candidate_builder *builder, const struct srcloc *srcloc,
			 const char *refusal)
{
	enum {
		MOST_NOTES = 5
	};
	struct resolver *resolver = builder->resolver;
	const bool is_quiet = spec__is_glob(builder->spec) || builder->skipped >= MOST_NOTES;
	const char *name = srcloc->is_entry && !srcloc->is_inlined && srcloc->name
				   ? srcloc->name
				   : resolver__name_address(resolver, srcloc->address);
	g_autofree char *symbol = g_strndup(name, strcspn(name, "+"));
	g_autofree char *demangled = symbol__demangle(symbol, true);

	log__write(resolver->options->log, is_quiet ? LOG_LEVEL_VERBOSE : LOG_LEVEL_NOTE,
		   "%s%s is %s, skip it.", demangled ?: symbol, name + strlen(symbol), refusal);
	builder->skipped++;
	if (is_quiet && !builder->unlisted++)
		builder->first_refusal = refusal;
}

#define auto_candidate __attribute__((cleanup(candidate__clear))) struct candidate

/* Takes over @candidate, unless there is a @refusal. */
static void keep(struct candidate_builder *builder, const struct srcloc *srcloc,
		 struct candidate *candidate, const char *refusal)
{
	if (refusal) {
		note_refusal(builder, srcloc, refusal);
		return;
	}
	g_array_append_val(builder->candidates, *candidate);
	*candidate = (struct candidate){ 0 };
}

static struct error *add_plain(struct candidate_builder *builder, const struct srcloc *srcloc,
			       const struct probe_addr *moved_to)
{
	auto_candidate candidate = { where_variables_are(builder, *srcloc) };
	const struct site_request request = { builder->spec, &candidate.srcloc, &candidate.srcloc,
					      SITE_PLAIN, .moved_to = moved_to };
	const char *refusal = NULL;

	TRY(add_site(builder, &request, &candidate, &refusal));
	keep(builder, srcloc, &candidate, refusal);
	return NULL;
}

static struct error *add_beside_loop(struct candidate_builder *builder, const struct srcloc *entry)
{
	g_autoptr(GArray) probe_addrs = array__new(struct probe_addr);

	loop__find_probe_addrs(builder->resolver, entry, probe_addrs);
	if (!probe_addrs->len)
		note_refusal(builder, entry,
			     "the head of a loop, and no instruction runs once a call");
	array_for_each (const struct probe_addr, probe_addr, probe_addrs)
		TRY(add_plain(builder, entry, probe_addr));
	return NULL;
}

static struct error *add_return(struct candidate_builder *builder, const struct srcloc *entry)
{
	auto_candidate candidate = { *entry };
	const char *refusal = NULL;

	TRY(add_returns(builder, &candidate, &refusal));
	keep(builder, entry, &candidate, refusal);
	return NULL;
}

static struct error *add_candidates(struct candidate_builder *builder, const struct srcloc *srcloc)
{
	const struct resolve_options *options = builder->resolver->options;
	const struct point *point = &builder->spec->point;
	/* A tree, which adds results, also shows what happens between a call and its return. */
	const bool is_step = options->add_result &&
			     (point__names_lines(point) || point->offset || srcloc->marker) &&
			     !(point->kind == POINT_ADDRESS && srcloc->is_entry);

	if (!point->is_return && (!options->pair_calls || is_step))
		return srcloc->stands_for_call && loop__opens(builder->resolver, srcloc)
			       ? add_beside_loop(builder, srcloc)
			       : add_plain(builder, srcloc, NULL);
	if (srcloc->is_inlined && srcloc->is_entry) {
		builder->inlined++;
		return NULL;
	}
	if (!srcloc->is_entry && spec__is_glob(builder->spec) && srcloc->stands_for_call) {
		note_refusal(builder, srcloc, "a label within another function");
		return NULL;
	}
	if (!srcloc->is_entry || srcloc->marker || point__names_lines(point))
		return error__new(
			ERROR_SPEC,
			"%s is not a function's entry, so it has no return.\n"
			"Name the function alone, or time it up to another point with --until.",
			point->text);
	return add_return(builder, srcloc);
}

static struct error *check_outcome(const struct candidate_builder *builder)
{
	const struct log *log = builder->resolver->options->log;
	const char *point = builder->spec->point.text;

	/* Much of what a kernel's pointer might lead to is boot code, or traces nothing. */
	if (builder->unlisted && !(builder->spec->is_callee && builder->resolver->in_kernel))
		log__note(log, "%s: skipped %zu %s%s is %s (-v lists them).", point,
			  builder->unlisted, builder->unlisted < builder->skipped ? "more " : "",
			  builder->unlisted == 1 ? "site, which" : "sites, the first of which",
			  builder->first_refusal);
	if (builder->candidates->len && builder->inlined)
		log__note(log, "%s: left out %zu inlined cop%s, which %s no return.", point,
			  builder->inlined, builder->inlined == 1 ? "y" : "ies",
			  builder->inlined == 1 ? "has" : "have");
	if (builder->refused_returns)
		log__note(log, "--return-probes takes the risk, and probes such returns too.");
	if (builder->candidates->len)
		return NULL;
	if (!builder->skipped)
		return error__new(
			ERROR_NOT_FOUND,
			"Failed to find \"%s\", because it exists only inlined, and an inlined copy has no return.\n"
			"Probe a function that it is inlined into; -V shows them.",
			point);
	if (builder->resolver->in_kernel && builder->resolver->options->avoids_ftrace)
		return error__new(ERROR_NO_POINT,
				  "'%s' takes no probe while ftrace is switched off.\n"
				  "Switch it on with: sysctl kernel.ftrace_enabled=1",
				  builder->spec->point.echo);
	if (builder->refused_returns)
		return error__new(ERROR_NO_POINT, "No return of '%s' is safe to probe.",
				  builder->spec->point.echo);
	/* perf's tests take no line after this one. */
	return error__new(ERROR_NO_POINT,
			  "Probe point '%s' not found. Probe a line or a caller beside it instead.",
			  builder->spec->point.echo);
}

static void settle_kind(struct candidate_builder *builder, const struct srcloc *entry)
{
	auto_returns returns = { 0 };

	if (!builder->resolver->options->live)
		builder->prefers_exits |=
			!spec__is_glob(builder->spec) && why_no_return_probe(builder, entry);
	else if (!builder->resolver->in_kernel && !always_pairs(builder) &&
		 !find_returns(builder, entry, &returns) && returns__need_call(&returns))
		g_hash_table_add(builder->paired_names, (void *)(entry->name ?: ""));
}

struct error *candidates__make(struct resolver *resolver, const struct spec *spec,
			       const GArray *srclocs, GArray **ret)
{
	g_autoptr(GArray) candidates =
		g_array_sized_new(false, false, sizeof(struct candidate), srclocs->len);
	g_autoptr(GArray) resolved_args = array__new(struct resolved_arg);
	g_autoptr(GArray) no_resolved_args = array__new(struct resolved_arg);
	g_autoptr(GHashTable) paired_names = g_hash_table_new(g_str_hash, g_str_equal);
	struct candidate_builder builder = { resolver,
					     spec,
					     .paired_names = paired_names,
					     .candidates = candidates,
					     resolved_args,
					     no_resolved_args };
	const struct resolve_options *options = resolver->options;

	if (spec->point.is_return && !options->live && has_argument(spec, arg_spec__is_named))
		return error__new(
			ERROR_SPEC,
			"Semantic error :You can't specify local variable for kretprobe.\n"
			"A kept return probe takes $retval and registers. With --trace it takes the function's arguments too.");
	g_array_set_clear_func(candidates, (GDestroyNotify)candidate__clear);
	array_for_each (const struct srcloc, srcloc, srclocs)
		builder.function_count += !srcloc->is_inlined;
	array_for_each (const struct srcloc, srcloc, srclocs)
		if (spec->point.is_return && srcloc->is_entry && !srcloc->is_inlined)
			settle_kind(&builder, srcloc);
	array_for_each (const struct srcloc, srcloc, srclocs)
		TRY(add_candidates(&builder, srcloc));
	TRY(check_outcome(&builder));
	*ret = g_steal_pointer(&candidates);
	return NULL;
}
