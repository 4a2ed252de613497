/*
 * Tries each probe address for a source location, and takes the one at which the fewest arguments
 * are lost.
 */
#include "util/resolve/event/site.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/code/probe_addr.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/event/saved.h"
#include "util/resolve/value/evaluate.h"
#include "util/target/kernel.h"

static struct error *locate_in_kernel(struct resolver *resolver, uint64_t address,
				      struct site *site)
{
	TRY(target__base_symbol(resolver->target, address, &site->base_symbol, &site->place));
	site->base_symbol = arena__strdup(resolver->arena, site->base_symbol);
	if (!resolver->options->live)
		return NULL;
	target__to_runtime(resolver->target, address, &site->address);
	site->is_ftrace_entry =
		site->symbol && !site->offset && target__has_ftrace_site(resolver->target, address);
	return NULL;
}

static struct error *locate(struct resolver *resolver, const struct srcloc *srcloc,
			    uint64_t address, struct site *site)
{
	struct symbol symbol;

	if (target__symbol_at(resolver->target, address, &symbol)) {
		site->symbol = arena__strdup(resolver->arena, symbol.name);
		site->offset = address - symbol.address;
	}
	if (resolver->in_kernel)
		return locate_in_kernel(resolver, address, site);
	site->address = address;
	if (!target__file_offset(resolver->target, address, &site->place) ||
	    (srcloc->marker && srcloc->marker->semaphore &&
	     !target__file_offset(resolver->target, srcloc->marker->semaphore, &site->semaphore)))
		return error__new(
			ERROR_DAMAGED,
			"%s is not loaded from %s: the file is damaged, or holds only debug data.\nName the program itself with -x.",
			resolver__name_address(resolver, address), resolver->identity->name);
	return NULL;
}

static void add_line(struct resolver *resolver, const struct srcloc *srcloc, struct site *site)
{
	Dwarf_Die function = srcloc->function;
	const struct line_rows rows = line_rows__of(&function);
	struct line_row row = { .file = die__file(&function, DW_AT_decl_file),
				.line = srcloc->line };

	if (!row.line && srcloc->is_entry)
		row.line = (unsigned int)die__number(&function, DW_AT_decl_line);
	if ((row.line && row.file) || line_rows__covering(&rows, srcloc->address, &row)) {
		site->file = arena__strdup(resolver->arena, row.file);
		site->line = row.line;
	}
}

/* Odd factors keep two registers that change alike from cancelling out. */
static const struct fetch *mix_registers(struct arena *arena, const struct fetch *mix,
					 uint64_t registers)
{
	for (; registers; registers &= registers - 1) {
		const struct fetch *next = fetch__register(arena, __builtin_ctzll(registers));

		mix = mix ? fetch__binary(arena, FETCH_ADD,
					  fetch__binary(arena, FETCH_MULTIPLY, mix,
							fetch__constant(arena, 1000003)),
					  next)
			  : next;
	}
	return mix;
}

/* Returns false if the move to @probe_addr has spoilt any of it. */
static bool add_pairing(struct resolver *resolver, const struct pairing *pairing,
			const struct fetch *frame, const struct probe_addr *probe_addr,
			struct site *site)
{
	enum {
		GO_STACK_TOP = 8
	};
	struct arena *arena = resolver->arena;
	const struct probe_addr moved = { .changed_registers = probe_addr->changed_registers };

	site->fingerprint = mix_registers(
		arena, pairing->has_return_address ? frame__return_address(resolver, frame) : NULL,
		pairing->registers);
	/* A goroutine moves between threads, and so does its stack in memory. */
	if (pairing->is_go && !resolver->arch->go_arguments.count)
		return false;
	if (pairing->is_go) {
		site->thread = fetch__register(arena, resolver->arch->goroutine);
		frame = fetch__binary(arena, FETCH_SUBTRACT, frame,
				      fetch__read(arena, FETCH_MEMORY,
						  fetch__offset(arena, site->thread, GO_STACK_TOP),
						  8, false));
	}
	site->frame = probe_addr__check(resolver, &moved, frame);
	return site->frame->op != FETCH_UNAVAILABLE &&
	       probe_addr__check(resolver, &moved, site->fingerprint) == site->fingerprint;
}

static int64_t popped_by(const struct eval_context *eval)
{
	/* Only a convention with no registers has the function take arguments off the stack. */
	if (eval->resolver->arch->arguments.count)
		return 0;
	array_for_each (const struct instruction, instruction,
			body__of(eval->resolver, eval->srcloc)->instructions)
		if (instruction->flow == FLOW_RETURN)
			return instruction->popped;
	return 0;
}

static const struct fetch *frame_of(const struct eval_context *eval, enum site_role role)
{
	struct resolver *resolver = eval->resolver;

	if (role == SITE_RETURN)
		return fetch__offset(
			resolver->arena,
			fetch__register(resolver->arena, resolver->arch->stack_pointer),
			-popped_by(eval));
	return role == SITE_EXIT ? frame__bare_address(resolver) : frame__address(eval);
}

static bool is_read_by(const struct site_request *request, const struct resolved_arg *resolved)
{
	return !request->pairing || request->returns_at_once ||
	       resolved->after_call == (request->role != SITE_CALL);
}

