/* How each CPU's C calling convention returns a struct or a union. */
#include "arch/arch.h"

enum {
	LARGEST_IN_REGISTERS = 16,
	LOW_WORD = 0xff,
	HIGH_WORD = 0xff00,
	MOST_HFA_MEMBERS = 4
};

/* System V: each eightbyte goes in a general register if any of it is an integer. */
enum result_class x86_64__classify_result(const struct aggregate *aggregate)
{
	const uint64_t integers = aggregate->integer_bytes, floats = aggregate->float_bytes;

	if (aggregate->size > LARGEST_IN_REGISTERS || aggregate->is_unaligned)
		return RESULT_AT_REGISTER;
	if (((floats & LOW_WORD) && !(integers & LOW_WORD)) ||
	    ((floats & HIGH_WORD) && !(integers & HIGH_WORD)))
		return RESULT_IN_VECTORS;
	/* Compilers disagree on a first eightbyte that is all padding. */
	return integers & LOW_WORD ? RESULT_IN_REGISTERS : RESULT_UNKNOWN;
}

/* AAPCS64: only a homogeneous floating-point aggregate (HFA) goes in vector registers. */
enum result_class arm64__classify_result(const struct aggregate *aggregate)
{
	const uint64_t sizes = aggregate->float_sizes;

	if (!aggregate->integer_bytes && sizes && !(sizes & (sizes - 1)) &&
	    aggregate->size <= MOST_HFA_MEMBERS * sizes)
		return RESULT_IN_VECTORS;
	return aggregate->size > LARGEST_IN_REGISTERS ? RESULT_IN_MEMORY : RESULT_IN_REGISTERS;
}
