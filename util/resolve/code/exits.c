#include "util/resolve/code/exits.h"

#include <string.h>

#include "util/resolve/code/body.h"

enum {
	MOST_FUNCTIONS_FOLLOWED = 32
};

/* Queues the function at @address. False if it is not one of this file's, or one too many. */
static bool follow(struct resolver *resolver, uint64_t address, GArray *queue)
{
	struct symbol symbol;

	array_for_each (const struct srcloc, known, queue)
		if (known->address == address)
			return true;
	if (!address || queue->len >= MOST_FUNCTIONS_FOLLOWED ||
	    !target__symbol_at(resolver->target, address, &symbol) || symbol.address != address)
		return false;
	array__push(queue, srcloc, address, .name = symbol.name, .is_entry = true);
	return true;
}

/* Whether @address starts a piece that the compiler split off from the function @name. */
static bool is_own_part(struct resolver *resolver, const char *name, uint64_t address)
{
	struct symbol part;

	return target__symbol_at(resolver->target, address, &part) && strstr(part.name, ".part.") &&
	       strcspn(part.name, ".") == strcspn(name, ".") &&
	       !strncmp(part.name, name, strcspn(name, "."));
}

/* Against speculation, a kernel is built to jump to a shared `ret`, and mostly patches that back.
 */
static bool is_return_thunk(struct resolver *resolver, uint64_t address)
{
	struct symbol thunk;

	return resolver->in_kernel && target__symbol_at(resolver->target, address, &thunk) &&
	       g_str_has_suffix(thunk.name, "_return_thunk");
}

const char *exits__find(struct resolver *resolver, const struct srcloc *entry, bool takes_jumps,
			GArray *exits)
{
	g_autoptr(GArray) queue = array__new(struct srcloc);
	struct symbol symbol = { .name = entry->name };

	target__symbol_at(resolver->target, entry->address, &symbol);
	g_array_append_val(queue, *entry);
	for (guint at = 0; at < queue->len; at++) {
		struct srcloc exit = g_array_index(queue, struct srcloc, at);
		const struct body *body = body__of(resolver, &exit);

		if (!body->is_whole)
			return "not all of its instructions can be decoded";
		exit.is_entry = false;
		exit.view = VIEW_LAST;
		for (int i = 0; i < (int)body->instructions->len; i++) {
			const struct instruction *last = body__at(body, i);
			const bool returns = last->flow == FLOW_RETURN ||
					     (last->flow == FLOW_JUMP &&
					      is_return_thunk(resolver, last->destination));
			const bool is_tail_call = !returns && body__is_tail_call(resolver, body, i);

			exit.address = last->address;
			if (is_tail_call && is_own_part(resolver, symbol.name, last->destination) &&
			    follow(resolver, last->destination, queue))
				continue;
			if (is_tail_call && (!takes_jumps || last->flow != FLOW_JUMP))
				return arena__printf(
					resolver->arena,
					"at %s it ends by jumping to another function",
					resolver__name_address(resolver, last->address));
			if (is_tail_call || returns)
				g_array_append_val(exits, exit);
		}
	}
	return NULL;
}