static void add_saved(struct resolver *resolver, const struct probe_addr *probe_addr,
		      GArray *resolved_args, struct site *site, size_t *lost)
{
	const struct fetch **saved = resolved_args__split(resolver->arena, resolved_args);

	if (!saved || site->role != SITE_CALL)
		return;
	for (size_t i = 0; i < SAVED_LIMIT && saved[i]; i++) {
		saved[i] = probe_addr__check(resolver, probe_addr, saved[i]);
		*lost += saved[i]->op == FETCH_UNAVAILABLE;
	}
	site->saved = saved;
}

/* Makes the site at @probe_addr, and counts the arguments that moving there has cost. */
static struct error *make_at(struct resolver *resolver, const struct site_request *request,
			     const struct probe_addr *probe_addr, struct site *site,
			     GArray *resolved_args, size_t *lost)
{
	const struct eval_context eval = { resolver, request->scope, probe_addr->address };

	*site = (struct site){ request->role };
	*lost = 0;
	g_array_set_size(resolved_args, 0);
	TRY(locate(resolver, request->srcloc, probe_addr->address + probe_addr->skip, site));
	TRY(resolved_args__collect(&eval, request->spec,
				   request->returns_at_once ? SITE_EXIT : request->role,
				   resolved_args));
	if (request->pairing && !request->returns_at_once)
		add_saved(resolver, probe_addr, resolved_args, site, lost);
	array_for_each (struct resolved_arg, resolved, resolved_args) {
		const struct fetch *stated = resolved->fetch;

		if (!is_read_by(request, resolved)) {
			resolved->fetch = fetch__unavailable(resolver->arena,
							     "the other end of the call reads it");
			continue;
		}
		resolved->fetch = probe_addr__check(resolver, probe_addr, stated);
		*lost += resolved->fetch != stated;
		if (!resolver->options->live)
			resolved_arg__spell(resolver, site, resolved);
	}
	if (request->pairing && !add_pairing(resolver, request->pairing,
					     frame_of(&eval, request->role), probe_addr, site))
		site->frame = fetch__unavailable(resolver->arena, "the probe has moved");
	return NULL;
}

struct error *site__make(struct resolver *resolver, const struct site_request *request,
			 struct site *site, GArray *resolved_args, const char **refusal)
{
	struct probe_addr probe_addrs[PROBE_ADDR_CHOICES];
	const size_t count = probe_addrs__find(resolver, request->srcloc, request->moved_to,
					       probe_addrs, refusal);
	size_t lost = 0, lost_otherwise;

	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		if (!probe_addr__avoid_ftrace(resolver, request->role, &probe_addrs[i])) {
			*refusal = "out of reach without ftrace (sysctl kernel.ftrace_enabled=1)";
			return NULL;
		}
	}
	TRY(make_at(resolver, request, &probe_addrs[0], site, resolved_args, &lost));
	if (lost && count > 1) {
		TRY(make_at(resolver, request, &probe_addrs[1], site, resolved_args,
			    &lost_otherwise));
		if (lost_otherwise >= lost)
			TRY(make_at(resolver, request, &probe_addrs[0], site, resolved_args,
				    &lost));
	}
	*refusal = NULL;
	/* A return probe finds the return address on top of the stack. */
	if ((request->role == SITE_RETURN &&
	     probe_addrs[0].changed_registers >> resolver->arch->stack_pointer & 1) ||
	    (site->frame && site->frame->op == FETCH_UNAVAILABLE))
		*refusal = "at an instruction where a call cannot be followed to its return";
	if ((resolver->options->lines || point__names_lines(&request->spec->point)) &&
	    request->srcloc->has_dwarf)
		add_line(resolver, request->srcloc, site);
	site->fetches = arena__make(resolver->arena, const struct fetch *, resolved_args->len);
	site->words = arena__make(resolver->arena, const char *, resolved_args->len);
	for (guint i = 0; i < resolved_args->len; i++) {
		site->fetches[i] = g_array_index(resolved_args, struct resolved_arg, i).fetch;
		site->words[i] = g_array_index(resolved_args, struct resolved_arg, i).word;
	}
	return NULL;
}

bool site__make_shared(const struct call_end *end, const struct pairing *pairing, struct site *site,
		       struct probe_addr *probe_addr)
{
	struct resolver *resolver = end->at.resolver;
	const struct srcloc srcloc = { .address = end->at.address, .view = VIEW_LAST };
	/* Where a caller resumes, the return address has been taken off the stack. */
	const struct fetch *frame =
		end->shared->function
			? frame__bare_address(resolver)
			: fetch__register(resolver->arena, resolver->arch->stack_pointer);
	struct probe_addr probe_addrs[PROBE_ADDR_CHOICES];
	struct error *err;
	const char *refusal;

	if (!probe_addrs__find(resolver, &srcloc, &(struct probe_addr){ srcloc.address },
			       probe_addrs, &refusal))
		return false;
	*site = (struct site){ end->role };
	*probe_addr = probe_addrs[0];
	err = locate(resolver, &srcloc, probe_addr->address, site);
	error__free(err);
	return !err && add_pairing(resolver, pairing, frame, probe_addr, site);
}
