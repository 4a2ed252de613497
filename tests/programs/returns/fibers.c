/* fibers up|down [move]: two coroutines take turns in the same functions. "move" ends them in another thread. */
#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

#define APART __attribute__((noipa))

static ucontext_t scheduler, fibers[2];
static char stacks[2][1 << 16];
static int total;

APART int step(int id) { return total += id; }
APART int pause_fiber(int id) { return swapcontext(&fibers[id - 1], &scheduler) + id; }
APART int handle(int id) { step(id); pause_fiber(id); step(id); return id * 10; }

static void body(int id) { total += handle(id); }

static void *run_each(void *result)
{
	for (int i = 0; i < 2; i++)
		swapcontext(&scheduler, &fibers[i]);
	return result;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	/* "down" gives the first one the higher stack. */
	for (int i = 0; i < 2; i++) {
		getcontext(&fibers[i]);
		fibers[i].uc_stack = (stack_t){ .ss_sp = stacks[*argv[1] == 'd' ? 1 - i : i], .ss_size = sizeof(stacks[i]) };
		fibers[i].uc_link = &scheduler;
		makecontext(&fibers[i], (void (*)(void))body, 1, i + 1);
	}
	run_each(NULL);
	if (argc < 3)
		run_each(NULL);
	else if (!pthread_create(&thread, NULL, run_each, NULL))
		pthread_join(thread, NULL);
	printf("total %d\n", total);
	return 0;
}
