/* `lengths TEXT [N]` calls strlen(TEXT) three times, and note() N times. */
#include <stdlib.h>
#include <string.h>

static size_t (*volatile measure)(const char *) = strlen;
static volatile long sink;

static __attribute__((noinline)) void note(long n)
{
	sink = n;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 3 && argc > 1; i++)
		sink = (long)measure(argv[1]);
	for (long n = argc > 2 ? strtol(argv[2], NULL, 10) : 0; n > 0; n--)
		note(n);
	return 0;
}
