/*
 * The workload: `work N` calls work_0000 N times, and `work N kernel` calls getppid instead.
 * `work N paced` rests after each call. It has thousands of other functions to probe.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static volatile long sink;

/* The push is an instruction that the kernel emulates, as it does the start of most functions. */
#define ONE(digits)                                          \
	void work_##digits(long n);                          \
	__attribute__((noinline)) void work_##digits(long n) \
	{                                                    \
		__asm__ volatile("" ::: "rbx");              \
		sink = n;                                    \
	}
/* clang-format off */
#define TEN(d) ONE(d##0) ONE(d##1) ONE(d##2) ONE(d##3) ONE(d##4) \
	ONE(d##5) ONE(d##6) ONE(d##7) ONE(d##8) ONE(d##9)
#define HUNDRED(d) TEN(d##0) TEN(d##1) TEN(d##2) TEN(d##3) TEN(d##4) \
	TEN(d##5) TEN(d##6) TEN(d##7) TEN(d##8) TEN(d##9)
#define THOUSAND(d) HUNDRED(d##0) HUNDRED(d##1) HUNDRED(d##2) HUNDRED(d##3) HUNDRED(d##4) \
	HUNDRED(d##5) HUNDRED(d##6) HUNDRED(d##7) HUNDRED(d##8) HUNDRED(d##9)
/* clang-format on */

#ifndef FUNCTIONS
#define FUNCTIONS ONE(0000)
#endif
FUNCTIONS

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* It reports its fastest batch of calls, which leaves out the machine's other work. */
int main(int argc, char **argv)
{
	const long calls = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	const long batch = calls < 1000 ? calls : 1000;
	const int in_kernel = argc > 2 && !strcmp(argv[2], "kernel");
	const int is_paced = argc > 2 && !strcmp(argv[2], "paced");
	double start = now_ns(), best = 1e18;

	for (long n = 0; n < calls; n++) {
		if (in_kernel)
			getppid();
		else
			work_0000(n);
		if (is_paced)
			usleep(3000);
		if ((n + 1) % batch == 0) {
			const double end = now_ns();

			best = end - start < best ? end - start : best;
			start = end;
		}
	}
	printf("%.1f ns a call\n", best / (double)batch);
	return 0;
}
