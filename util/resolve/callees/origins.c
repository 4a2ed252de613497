#include "util/resolve/callees/origins.h"

#include <string.h>

enum {
	STEP_LIMIT = 8192,
	FTRACE_SITE_END = 3, /* in instructions from the entry */
};

/* The value follows from a register or a stack slot, as that is before the instruction @index. */
struct slice_state {
	struct pointer_origin origin;
	int32_t index, reg, slot;
	uint32_t is_slot; /* at @reg + @slot */
};

struct slice {
	const struct arch *arch;
	const struct body *body;
	GHashTable *seen; /* of GBytes */
	GArray *pending, *origins;
};

static void slice__end(struct slice *slice, struct pointer_origin origin, int root, uint64_t number)
{
	origin.root = root;
	origin.number = number;
	array_for_each (const struct pointer_origin, known, slice->origins)
		if (!memcmp(known, &origin, sizeof(origin)))
			return;
	g_array_append_val(slice->origins, origin);
}

static void slice__continue(struct slice *slice, const struct slice_state *state)
{
	if (g_hash_table_add(slice->seen, g_bytes_new(state, sizeof(*state))))
		g_array_append_vals(slice->pending, state, 1);
}

/* Without frame pointers, that register holds other pointers, which have positive offsets. */
static bool is_on_stack(const struct arch *arch, struct move move)
{
	return move.base == arch->stack_pointer ||
	       (move.base == arch->frame_pointer && move.offset < 0);
}

static void slice__follow(struct slice *slice, struct slice_state state, struct move move)
{
	struct pointer_origin *origin = &state.origin;

	state.reg = move.base;
	if (move.kind == MOVES_LOAD && is_on_stack(slice->arch, move)) {
		state.is_slot = true;
		state.slot = move.offset;
	} else if (move.kind == MOVES_LOAD) {
		if (origin->load_count == ORIGIN_LOAD_LIMIT)
			return;
		origin->offsets[origin->load_count++] = move.offset;
	} else if (!origin->load_count) {
		origin->is_displaced |= !!move.offset;
	} else if (__builtin_add_overflow(origin->offsets[origin->load_count - 1], move.offset,
					  &origin->offsets[origin->load_count - 1])) {
		return;
	}
	slice__continue(slice, &state);
}

/* Steps back over the instruction at @state's index, which sets its register. */
static void slice__pass_writer(struct slice *slice, struct slice_state state)
{
	const struct instruction *writer = body__at(slice->body, state.index);
	const struct formed_address *formed = &writer->formed;

	if (writer->flow == FLOW_CALL && state.reg == slice->arch->result) {
		slice__end(slice, state.origin, ROOT_RESULT, writer->destination);
	} else if (writer->flow == FLOW_NEXT && writer->move.kind &&
		   writer->move.reg == state.reg) {
		slice__follow(slice, state, writer->move);
	} else if (writer->flow == FLOW_NEXT && formed->kind && !formed->has_base &&
		   state.origin.load_count < ORIGIN_LOAD_LIMIT) {
		state.origin.load_count += formed->kind == FORMS_LOAD;
		slice__end(slice, state.origin, ROOT_CONSTANT, formed->offset);
	} else {
		slice__end(slice, state.origin, ROOT_UNKNOWN, 0);
	}
}

static void slice__pass(struct slice *slice, struct slice_state state)
{
	const struct instruction *instruction = body__at(slice->body, state.index);
	const struct move move = instruction->move;
	/* A tracer keeps all registers. */
	const uint64_t written = instruction->flow == FLOW_CALL && state.index >= FTRACE_SITE_END
					 ? ~slice->arch->callee_saved
					 : instruction->written;

	if (!state.is_slot && written >> state.reg & 1) {
		slice__pass_writer(slice, state);
		return;
	}
	if (state.is_slot && move.kind == MOVES_STORE && move.base == state.reg &&
	    move.offset == state.slot)
		state = (struct slice_state){ state.origin, state.index, move.reg };
	slice__continue(slice, &state);
}

static void slice__end_at_top(struct slice *slice, const struct slice_state *state)
{
	const struct register_list *arguments = &slice->arch->arguments;
	const uint8_t *found = state->is_slot || state->index
				       ? NULL
				       : memchr(arguments->numbers, state->reg, arguments->count);

	slice__end(slice, state->origin, found ? ROOT_PARAMETER : ROOT_UNKNOWN,
		   found ? found - arguments->numbers : 0);
}

void pointer_origins__find(const struct arch *arch, const struct body *body, int index,
			   struct move move, GArray *origins)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
							   (GDestroyNotify)g_bytes_unref, NULL);
	g_autoptr(GArray) pending = array__new(struct slice_state), before = array__new(int);
	struct slice slice = { arch, body, seen, pending, origins };

	slice__follow(&slice, (struct slice_state){ .index = index }, move);
	for (guint i = 0; i < MIN(pending->len, STEP_LIMIT); i++) {
		struct slice_state state = g_array_index(pending, struct slice_state, i);

		body__push_predecessors(body, state.index, g_array_set_size(before, 0));
		if (!before->len)
			slice__end_at_top(&slice, &state);
		array_for_each (const int, predecessor, before) {
			state.index = *predecessor;
			slice__pass(&slice, state);
		}
	}
}
