/*
 * A table holds addresses, or distances from itself or, on arm64, from a label. It ends at the next
 * table or at an entry that names no instruction of the function. Any entry of one or two bytes
 * names one, and so may those of another function's table. So the range check before the jump gives
 * the length where it can.
 */
#include "util/resolve/code/jump_table.h"

#include "util/base/cursor.h"

enum {
	LONGEST_DISPATCH = 12, /* instructions from the range check to the jump */
	MOST_CASES = 4096,
};

/* What the straight code before an indirect jump says of its table. */
struct dispatch {
	int load; /* the instruction that reads an entry, or -1 */
	uint64_t label; /* that entries count from, or 0 */
	unsigned int case_count; /* or 0 */
	bool is_checked_index; /* the check is surely of the index itself */
	bool is_signed;
};

static struct dispatch dispatch__read(const struct body *body, int jump)
{
	struct dispatch dispatch = { .load = -1 };
	uint64_t sources = 0;
	bool is_computed = false;

	for (int i = jump; i > jump - LONGEST_DISPATCH && !dispatch.case_count; i--) {
		const struct instruction *step = body__at(body, i);

		if (dispatch.load >= 0 && step->case_count) {
			dispatch.case_count = step->case_count;
			dispatch.is_checked_index = !is_computed && step->read & sources &&
						    body__at(body, i + 1)->branches_if_above;
		}
		if (i == jump || step->written & sources) {
			is_computed |= dispatch.load >= 0 && step->flow == FLOW_NEXT &&
				       !step->copies_register && step->formed.kind != FORMS_ADDRESS;
			sources = (sources & ~step->written) | step->read;
			if (dispatch.load < 0)
				dispatch.is_signed |= step->extends_sign;
			if (dispatch.load < 0 && step->indexed.size)
				dispatch.load = i;
			if (step->formed.kind == FORMS_ADDRESS && !step->formed.has_base &&
			    body__find(body, step->formed.offset) >= 0)
				dispatch.label = step->formed.offset;
		}
		if (!body__falls_into(body, i) || body__at(body, i - 1)->flow == FLOW_CALL)
			break;
	}
	return dispatch;
}

/* The address that the instruction at @index puts in a register, or 0. */
static uint64_t formed_at(const struct body *body, int index)
{
	const struct formed_address *formed = &body__at(body, index)->formed;

	if (formed->kind != FORMS_ADDRESS)
		return 0;
	while (formed->has_base && index--) {
		const struct instruction *earlier = body__at(body, index);

		if (earlier->written >> formed->base & 1)
			return earlier->formed.kind == FORMS_PAGE
				       ? earlier->formed.offset + formed->offset
				       : 0;
	}
	return formed->has_base ? 0 : formed->offset;
}

static size_t count_entries(const struct body *body, const struct dispatch *dispatch,
			    uint64_t table)
{
	const unsigned int size = body__at(body, dispatch->load)->indexed.size;
	size_t count = dispatch->is_checked_index ? dispatch->case_count : MOST_CASES;

	if (size < sizeof(uint32_t))
		return dispatch->case_count;
	for (int i = 0; i < (int)body->instructions->len; i++) {
		const struct instruction *other = body__at(body, i);
		const uint64_t next = other->indexed.size && other->indexed.base < 0
					      ? (uint64_t)(int64_t)other->indexed.offset
					      : formed_at(body, i);

		if (next > table)
			count = MIN(count, (next - table) / size);
	}
	return count;
}

static bool read_table(struct resolver *resolver, const struct body *body,
		       const struct dispatch *dispatch, uint64_t table, GArray *indexes)
{
	const struct instruction *load = body__at(body, dispatch->load);
	const unsigned int size = load->indexed.size, spare_bits = 64 - 8 * size;
	const unsigned int scale = dispatch->label && !load->extends_sign ? load->length : 1;
	const guint before = indexes->len;
	size_t room, count;
	const uint8_t *bytes = target__bytes(resolver->target, table, &room);

	if (!bytes || size > sizeof(uint64_t))
		return false;
	count = MIN(count_entries(body, dispatch, table), room / size);
	for (size_t at = 0; at < count * size; at += size) {
		uint64_t entry = bytes__number(bytes + at, size);
		int landing;

		if (dispatch->is_signed || size == sizeof(uint32_t))
			entry = (uint64_t)((int64_t)(entry << spare_bits) >> spare_bits);
		if (size < sizeof(uint64_t))
			entry = (resolver->arch->counts_from_got ? table - (uint64_t)load->indexed.offset : dispatch->label ?: table) + entry * scale;
		else if (!entry)
			target__pointer_at(resolver->target, table + at, &entry);
		landing = body__find(body, entry);
		/* A case that cannot occur may point to the end of the function. */
		if (landing < 0 && body__find(body, entry - 1) >= 0)
			continue;
		if (landing < 0 || body__at(body, landing)->address != entry)
			break;
		g_array_append_val(indexes, landing);
	}
	return indexes->len > before;
}

bool jump_table__read(struct resolver *resolver, const struct body *body, int index,
		      GArray *indexes)
{
	const struct dispatch dispatch = dispatch__read(body, index);
	const struct instruction *load;
	bool is_found = false;

	if (dispatch.load < 0)
		return false;
	load = body__at(body, dispatch.load);
	if (load->indexed.base < 0)
		return read_table(resolver, body, &dispatch,
				  (uint64_t)(int64_t)load->indexed.offset, indexes);
	/* The table and its entries both count from the GOT. */
	if (resolver->arch->counts_from_got)
		return read_table(resolver, body, &dispatch,
				  target__got_base(resolver->target) +
					  (uint64_t)load->indexed.offset,
				  indexes);
	/* Unoptimised code has the table in the index register. */
	for (int i = dispatch.load; body__only_follows(body, i); i--)
		if (body__at(body, i - 1)->written & load->read && formed_at(body, i - 1) &&
		    read_table(resolver, body, &dispatch, formed_at(body, i - 1), indexes))
			return true;
	/* Its address was taken out of a loop. */
	for (int i = 0; i < (int)body->instructions->len; i++)
		if (body__at(body, i)->written >> load->indexed.base & 1 && formed_at(body, i))
			is_found |=
				read_table(resolver, body, &dispatch, formed_at(body, i), indexes);
	return is_found;
}
