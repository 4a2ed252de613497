/* `work leaf|libc|direct|kernel N` calls work_leaf and so on N times, and says what one took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "now.h"

void work_leaf(long n, const char *name);
void work_libc(long n, const char *name);

static volatile long sink;

/* Both start with a push, which the kernel emulates, so that the trap hides little. */
__attribute__((noinline)) void work_leaf(long n, const char *name)
{
	__asm__ volatile("" : : "r"(name) : "rbx");
	sink = n;
}

__attribute__((noinline)) void work_libc(long n, const char *name)
{
	sink = n + strlen(name);
}

/* Unlike the others, it is never called through a pointer. */
__attribute__((noinline)) static long work_direct(long n, const char *name)
{
	return n + (long)strlen(name);
}

static void call_directly(long n, const char *name)
{
	if (work_direct(n, name) < 0)
		abort();
}

static void call_kernel(long n, const char *name)
{
	sink = n + *name + getppid();
}

/* The fastest batch of calls leaves out the machine's other work. */
static double time_calls(void (*function)(long, const char *), long calls)
{
	const long batch = calls < 500 ? calls : 500;
	double start = now_ns(), best = 1e18;

	for (long n = 1; n <= calls; n++) {
		function(n, "name");
		if (n % batch == 0) {
			const double end = now_ns();

			best = end - start < best ? end - start : best;
			start = end;
		}
	}
	return best / (double)batch;
}

int main(int argc, char **argv)
{
	void (*function)(long, const char *) = work_leaf;

	if (argc != 3)
		return 2;
	if (!strcmp(argv[1], "libc"))
		function = work_libc;
	if (!strcmp(argv[1], "direct"))
		function = call_directly;
	if (!strcmp(argv[1], "kernel"))
		function = call_kernel;
	printf("%.1f ns a call\n", time_calls(function, strtol(argv[2], NULL, 10)));
	return 0;
}
