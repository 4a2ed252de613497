/* Workloads whose sums, spans and line counts are known. The argument names one. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))

static volatile long sink;

PROBED static void take(int kind, long value, unsigned long size)
{
	sink = kind + value + (long)size;
}

PROBED static int parse(int number)
{
	sink = number;
	if (number % 5 == 0) {
		sink = 1;
		return -EINVAL;
	}
	for (int i = 0; i < number % 3; i++)
		sink = i;
	return 0;
}

PROBED static void submit(int id, const char *name)
{
	sink = id + *name;
}

PROBED static void complete(int request, int status)
{
	sink = request + status;
}

PROBED static void *allocate(size_t bytes)
{
	return malloc(bytes);
}

PROBED static void release(void *memory)
{
	free(memory);
}

/* Ends the requests in another order than they began, and leaves the last one open. */
static void *complete_some(void *unused)
{
	complete(2, 200);
	usleep(300000);
	complete(1, 500);
	complete(7, 0);
	return unused;
}

PROBED static void leak(size_t bytes)
{
	sink = (long)allocate(bytes);
}

PROBED static int check(int number)
{
	return parse(number) + (getpid() < 0);
}

PROBED static int handle(int number)
{
	return check(number) + (int)sink * 0;
}

int main(int argc, char **argv)
{
	const char *work = argc > 1 ? argv[1] : "";
	pthread_t thread;

	for (long i = 1; !strcmp(work, "values") && i <= 100; i++)
		take((int)(i % 4), i <= 10 ? -i : i, i <= 3 ? ULONG_MAX : 4096);
	for (long i = 1; !strcmp(work, "flood") && i <= 50000; i++)
		take((int)(i % 100), i, 0);
	for (long i = 1; !strcmp(work, "slow") && i <= 3; i++) {
		take(0, 1000 + i, 0);
		usleep(1500000);
	}
	for (int i = 1; !strcmp(work, "lines") && i <= 10; i++)
		parse(i);
	for (size_t i = 1; !strcmp(work, "leaks") && i <= 10; i++) {
		release(allocate(1000 * i));
		leak(i);
	}
	for (int i = 4; !strcmp(work, "calls") && i <= 5; i++)
		sink = parse(i) + handle(i);
	if (strcmp(work, "requests") != 0)
		return 0;
	submit(1, "slow");
	submit(2, "quick");
	submit(3, "hung");
	return pthread_create(&thread, NULL, complete_some, NULL) || pthread_join(thread, NULL);
}
