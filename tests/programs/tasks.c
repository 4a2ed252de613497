/* Processes and threads that are easy to lose. Each call of work() makes one getpgid(). */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static long count;
static pthread_barrier_t barrier;

__attribute__((noipa)) int work(const char *who)
{
	return getpgid(0) + *who;
}

static void wait_for_line(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

static void fork_and_work(const char *who)
{
	if (!fork()) {
		work(who);
		_exit(0);
	}
	wait(NULL);
}

/* An old worker, a new one, and a daemon that outlives all of them. The master calls once. */
static void serve(void)
{
	int gate[2];
	char byte;

	if (pipe(gate))
		exit(1);
	if (!fork()) {
		close(gate[1]);
		if (!read(gate[0], &byte, 1))
			work("old");
		fork_and_work("grandchild");
		_exit(0);
	}
	wait_for_line();
	close(gate[1]);
	wait(NULL);
	work("master");
	fork_and_work("new");
	if (!fork()) {
		usleep(300 * 1000);
		work("daemon");
	}
}

static void *run_thread(void *forks)
{
	prctl(PR_SET_NAME, "other");
	pthread_barrier_wait(&barrier);
	work("thread");
	if (forks)
		fork_and_work("child");
	return NULL;
}

/* Each thread calls once under a name of its own, and the last one forks a child that does too. */
static void run_threads(int waits)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 64 << 10);
	pthread_barrier_init(&barrier, NULL, count + 1);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attr, run_thread, i + 1 == count ? threads : NULL))
			exit(1);
	if (waits)
		wait_for_line();
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	count = argc > 2 ? atol(argv[2]) : 1;
	if (!strcmp(mode, "serve"))
		serve();
	else if (!strcmp(mode, "threads") || !strcmp(mode, "pool"))
		run_threads(*mode == 'p');
	else if (!strcmp(mode, "forks"))
		while (count--)
			fork_and_work("child");
	else
		while (count--)
			work("main");
	return 0;
}
