#include "shared.h"

struct tally total;

static __attribute__((noinline)) long twin(long value)
{
	note_value(&total, value);
	return total.sum;
}

/* The linker stores this name as the tail of "second_work". */
__attribute__((noinline)) long work(long value)
{
	return twin(inc(value));
}

int main(int argc, char **argv)
{
	total.label = argv[0];
	return (work(argc) + second_work(&total, small(argc))) == 0;
}
