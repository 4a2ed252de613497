/* What differs between CPUs: arguments, locals, markers, IFUNCs, atomics and the exits of C++. */
#include <stdio.h>
#include <string.h>
#include <sys/sdt.h>

#define PROBED __attribute__((noipa))

struct pair {
	long left, right;
};

struct big {
	long words[4];
};

struct item {
	short id;
	const char *name;
	struct pair size;
};

int parse_all(void);

long total = 1000;
static volatile long sink;

PROBED long weigh(struct item *item, int factor)
{
	long area = item->size.left * item->size.right;

	sink = area;
	return area * factor;
}

PROBED void ten(long a, long b, long c, long d, long e, long f, long g, long h, int i, long j)
{
	sink = a + b + c + d + e + f + g + h + i + j;
}

PROBED struct big by_value(struct pair pair, struct big big, int last)
{
	big.words[0] = pair.left + pair.right + last + *(volatile long *)&big.words[2];
	return big;
}

PROBED long framed(int seed)
{
	volatile long kept[3] = { seed, seed + 1, seed + 2 };

	weigh(&(struct item){ 1, "inner", { 1, 1 } }, 1);
	return kept[2];
}

PROBED void mark(int number, struct item *item)
{
	DTRACE_PROBE4(portable, marked, number, item->size.right, -5, item->id);
}

PROBED static int twice(int n)
{
	return n * 2;
}

static void *choose(void)
{
	return twice;
}

int chosen(int n) __attribute__((ifunc("choose")));

PROBED long bump(long *counter)
{
	return __atomic_add_fetch(counter, 7, __ATOMIC_SEQ_CST);
}

int main(void)
{
	struct item item = { -3, "crate", { 6, 7 } };

	weigh(&item, -2);
	ten(1, 2, 3, 4, 5, 6, 7, 8, -9, 10);
	by_value((struct pair){ 11, 12 }, (struct big){ { 1, 2, 3, 4 } }, 13);
	framed(20);
	mark(-77, &item);
	sink = chosen(21);
	printf("%ld %ld %d\n", sink, bump(&total), parse_all());
	return 0;
}
