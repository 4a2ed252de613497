/* Known work for each report. The first argument picks it; tests name the lines marked "at". */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))

enum state { IDLE, BUSY = 5 };

struct job {
	int id;
	enum state state;
	int delta : 4;
	unsigned int urgent : 1;
	char name[8];
	short sizes[2];
};

static volatile int sink;
static jmp_buf way_out;

PROBED int typed(int delta, enum state state, bool flag, const char *text, const struct job *job)
{
	sink = state + flag + !text + !job;
	return delta * 2;
}

PROBED long item(long size)
{
	return size + 1;
}

PROBED int fib(int n)
{
	sink = n < 2 ? n : fib(n - 1) + fib(n - 2);
	return sink;
}

PROBED int nap(int ms)
{
	return nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000L }, NULL) + ms;
}

PROBED void leap(int n)
{
	if (n == 1)
		longjmp(way_out, 1);
}

PROBED int guard(int n)
{
	if (setjmp(way_out))
		return -1;
	leap(n);
	return n;
}

PROBED int leaf(int n)
{
	return close(-n); /* at leaf */
}

static inline __attribute__((always_inline)) int tucked(int n)
{
	return leaf(n) * 3; /* at tucked */
}

PROBED int middle(int n)
{
	volatile char room[n * 100];

	room[0] = 1;
	return tucked(n) + room[0]; /* at middle */
}

static void on_signal(int number)
{
	sink = middle(number); /* at on_signal */
}

static void *items(void *count)
{
	for (long i = 0; i < (long)count; i++)
		item(i % 10 ? 16 : 4096);
	return NULL;
}

static void *recurse(void *n)
{
	return (void *)(long)fib((int)(long)n);
}

static void in_threads(void *(*work)(void *), long argument)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, work, (void *)argument);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *work = argc > 1 ? argv[1] : "";
	const int n = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;

	if (!strcmp(work, "typed")) {
		typed(-3, BUSY, true, "a\"b\n\033[2J\xff", &(struct job){ 7, BUSY, -2, 1, "gc", { 1, -1 } });
		typed(4, 9, false, (const char *)8, NULL);
	} else if (!strcmp(work, "items")) {
		in_threads(items, n);
	} else if (!strcmp(work, "fib")) {
		fib(n); /* at main_fib */
	} else if (!strcmp(work, "fibs")) {
		in_threads(recurse, n);
	} else if (!strcmp(work, "naps")) {
		for (int i = 0; i < 10; i++)
			nap(i == 4 ? n : 20);
	} else if (!strcmp(work, "leaps")) {
		for (int i = 0; i < 3; i++)
			guard(i);
	} else if (!strcmp(work, "stack")) {
		for (int i = 0; i < n; i++)
			middle(1); /* at main */
	} else if (!strcmp(work, "signal")) {
		signal(SIGUSR1, on_signal);
		raise(SIGUSR1);
	} else if (!strcmp(work, "open")) {
		sink = open(argv[2], O_RDONLY); /* at main_open */
	}
	return 0;
}
