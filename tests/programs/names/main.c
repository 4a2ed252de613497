#include <string.h>
#define KEEP __attribute__((noinline))

int disk(int), net(int);
volatile int total;

__attribute__((noipa)) int work(int n, int m) { return total += n * m; }
int labour(int, int) __attribute__((alias("work")));

/* A linker can fold the first two, and gcc merges the others. */
__attribute__((noipa)) int left(int n) { return total += n * 7; }
__attribute__((noipa)) int right(int n) { return total += n * 7; }
KEEP static int up(int n) { return total += n * 11; }
KEEP static int down(int n) { return total += n * 11; }
/* These are cloned too, since nothing uses their results. */
KEEP static long in(long n) { return total += n * 13; }
KEEP static long out(long n) { return total += n * 13; }

int main(int argc, char **argv)
{
	char *(*volatile move)(char *, const char *, size_t) = (void *)memmove;

	work(3, 4);
	disk(1), net(2);
	left(1), right(2), right(3);
	total = up(argc) + down(argc + 1);
	in(argc), out(argc + 1);
	move(argv[0], argv[0], 1);
	return 0;
}
