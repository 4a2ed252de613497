/* Each comment "probe:" is a definition, with @ for its line; kinds.expected has the hits. */
#include <stdbool.h>

#define KEEP __attribute__((noinline))
#define TWICE(x)                \
	do {                    \
		sink = (x);     \
		if (sink > 0)   \
			use(x); \
		sink = 0;       \
	} while (0)

struct pair {
	int low, high;
};

struct wide {
	long a, b, c;
};

struct record {
	unsigned int flag : 1;
	int delta : 5;
	short grid[2][3];
	const char *name;
	union {
		long whole;
		unsigned char first;
	};
};

volatile long sink;
volatile int three = 3;
int shadowed = 1000;

#ifdef __cplusplus
extern "C" {
#endif
void use(long value);
void touch(int *value);
#ifdef __cplusplus
}
#endif

static inline int square(int side) /* probe: square side */
{
	sink = side;
	return side * side;
}

/* probe: many a g h flag */
KEEP long many(signed char a, long b, long c, long d, long e, long f, int g, long long h, bool flag)
{
	use(a + b + c);
	use(d + e + f);
	return g + h + flag;
}

KEEP void escapes(int kept, int other) /* probe: escapes kept other */
{
	touch(&kept);
	use(kept + other); /* probe: escaped=@ kept */
}

KEEP long by_value(struct pair p, struct wide w, int last) /* probe: by_value p.low p.high w.c last */
{
	use(p.low);
	use(p.high);
	return w.c + last;
}

/* probe: members r->flag r->delta r->grid[1][2] r->name:string r->first shadowed */
KEEP void members(const struct record *r)
{
	use(r->flag + r->delta + r->grid[1][2] + r->name[0] + r->first);
	use((long)r);
}

KEEP void shadows(int n)
{
	int shadowed = n + 1;

	use(shadowed); /* probe: outer=@ shadowed */
	{
		int shadowed = n * 10;

		use(shadowed); /* probe: inner=@ shadowed */
	}
	use(shadowed); /* probe: outer_again=@ shadowed */
}

KEEP void loops(int count)
{
	for (int i = 0; i < count; i++)
		use(square(i + 2)); /* probe: round=@ i */
	for (int j = 0; j < 3; j++) {
		sink = j;
		use(j * 7); /* probe: unrolled=@ j */
	}
	TWICE(count); /* probe: macro=@ count */
}

KEEP int branches(int kind) /* probe: branches%return kind result=$retval */
{
	switch (kind) {
	case 0:
		use(10);
		break;
	case 1:
		use(21);
		sink = 1;
		break;
	case 2:
		return -5;
	case 3:
		use(43);
		use(44);
		break;
	case 4:
		sink = 9;
		break;
	}
	use(kind); /* probe: joined=@ kind */
	return kind + 1;
}

int main(void)
{
	const int n = three;
	struct record r = { 1, -7, { { 1, 2, 3 }, { 4, 5, -6 } }, "rec", { 0x1ff } };

	use(many(-n, n, n, n, n, n, -70 * n, 5000000000 * n, n > 0));
	escapes(n, n + 1);
	use(by_value((struct pair){ n, -n }, (struct wide){ n, n, 33L * n }, n + 5));
	members(&r);
	shadows(n);
	loops(n);
	for (int kind = 0; kind <= n; kind++)
		use(branches(kind));
	return square(n) + shadowed != 1009;
}
