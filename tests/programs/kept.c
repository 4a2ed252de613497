/* What the tests of kept probes and of the command line probe. */
#include <sys/sdt.h>

#define PROBED __attribute__((noinline, noclone, used))

volatile int total;

PROBED int work(int number)
{
	total += number;
	total *= 3;
	return number * 2;
}

PROBED void a_name_of_sixty_three_characters_which_is_all_the_kernel_allows(void)
{
	total++;
}

#define ONE(n) PROBED void many_##n(void) { total += n; }
#define TEN(n) ONE(n##0) ONE(n##1) ONE(n##2) ONE(n##3) ONE(n##4) \
	ONE(n##5) ONE(n##6) ONE(n##7) ONE(n##8) ONE(n##9)
TEN(10) TEN(11) TEN(12) TEN(13) TEN(14) TEN(15) TEN(16) TEN(17) TEN(18) TEN(19)

int main(void)
{
	DTRACE_PROBE1(demo, tick, 7);
	return work(21) != 42;
}
