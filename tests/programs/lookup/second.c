#include "shared.h"

static __attribute__((noinline)) long twin(long value)
{
	return inc(value) * 3;
}

/* LTO inlines this into the other unit. */
long small(long value)
{
	return value * *(volatile long *)&value;
}

long second_work(struct tally *tally, long value)
{
	note_value(tally, twin(value));
	return tally->calls;
}
