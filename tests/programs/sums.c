/* Workloads with known totals, for the tests of adding up in the kernel. See main(). */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, noclone, used))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static long rounds;
static jmp_buf escape;

PROBED long pick(int number, const char *word)
{
	KEEP(number);
	KEEP(word);
	return -number;
}

/* Each level sleeps for 20 ms, so level N lasts at least 20 * (N + 1). */
PROBED int descend(int level)
{
	usleep(20 * 1000);
	if (level)
		KEEP(descend(level - 1));
	return level;
}

PROBED void leave(int jumps)
{
	if (jumps)
		longjmp(escape, 1);
	KEEP(jumps);
}

/* These two call each other by jumps, so all their calls share one frame. */
PROBED int pong(int left);

PROBED int ping(int left)
{
	return left ? pong(left - 1) : 0;
}

PROBED int pong(int left)
{
	KEEP(left);
	return ping(left);
}

static void *descends(void *unused)
{
	descend(2);
	return unused;
}

static void *asks(void *unused)
{
	for (long i = 0; i < rounds; i++)
		syscall(SYS_getpgid, i);
	return unused;
}

static void in_threads(void *(*run)(void *))
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, run, NULL);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

/* A page of @path that nothing has touched yet. */
static const char *untouched(const char *path)
{
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY), 0);
}

/* The numbers -3 to 6, with "apple", "apricot", a long word, a bad one, and the text of @path. */
static void picks(const char *path)
{
	char long_word[301] = "";
	const char *words[] = { "apple", "apricot", long_word, NULL, untouched(path) };

	memset(long_word, 'a', 300);
	for (int i = 0; i < 10; i++)
		pick(i - 3, words[i % 5]);
}

static void leaves(void)
{
	for (volatile int i = 0; i < 5; i++)
		if (!setjmp(escape))
			leave(i < 2);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	rounds = strtol(argv[2], NULL, 10);
	if (!strcmp(argv[1], "picks"))
		picks(argv[2]);
	else if (!strcmp(argv[1], "descends"))
		in_threads(descends);
	else if (!strcmp(argv[1], "asks"))
		in_threads(asks);
	else if (!strcmp(argv[1], "leaves"))
		leaves();
	else if (!strcmp(argv[1], "bounces"))
		return ping((int)rounds);
	else if (!strcmp(argv[1], "opens"))
		return open(untouched(argv[2]), O_RDONLY) >= 0;
	return 0;
}
