#include "util/plan/fetch.h"

#include <string.h>

static bool is_unavailable(const struct fetch *fetch)
{
	return fetch && fetch->op == FETCH_UNAVAILABLE;
}

const struct fetch *fetch__new(struct arena *arena, struct fetch node)
{
	if (is_unavailable(node.left))
		return node.left;
	if (is_unavailable(node.right))
		return node.right;
	node.node_count = 1 + (node.left ? node.left->node_count : 0) +
			  (node.right ? node.right->node_count : 0);
	if (node.node_count > FETCH_NODE_LIMIT)
		return fetch__unavailable(arena, "its expression is too long");
	return arena__copy(arena, &node, sizeof(node));
}

const struct fetch *fetch__unavailable(struct arena *arena, const char *reason)
{
	return fetch__new(
		arena, (struct fetch){ FETCH_UNAVAILABLE, .text = arena__strdup(arena, reason) });
}

const struct fetch *fetch__constant(struct arena *arena, int64_t number)
{
	return fetch__new(arena, (struct fetch){ FETCH_CONSTANT, .number = number });
}

const struct fetch *fetch__register(struct arena *arena, unsigned int number)
{
	return fetch__new(arena, (struct fetch){ FETCH_REGISTER, .number = number });
}

static int64_t wrapping_sum(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

/* Splits "X + constant" into its parts; anything else has no constant. */
static const struct fetch *take_offset(const struct fetch *fetch, int64_t *offset)
{
	if (fetch->op != FETCH_ADD || fetch->right->op != FETCH_CONSTANT)
		return fetch;
	*offset = wrapping_sum(*offset, fetch->right->number);
	return fetch->left;
}

const struct fetch *fetch__offset(struct arena *arena, const struct fetch *base, int64_t offset)
{
	base = take_offset(base, &offset);
	if (!offset)
		return base;
	if (base->op == FETCH_CONSTANT || base->op == FETCH_STATIC) {
		struct fetch moved = *base;

		moved.number = wrapping_sum(moved.number, offset);
		if (moved.address)
			moved.address += (uint64_t)offset;
		return fetch__new(arena, moved);
	}
	return fetch__new(arena, (struct fetch){ FETCH_ADD, .left = base,
						 .right = fetch__constant(arena, offset) });
}

const struct fetch *fetch__binary(struct arena *arena, enum fetch_op op, const struct fetch *left,
				  const struct fetch *right)
{
	const struct fetch node = { op, .left = left, .right = right };
	const bool is_constant = right->op == FETCH_CONSTANT;

	if (is_constant && left->op == FETCH_CONSTANT)
		return fetch__constant(arena, (int64_t)fetch__apply(&node, (uint64_t)left->number,
								    (uint64_t)right->number));
	if (op == FETCH_MULTIPLY && is_constant && right->number == 1)
		return left;
	if (op == FETCH_ADD && is_constant)
		return fetch__offset(arena, left, right->number);
	if (op == FETCH_ADD && left->op == FETCH_CONSTANT)
		return fetch__offset(arena, right, left->number);
	if (op == FETCH_SUBTRACT && is_constant)
		return fetch__offset(arena, left, (int64_t) - (uint64_t)right->number);
	return fetch__new(arena, node);
}

const struct fetch *fetch__choose(struct arena *arena, const struct fetch *condition,
				  const struct fetch *if_so, const struct fetch *if_not)
{
	return fetch__binary(arena, FETCH_ADD, if_not,
			     fetch__binary(arena, FETCH_MULTIPLY, condition,
					   fetch__binary(arena, FETCH_SUBTRACT, if_so, if_not)));
}

const struct fetch *fetch__bits(struct arena *arena, const struct fetch *from, unsigned int shift,
				unsigned int width, bool is_signed)
{
	const struct fetch node = { FETCH_BITS, .left = from, .number = shift, .size = width,
				    .is_signed = is_signed };

	if (!width || shift >= 64 || width > 64 - shift)
		return fetch__unavailable(arena, "its bits do not fit in one word");
	if (width == 64)
		return from;
	if (from->op == FETCH_BITS && shift + width <= from->size)
		return fetch__bits(arena, from->left, shift + (unsigned int)from->number, width,
				   is_signed);
	if (from->right && from->right->op == FETCH_CONSTANT) {
		const uint64_t operand = (uint64_t)from->right->number, mask = (1ULL << width) - 1;

		if ((from->op == FETCH_SHIFT_RIGHT || from->op == FETCH_SHIFT_SIGNED) &&
		    operand <= 64 - width - shift)
			return fetch__bits(arena, from->left, shift + (unsigned int)operand, width,
					   is_signed);
		if (from->op == FETCH_AND && (operand >> shift & mask) == mask)
			return fetch__bits(arena, from->left, shift, width, is_signed);
	}
	if (from->op == FETCH_CONSTANT)
		return fetch__constant(arena,
				       (int64_t)fetch__apply(&node, (uint64_t)from->number, 0));
	return fetch__new(arena, node);
}

const struct fetch *fetch__guard(struct arena *arena, const struct fetch *value,
				 const struct fetch *condition)
{
	struct fetch node = { FETCH_GUARDED, .right = condition };
	int64_t offset = 0;

	if (condition->op == FETCH_CONSTANT && condition->number)
		return value;
	node.left = take_offset(value, &offset);
	return fetch__offset(arena, fetch__new(arena, node), offset);
}

const struct fetch *fetch__read(struct arena *arena, enum fetch_op op, const struct fetch *address,
				uint32_t size, bool user)
{
	struct fetch node = { op, .size = size, .user = user };

	node.left = take_offset(address, &node.number);
	return fetch__new(arena, node);
}

const struct fetch *fetch__counted(struct arena *arena, const struct fetch *address,
				   const struct fetch *count, uint32_t element_size, bool user)
{
	struct fetch node = { FETCH_COUNTED, .size = element_size, .user = user, .right = count };

	if (!element_size)
		return fetch__unavailable(arena, "its elements have no size that is known here");
	node.left = take_offset(address, &node.number);
	return fetch__new(arena, node);
}

bool fetch__is_register_plus(const struct fetch *fetch, unsigned int number, int64_t offset)
{
	if (offset && (fetch->op != FETCH_ADD || fetch->right->op != FETCH_CONSTANT ||
		       fetch->right->number != offset))
		return false;
	fetch = offset ? fetch->left : fetch;
	return fetch->op == FETCH_REGISTER && fetch->number == number;
}

bool fetch__equal(const struct fetch *a, const struct fetch *b)
{
	if (a == b || !a || !b)
		return a == b;
	return a->op == b->op && a->user == b->user && a->is_signed == b->is_signed &&
	       a->size == b->size && a->number == b->number && a->address == b->address &&
	       (a->op == FETCH_UNAVAILABLE || !g_strcmp0(a->text, b->text)) &&
	       fetch__equal(a->left, b->left) && fetch__equal(a->right, b->right);
}

bool fetch__is_read(const struct fetch *fetch)
{
	return fetch->op == FETCH_MEMORY || fetch->op == FETCH_STRING || fetch->op == FETCH_BYTES ||
	       fetch->op == FETCH_COUNTED || fetch->op == FETCH_STRINGS;
}

bool fetch__computes_address(const struct fetch *fetch)
{
	return fetch &&
	       ((fetch__is_read(fetch) &&
		 (fetch->left->op >= FETCH_BITS ||
		  (fetch->left->op == FETCH_MEMORY && fetch->left->size != sizeof(uint64_t)))) ||
		(fetch->op >= FETCH_TASK && fetch->op <= FETCH_TASK_WORD) ||
		fetch__computes_address(fetch->left) || fetch__computes_address(fetch->right));
}

bool fetch__has(const struct fetch *fetch, enum fetch_op op)
{
	return fetch &&
	       (fetch->op == op || fetch__has(fetch->left, op) || fetch__has(fetch->right, op));
}

bool fetch__reads_memory(const struct fetch *fetch)
{
	return fetch && (fetch__is_read(fetch) || fetch__reads_memory(fetch->left) ||
			 fetch__reads_memory(fetch->right));
}

uint64_t fetch__apply(const struct fetch *node, uint64_t left, uint64_t right)
{
	switch (node->op) {
	case FETCH_BITS:
		left <<= 64 - node->size - (unsigned int)node->number;
		return node->is_signed ? (uint64_t)((int64_t)left >> (64 - node->size))
				       : left >> (64 - node->size);
	case FETCH_SWAP:
		return __builtin_bswap64(left) >> (64 - 8 * node->size);
	case FETCH_ADD:
		return left + right;
	case FETCH_SUBTRACT:
		return left - right;
	case FETCH_MULTIPLY:
		return left * right;
	case FETCH_DIVIDE:
		return right ? left / right : 0;
	case FETCH_AND:
		return left & right;
	case FETCH_OR:
		return left | right;
	case FETCH_XOR:
		return left ^ right;
	case FETCH_SHIFT_LEFT:
		return left << (right & 63);
	case FETCH_SHIFT_RIGHT:
		return left >> (right & 63);
	case FETCH_SHIFT_SIGNED:
		return (uint64_t)((int64_t)left >> (right & 63));
	case FETCH_GUARDED:
		return left;
	case FETCH_EQUAL:
		return left == right;
	case FETCH_LESS:
		return (int64_t)left < (int64_t)right;
	default:
		g_assert_not_reached();
	}
}
