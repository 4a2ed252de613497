/* Functions whose first instruction is the head of a loop, with one compiler or another. */
#define APART __attribute__((noinline))
volatile int sink, left_over;

APART void drain(int left, int mark)
{
	do {
		sink = left ^ mark;
	} while (--left);
}

APART unsigned gcd(unsigned a, unsigned b)
{
	while (b) {
		unsigned rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

APART int compare(const char *a, const char *b)
{
	for (;; a++, b++) {
		if (*a != *b)
			return *a - *b;
		if (!*a)
			return 0;
	}
}

APART void machine(const char *code)
{
	for (;;)
		switch (*code++) {
		case 'a': sink += 1; break;
		case 'b': sink *= 3; break;
		case 'c': sink -= 5; break;
		case 'd': sink ^= 7; break;
		case 'e': sink <<= 1; break;
		case 'f': sink |= 9; break;
		default: return;
		}
}

APART void forever(void)
{
	for (;;)
		sink++;
}

static inline __attribute__((always_inline)) void spin(void)
{
	while (--left_over > 0)
		sink = 1;
}

static inline __attribute__((always_inline)) void poke(void)
{
	sink++;
}

APART void callers(int times)
{
	left_over = 3;
	spin();
	left_over = 4;
	spin();
	do
		poke();
	while (--times);
}

APART int more(void)
{
	return left_over--;
}

static inline __attribute__((always_inline)) int poll_once(void)
{
	if (more() <= 0)
		return 1;
	sink++;
	return 0;
}

APART void polls(void)
{
	left_over = 5;
	while (!poll_once())
		;
	sink = 7;
}

static inline __attribute__((always_inline)) int shrink(int left)
{
	do
		sink = left;
	while ((left -= 3) > 3);
	return left > 2;
}

APART int shrinks(int left)
{
	sink = 1;
	return shrink(left);
}

int main(int argc, char **argv)
{
	const char *volatile texts[] = { "abc", "abd", "x", "abcdefabz" };

	drain(argc + 2, argc);
	drain(argc + 1, argc + 5);
	sink = gcd(argc + 88, argc + 54);
	for (int i = 0; i < 3; i++)
		sink = compare(texts[0], texts[i]);
	machine(texts[3]);
	callers(argc + 3);
	polls();
	sink = shrinks(argc + 20);
	return 0;
}
