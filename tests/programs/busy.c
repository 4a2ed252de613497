/* Workloads whose numbers of calls are known, for the tests of attaching. See main(). */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, noclone, used))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

struct pair {
	int small;
	long large;
	const char *name;
	struct pair *next;
};

static long rounds;
static pthread_barrier_t barrier;

PROBED long work(long number)
{
	KEEP(number);
	return number * 2;
}

PROBED void take(const struct pair *pair, const int *last, const char *first, const char *second)
{
	KEEP(pair);
	KEEP(last);
	KEEP(first);
	KEEP(second);
}

#define TEN(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) \
	each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define HUNDRED(each, n) TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) \
	TEN(each, n##4) TEN(each, n##5) TEN(each, n##6) TEN(each, n##7) TEN(each, n##8) TEN(each, n##9)
#define THOUSAND(each) HUNDRED(each, 10) HUNDRED(each, 11) HUNDRED(each, 12) HUNDRED(each, 13) \
	HUNDRED(each, 14) HUNDRED(each, 15) HUNDRED(each, 16) HUNDRED(each, 17) HUNDRED(each, 18) \
	HUNDRED(each, 19)
#define DEFINE(n) PROBED void many_##n(void) { KEEP(n); }
#define CALL(n) for (int i = 0; i <= (n) % 3; i++) many_##n();

THOUSAND(DEFINE)

/* many_N is called N % 3 + 1 times. */
static void call_many(void)
{
	THOUSAND(CALL)
}

static void *calls(void *yields)
{
	for (long i = 0; i < rounds; i++) {
		work(i);
		if (yields) {
			syscall(SYS_getpgid, i);
			sched_yield();
		}
	}
	return NULL;
}

static void *calls_when_told(void *yields)
{
	pthread_barrier_wait(&barrier);
	return calls(yields);
}

static void *sleeps(void *unused)
{
	nanosleep(&(struct timespec){ 1, 0 }, NULL);
	return unused;
}

static void start(pthread_t *threads, int count, void *(*run)(void *))
{
	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, run, &rounds);
}

static void join(const pthread_t *threads, int count)
{
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* 2^(depth + 1) - 1 processes, each calling in its main thread and in one more. */
static void family(int depth)
{
	pthread_t thread;

	for (int i = 0; i < 2 && depth; i++) {
		if (!fork()) {
			family(depth - 1);
			_exit(0);
		}
	}
	start(&thread, 1, calls);
	calls(&rounds);
	join(&thread, 1);
	while (wait(NULL) > 0)
		;
}

/* Parent and child take turns on one CPU, and the parent calls after each child has ended. */
static void relay(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	if (!fork()) {
		usleep(200 * 1000);
		for (long i = 0; i < rounds; i++) {
			if (!fork()) {
				usleep(100 * 1000);
				_exit(0);
			}
			for (int turn = 0; turn < i % 3; turn++)
				sched_yield();
			wait(NULL);
			work(i);
		}
		_exit(0);
	}
	wait(NULL);
}

/* Two threads exist before a line comes on standard input, and two begin after it. */
static void serve(void)
{
	pthread_t threads[4];

	pthread_barrier_init(&barrier, NULL, 3);
	start(threads, 2, calls_when_told);
	puts("ready");
	fflush(stdout);
	getchar();
	pthread_barrier_wait(&barrier);
	start(threads + 2, 2, calls);
	join(threads, 4);
}

static void values(void)
{
	const long page = getpagesize();
	char *edge = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct pair inner = { 0, 0, "inner", NULL }, outer = { -7, 1L << 40, "outer", &inner };
	int *first = (int *)(edge + page), *last = (int *)(edge + 2 * page) - 1;
	char *text = calloc(1, 6001);

	munmap(edge, page);
	munmap(edge + 2 * page, page);
	*first = 41;
	*last = 42;
	memset(text, 'x', 6000);
	take(&outer, last, "one", "two");
	take(NULL, NULL, NULL, "");
	take(&inner, first, text, "after");
	take((void *)(edge + 64), (void *)(edge + 64), edge, "end");
	free(text);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t threads[64];

	rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
	if (!strcmp(mode, "calls")) {
		calls(NULL);
	} else if (!strcmp(mode, "family")) {
		family(2);
	} else if (!strcmp(mode, "relay")) {
		relay();
	} else if (!strcmp(mode, "serve")) {
		serve();
	} else if (!strcmp(mode, "values")) {
		values();
	} else if (!strcmp(mode, "many")) {
		call_many();
	} else if (!strcmp(mode, "sleepers")) {
		start(threads, 64, sleeps);
		join(threads, 64);
	} else {
		return 2;
	}
	return 0;
}
