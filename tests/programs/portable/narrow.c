/* What is special with 32-bit pointers: wide numbers, pointers in memory, and private conventions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROBED __attribute__((noinline))

struct node {
	struct node *next;
	const char *name;
	long long weight;
};

static volatile int sink;

PROBED long long scale(char factor, long long amount, double unit, const struct node *list)
{
	sink = (int)unit + (int)list->next->weight + *list->next->name;
	return factor * amount;
}

PROBED static int local(int first, int second)
{
	return first * second + sink;
}

PROBED int count(char *const *words)
{
	return words[0] && words[1] ? 2 : sink;
}

PROBED size_t measure(const char *text)
{
	return strlen(text);
}

PROBED int sleeps(void)
{
	return usleep(1000) + sink;
}

int main(int argc, char **argv)
{
	struct node last = { NULL, "last", -(1LL << 40) }, first = { &last, "first", 1 };

	sink = (int)scale((char)(argc - 5), 3LL << 32 | sink, argc * 2.5, &first);
	sink = local(argc, argc + sink + 1);
	sink = count(argv) + (int)measure(argv[1]);
	free(*(void *volatile *)&(void *){ malloc(12345) });
	return sleeps() < 0;
}
