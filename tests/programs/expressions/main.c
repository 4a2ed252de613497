/* Prints expressions as `probe` takes them, each with the value that the compiler gives it. */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define SHOW(expression) printf("%s\t%lld\n", #expression, (long long)(expression))
#define PROBED __attribute__((noinline))

enum counter { FREE, USED, COUNTERS };

struct link {
	struct link *next;
};

typedef struct job {
	int id;
	unsigned int flags : 5;
	int bias : 4;
	long stat[COUNTERS];
	struct link links[2];
	char name[8];
} job_t;

struct span {
	long start, len;
};

job_t jobs[3] = { { 7, 21, -3, { 10, 20 }, .name = "first" },
		  { 8, 3, 2, { 30, 40 }, .name = "second" },
		  { 9, 0, 0, { 50, 60 }, .name = "third" } };
short grid[2][3] = { { 1, 2, 3 }, { 4, -5, 6 } };
int total = -42;
__thread int depth = 5;
static __thread volatile long nested[3] __attribute__((aligned(64)));

int library_call(int n);

PROBED void inspect(void *opaque, job_t *first, job_t *last, int n, unsigned int u,
		    struct link *link)
{
	SHOW(first[n + 8].id);
	SHOW(last->stat[USED]);
	SHOW(jobs[u - 1].stat[u - 2]);
	SHOW(grid[u - 1][n + 8]);
	SHOW((last - first));
	SHOW((first - last));
	SHOW((first + u)->id);
	SHOW((*(last - 1)).id);
	SHOW(((char *)&last->links[1] - (char *)first));
	SHOW(((struct job *)opaque)->id);
	SHOW(((const job_t *)opaque)->name[2]);
	SHOW(*(unsigned char *)opaque);
	SHOW(container_of(link, struct job, links[1])->id);
	SHOW((n / 2));
	SHOW((n % 4));
	SHOW((n / u));
	SHOW((n + u));
	SHOW(((long)n + u));
	SHOW((n >> 1));
	SHOW((u << 30));
	SHOW((1UL << 40 | u));
	SHOW((-u));
	SHOW((~n ^ 0xff));
	SHOW((n & 0xffffffff));
	SHOW((uint8_t)n);
	SHOW((short)(n * 5000));
	SHOW((first->flags - 22));
	SHOW((first->bias * 2));
	SHOW((n < u));
	SHOW((n < 0 && !first->links[0].next));
	SHOW((total * n));
}

PROBED job_t *find(int index)
{
	__asm__ volatile("" : "+r"(index) : : "memory");
	return &jobs[index];
}

PROBED struct span measure(long start)
{
	__asm__ volatile("" : "+r"(start) : : "memory");
	return (struct span){ start, start * 2 };
}

PROBED int fail(int fd)
{
	const int result = close(fd);

	depth++;
	nested[1] = fd;
	return result + 1;
}

int main(int argc, char **argv)
{
	volatile int n = -7, two = 2;

	inspect(&jobs[argc], jobs, &jobs[two], n, two, &jobs[argc].links[1]);
	for (int i = 0; i < two + 4; i++)
		find(i % 3);
	fail(n);
	return measure(two).len + library_call(two) == 0;
}
