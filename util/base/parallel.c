#include "util/base/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

/* The work is bound by memory, and the machine has other things to do. */
#define THREAD_LIMIT 8

struct job {
	void (*work)(void *context);
	void *context;
};

static void *run_job(void *data)
{
	const struct job *job = data;

	job->work(job->context);
	return NULL;
}

static size_t usable_cpus(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return THREAD_LIMIT;
	return MIN(CPU_COUNT(&cpus), THREAD_LIMIT);
}

void parallel__run(size_t threads, void (*work)(void *context), void *context)
{
	struct job job = { work, context };
	GThread *others[THREAD_LIMIT] = { NULL };

	if (threads > 1)
		threads = MIN(threads, usable_cpus());
	for (size_t i = 1; i < threads; i++)
		others[i] = g_thread_try_new("lookup", run_job, &job, NULL);
	work(context);
	for (size_t i = 1; i < threads; i++)
		if (others[i])
			g_thread_join(others[i]);
}

struct parallel_loop {
	atomic_size_t next;
	size_t count;
	void (*work)(size_t index, void *context);
	void *context;
};

static void run_loop(void *data)
{
	struct parallel_loop *loop = data;

	for (size_t index; (index = loop->next++) < loop->count;)
		loop->work(index, loop->context);
}

void parallel__for_each(size_t count, size_t threads, void (*work)(size_t index, void *context),
			void *context)
{
	struct parallel_loop loop = { .count = count, .work = work, .context = context };

	parallel__run(MIN(count, threads), run_loop, &loop);
}
