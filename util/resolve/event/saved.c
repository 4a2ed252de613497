#include "util/resolve/event/saved.h"

enum {
	LARGEST_VARIABLE = 64 /* in bytes; only the words that are used get saved */
};

static const struct fetch *map_operands(struct arena *arena, const struct fetch *fetch,
					const struct fetch *(*map)(struct arena *,
								   const struct fetch *))
{
	struct fetch node = *fetch;

	node.left = node.left ? map(arena, node.left) : NULL;
	node.right = node.right ? map(arena, node.right) : NULL;
	return fetch__new(arena, node);
}

static const struct fetch *unwrap(struct arena *arena, const struct fetch *fetch)
{
	return fetch->op == FETCH_SAVED ? fetch->left : map_operands(arena, fetch, unwrap);
}

const struct fetch *fetch__saved(struct arena *arena, const struct fetch *number)
{
	if (number->op == FETCH_CONSTANT)
		return number;
	return fetch__new(arena, (struct fetch){ FETCH_SAVED, .left = unwrap(arena, number) });
}

/* If it is not, the variable is a reference, a member of `this` or a box. */
static bool is_in_frame(const struct arch *arch, const struct fetch *address)
{
	if (address->op == FETCH_ADD)
		address = address->left;
	return address->op == FETCH_REGISTER &&
	       (address->number == arch->stack_pointer || address->number == arch->frame_pointer);
}

void typed_object__save(struct resolver *resolver, struct typed_object *object)
{
	const struct location *location = object->location, *words = NULL;
	const uint64_t bits = MIN(object->type.size, LARGEST_VARIABLE) * 8;
	struct arena *arena = resolver->arena;

	if (location->kind == LOCATION_MEMORY && !is_in_frame(resolver->arch, location->fetch)) {
		object->location = location__memory(arena, fetch__saved(arena, location->fetch),
						    location->user);
		return;
	}
	for (uint64_t end = bits, start; end; end = start) {
		const struct fetch *word;

		start = (end - 1) / 64 * 64;
		word = location__read(arena, location, object->bit_offset + start,
				      (unsigned int)(end - start), false, false);
		words = location__join(arena, location__value(arena, fetch__saved(arena, word)),
				       end - start, words);
	}
	object->location = words ?: location__nowhere(arena, "it has no size that is known here");
	object->bit_offset = 0;
}

/* Whether the return reads a register for it, or with @or_memory anything at all. */
static bool needs_return(const struct fetch *fetch, bool or_memory)
{
	if (!fetch || fetch->op == FETCH_SAVED)
		return false;
	return fetch->op == FETCH_REGISTER || fetch->op == FETCH_RESULT ||
	       (or_memory && fetch__is_read(fetch)) || needs_return(fetch->left, or_memory) ||
	       needs_return(fetch->right, or_memory);
}

static const struct fetch *leave_to_call(struct arena *arena, const struct fetch *fetch)
{
	if (!fetch__has(fetch, FETCH_SAVED))
		return fetch;
	return fetch->op >= FETCH_CONSTANT && !needs_return(fetch, false)
		       ? fetch__saved(arena, fetch)
		       : map_operands(arena, fetch, leave_to_call);
}

struct error *resolved_arg__read_at_return(struct arena *arena, struct resolved_arg *resolved)
{
	const struct arg_spec *arg = resolved->arg;

	resolved->after_call = true;
	if (!arg->at_return)
		resolved->fetch = leave_to_call(arena, resolved->fetch);
	else if (fetch__has(resolved->fetch, FETCH_SAVED) && !needs_return(resolved->fetch, true))
		return error__new(
			ERROR_SPEC,
			"@return reads the memory behind a pointer, and %s is not in such memory.\nLeave out @return for its value at the call.",
			arg->value);
	return NULL;
}

/* Both ends of a call resolve the same arguments alike, so they arrive at the same numbers. */
static const struct fetch *split(struct arena *arena, const struct fetch *fetch,
				 const struct fetch **saved, uint8_t *count)
{
	struct fetch node;

	if (!fetch__has(fetch, FETCH_SAVED))
		return fetch;
	node = *fetch;
	if (fetch->op != FETCH_SAVED) {
		node.left = split(arena, fetch->left, saved, count);
		node.right = split(arena, fetch->right, saved, count);
		return fetch__new(arena, node);
	}
	for (int i = 0; i < SAVED_LIMIT; i++) {
		if (saved[i] && !fetch__equal(saved[i], fetch->left))
			continue;
		saved[i] = fetch->left;
		*count = MAX(*count, i + 1);
		return fetch__new(arena, (struct fetch){ FETCH_SAVED, .number = i });
	}
	return fetch__unavailable(
		arena, arena__printf(arena, "a call keeps only %d values for its return to read by",
				     SAVED_LIMIT));
}

const struct fetch **resolved_args__split(struct arena *arena, GArray *resolved_args)
{
	const struct fetch *saved[SAVED_LIMIT] = { NULL };

	array_for_each (struct resolved_arg, resolved, resolved_args)
		resolved->fetch = split(arena, resolved->fetch, saved, &resolved->saved_count);
	return saved[0] ? arena__copy(arena, (void *)saved, sizeof(saved)) : NULL;
}
