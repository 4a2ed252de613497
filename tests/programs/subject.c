/* A program that changes its identity, leaves calls unfinished, or calls one function flat out. */
#define _GNU_SOURCE
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PROBED __attribute__((noipa))

static jmp_buf back;
static pthread_barrier_t barrier;

PROBED int mark(int n)
{
	return getpgid(0) + n;
}

/* A child marks once as it was born, twice in a new cgroup, and three times as another user. */
static int change(const char *cgroup)
{
	if (mkdir(cgroup, 0755))
		return 1;
	if (!fork()) {
		FILE *procs = chdir(cgroup) ? NULL : fopen("cgroup.procs", "w");

		mark(1);
		if (!procs || fputs("0", procs) < 0 || fclose(procs))
			_exit(1);
		mark(2), mark(2);
		if (setuid(1234))
			_exit(1);
		mark(3), mark(3), mark(3);
		_exit(0);
	}
	wait(NULL);
	printf("%d\n", getpid());
	return rmdir(cgroup);
}

PROBED int await(void)
{
	return getchar() + 1;
}

PROBED int split(void)
{
	return fork() + 1;
}

PROBED void *linger(void *unused)
{
	pthread_barrier_wait(&barrier);
	pause();
	return unused;
}

PROBED void replace(void)
{
	execl("/bin/true", "true", NULL);
	_exit(1);
}

PROBED void quit(void)
{
	exit(0);
}

/* Its first call of await() is in flight when it says "ready", and the second returns at once. */
static void fly(void)
{
	pthread_t thread;

	puts("ready");
	fflush(stdout);
	await();
	ungetc('\n', stdin);
	await();
	if (split() == 1)
		replace();
	wait(NULL);
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, linger, NULL);
	pthread_barrier_wait(&barrier);
	quit();
}

PROBED int leap(int n)
{
	if (n)
		longjmp(back, 1);
	return n;
}

PROBED int guard(void)
{
	return setjmp(back) ? 0 : leap(1) + 1;
}

PROBED int hot(int n)
{
	return n + 1;
}

/* Calls hot() until a breakpoint has come and gone there, and says how many ms it was there. */
static void spin(void)
{
	const volatile unsigned char *code = (void *)hot;
	struct timespec start, end;

	puts("ready");
	fflush(stdout);
	getchar();
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int n = 0; *code == 0xcc; n++)
		hot(n);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "change"))
		return change(argv[2]);
	if (!strcmp(argv[1], "fly"))
		fly();
	if (!strcmp(argv[1], "writev"))
		return writev(1, NULL, 0);
	if (!strcmp(argv[1], "leap"))
		return guard();
	if (!strcmp(argv[1], "spin"))
		spin();
	for (int n = 0; !strcmp(argv[1], "hot") && (argc < 3 || n < atoi(argv[2])); n++)
		hot(n);
	for (int n = 0; !strcmp(argv[1], "mark"); n++)
		mark(n);
	return 0;
}
