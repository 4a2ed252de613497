/* Tries each spot for a place, and takes the one at which the fewest arguments are lost. */
#include "util/resolve/event/site.h"

#include <string.h>

#include "util/resolve/code/probe_addr.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/rows.h"
#include "util/resolve/value/evaluate.h"
#include "util/target/kernel.h"

static struct error *locate_in_kernel(struct resolver *resolver, uint64_t address,
				      struct site *site)
{
	TRY(target__anchor(resolver->target, address, &site->anchor, &site->place));
	site->anchor = arena__strdup(resolver->arena, site->anchor);
	if (!resolver->options->live)
		return NULL;
	target__to_runtime(resolver->target, address, &site->address);
	site->is_ftrace_entry =
		site->symbol && !site->offset && target__has_ftrace_site(resolver->target, address);
	return NULL;
}

static struct error *locate(struct resolver *resolver, const struct place *place, uint64_t address,
			    struct site *site)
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
	    (place->marker && place->marker->semaphore &&
	     !target__file_offset(resolver->target, place->marker->semaphore, &site->semaphore)))
		return error__new(
			ERROR_DAMAGED,
			"%s is not loaded from %s: the file is damaged, or holds only debug data.\nName the program itself with -x.",
			resolver__name_address(resolver, address), resolver->identity->name);
	return NULL;
}

static void add_line(struct resolver *resolver, const struct place *place, struct site *site)
{
	Dwarf_Die function = place->function;
	const struct rows rows = rows__of(&function);
	struct row row = { .file = die__file(&function, DW_AT_decl_file), .line = place->line };

	if (!row.line && place->is_entry)
		row.line = (unsigned int)die__number(&function, DW_AT_decl_line);
	if ((row.line && row.file) || rows__covering(&rows, place->address, &row)) {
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

/* Returns false if the move to @spot has spoilt any of it. */
static bool add_pairing(struct resolver *resolver, const struct pairing *pairing,
			const struct fetch *frame, const struct spot *spot, struct site *site)
{
	enum {
		GO_STACK_TOP = 8
	};
	struct arena *arena = resolver->arena;
	const struct spot moved = { .changed_registers = spot->changed_registers };

	site->fingerprint = mix_registers(
		arena, pairing->has_return_address ? frame__return_address(resolver, frame) : NULL,
		pairing->registers);
	/* A goroutine moves between threads, and so does its stack in memory. */
	if (pairing->is_go) {
		site->thread = fetch__register(arena, resolver->arch->goroutine);
		frame = fetch__binary(arena, FETCH_SUBTRACT, frame,
				      fetch__read(arena, FETCH_MEMORY,
						  fetch__offset(arena, site->thread, GO_STACK_TOP),
						  8, false));
	}
	site->frame = spot__check(resolver, &moved, frame);
	return site->frame->op != FETCH_UNAVAILABLE &&
	       spot__check(resolver, &moved, site->fingerprint) == site->fingerprint;
}

static const struct fetch *frame_of(const struct moment *moment, enum site_role role)
{
	struct resolver *resolver = moment->resolver;

	if (role == SITE_RETURN)
		return fetch__register(resolver->arena, resolver->arch->stack_pointer);
	return role == SITE_EXIT ? frame__bare_address(resolver) : frame__address(moment);
}

static bool is_read_by(const struct site_request *request, const struct reading *reading)
{
	return !request->pairing || request->returns_at_once ||
	       reading->after_call == (request->role != SITE_CALL);
}

/* Makes the site at @spot, and counts the arguments that moving there has cost. */
static struct error *make_at(struct resolver *resolver, const struct site_request *request,
			     const struct spot *spot, struct site *site, GArray *readings,
			     size_t *lost)
{
	const struct moment moment = { resolver, request->scope, spot->address };

	*site = (struct site){ request->role };
	*lost = 0;
	g_array_set_size(readings, 0);
	TRY(locate(resolver, request->place, spot->address, site));
	TRY(readings__collect(&moment, request->spec,
			      request->returns_at_once ? SITE_EXIT : request->role, readings));
	array_for_each (struct reading, reading, readings) {
		const struct fetch *stated = reading->fetch;

		if (!is_read_by(request, reading)) {
			reading->fetch = fetch__unavailable(resolver->arena,
							    "the other end of the call reads it");
			continue;
		}
		reading->fetch = spot__check(resolver, spot, stated);
		*lost += reading->fetch != stated;
		if (!resolver->options->live)
			reading__spell(resolver, site->place, reading);
	}
	if (request->pairing &&
	    !add_pairing(resolver, request->pairing, frame_of(&moment, request->role), spot, site))
		site->frame = fetch__unavailable(resolver->arena, "the probe has moved");
	return NULL;
}

struct error *site__make(struct resolver *resolver, const struct site_request *request,
			 struct site *site, GArray *readings, const char **refusal)
{
	struct spot spots[SPOT_CHOICES];
	const size_t count = spots__find(resolver, request->place, request->detour, spots, refusal);
	size_t lost = 0, lost_otherwise;

	if (!count)
		return NULL;
	TRY(make_at(resolver, request, &spots[0], site, readings, &lost));
	if (lost && count > 1) {
		TRY(make_at(resolver, request, &spots[1], site, readings, &lost_otherwise));
		if (lost_otherwise >= lost)
			TRY(make_at(resolver, request, &spots[0], site, readings, &lost));
	}
	*refusal = NULL;
	/* A return probe finds the return address on top of the stack. */
	if ((request->role == SITE_RETURN &&
	     spots[0].changed_registers >> resolver->arch->stack_pointer & 1) ||
	    (site->frame && site->frame->op == FETCH_UNAVAILABLE))
		*refusal = "at an instruction where a call cannot be followed to its return";
	if (resolver->options->lines && request->place->has_dwarf)
		add_line(resolver, request->place, site);
	site->fetches = arena__make(resolver->arena, const struct fetch *, readings->len);
	site->words = arena__make(resolver->arena, const char *, readings->len);
	for (guint i = 0; i < readings->len; i++) {
		site->fetches[i] = g_array_index(readings, struct reading, i).fetch;
		site->words[i] = g_array_index(readings, struct reading, i).word;
	}
	return NULL;
}

bool site__make_shared(const struct call_end *end, const struct pairing *pairing, struct site *site,
		       struct spot *spot)
{
	struct resolver *resolver = end->at.resolver;
	const struct place place = { .address = end->at.address, .view = VIEW_LAST };
	/* Where a caller resumes, the return address has been taken off the stack. */
	const struct fetch *frame =
		end->shared->function
			? frame__bare_address(resolver)
			: fetch__register(resolver->arena, resolver->arch->stack_pointer);
	struct spot spots[SPOT_CHOICES];
	struct error *err;
	const char *refusal;

	if (!spots__find(resolver, &place, &(struct spot){ place.address }, spots, &refusal))
		return false;
	*site = (struct site){ end->role };
	*spot = spots[0];
	err = locate(resolver, &place, spot->address, site);
	error__free(err);
	return !err && add_pairing(resolver, pairing, frame, spot, site);
}
