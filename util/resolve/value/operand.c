#include "util/resolve/value/operand.h"

#include <string.h>

#include "util/resolve/code/body.h"
#include "util/resolve/dwarf/die.h"
#include "util/resolve/value/frame.h"

const struct fetch *operand__register(const struct moment *moment, uint64_t number)
{
	const struct resolver *resolver = moment->resolver;

	if (number < ARCH_REGISTER_LIMIT && resolver->arch->registers[number].name &&
	    number != resolver->arch->program_counter)
		return fetch__register(resolver->arena, (unsigned int)number);
	return fetch__unavailable(resolver->arena, LOCATION_IN_VECTOR_REGISTER);
}

const struct location *operand__bytes(struct arena *arena, const uint8_t *bytes, size_t size)
{
	enum {
		LONGEST = 2048
	};
	const struct location *whole = NULL;

	size = MIN(size, LONGEST);
	for (size_t words = (size + 7) / 8; words--;) {
		const size_t length = MIN(size - words * 8, sizeof(uint64_t));
		const struct location *part;
		uint64_t word = 0;

		memcpy(&word, bytes + words * 8, length);
		part = location__value(arena,
				       fetch__constant(arena, (int64_t)GUINT64_FROM_LE(word)));
		whole = size <= sizeof(word) ? part
					     : location__join(arena, part, length * 8, whole);
	}
	return whole ?: location__nowhere(arena, "it is optimised out");
}

const struct fetch *operand__read_indirect(const struct moment *moment, Dwarf_Attribute *attribute,
					   const Dwarf_Op *op)
{
	struct arena *arena = moment->resolver->arena;
	Dwarf_Attribute value;
	Dwarf_Block block;
	Dwarf_Word number;

	if (dwarf_getlocation_attr(attribute, op, &value))
		return NULL;
	if (!dwarf_formaddr(&value, &number))
		return moment__static(moment, number);
	if (!dwarf_formudata(&value, &number))
		return fetch__constant(arena, (int64_t)number);
	return dwarf_formblock(&value, &block)
		       ? NULL
		       : operand__bytes(arena, block.data, block.length)->fetch;
}

/* Whether straight code leads from the function's entry to here, and leaves @number alone. */
static bool keeps_entry_value(const struct moment *moment, int64_t number)
{
	Dwarf_Die host = moment->place->host;
	const struct body *body;
	uint64_t entry;

	if (!die__entry(&host, &entry))
		return false;
	if (entry == moment->place->address)
		return true;
	body = body__of(moment->resolver, moment->place);
	for (int index = body__find(body, moment->place->address);
	     body__falls_into(body, index) && body->first_jumper[index] < 0;) {
		const struct instruction *before = body__at(body, --index);

		if (before->flow == FLOW_CALL || before->written >> number & 1)
			return false;
		if (before->address == entry)
			return body->first_jumper[index] < 0;
	}
	return false;
}

static const struct fetch *read_entry_value(const struct moment *moment, Dwarf_Attribute *attribute,
					    const Dwarf_Op *op)
{
	const struct fetch *value = NULL;
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_getlocation_attr(attribute, op, &inner) &&
	    !dwarf_getlocation(&inner, &ops, &count) && count == 1 && ops->atom >= DW_OP_reg0 &&
	    ops->atom <= DW_OP_reg31)
		value = operand__register(moment, ops->atom - DW_OP_reg0);
	if (value && value->op == FETCH_REGISTER && keeps_entry_value(moment, value->number))
		return value;
	return fetch__unavailable(moment->resolver->arena,
				  "its register has been reused since the function's entry");
}

const struct fetch *operand__read(const struct moment *moment, Dwarf_Attribute *attribute,
				  const Dwarf_Op *op)
{
	struct arena *arena = moment->resolver->arena;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return fetch__constant(arena, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return fetch__constant(arena, (int64_t)op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return fetch__offset(arena, operand__register(moment, op->atom - DW_OP_breg0),
				     (int64_t)op->number);
	case DW_OP_bregx:
		return fetch__offset(arena, operand__register(moment, op->number),
				     (int64_t)op->number2);
	case DW_OP_call_frame_cfa:
		return attribute ? frame__address(moment) : NULL;
	case DW_OP_addr:
		return moment__static(moment, op->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return operand__read_indirect(moment, attribute, op);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return read_entry_value(moment, attribute, op);
	case DW_OP_GNU_parameter_ref:
		return fetch__unavailable(
			arena, "the optimiser stopped passing it to this copy of the function");
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return fetch__unavailable(arena, "it is thread-local");
	default:
		return NULL;
	}
}
