/* Loops that get unrolled, wholly or in part, and lines that only look so. */
#define APART __attribute__((noinline))
#define TWICE(x) do { take(x); take((x) + 1); } while (0)
struct big { long words[6]; } from, to;
volatile int sink, other;
int numbers[3];
char text[8];

APART void take(int n)
{
	sink = n;
}

APART void stores(void)
{
	for (int i = 0; i < 3; i++)
		sink = i;
}

APART void calls(void)
{
	for (int i = 0; i < 3; i++)
		take(i);
	sink = 0;
}

APART void some(int n)
{
	for (int i = 0; i < n; i++)
		sink = i;
}

APART void blind(int n)
{
	int i;
	for (i = 0; i < n; i++)
		sink += n;
}

APART int sums(const int *p)
{
	int total = 0;
	for (int i = 0; i < 3; i++)
		total = total * 7 + p[i];
	return total;
}

APART void two(void)
{
	for (int i = 0; i < 3; i++) {
		sink = i;
		other = i;
	}
}

APART int copies(volatile char *out)
{	int n = 0;
	to = from;
	TWICE(sink);
	out[n++] = 1; out[n++] = 2; out[n++] = 3;
	return n;
}

static inline void poke(int n)
{
	sink = n;
}

APART void pokes(void)
{
	for (int i = 0; i < 3; i++)
		poke(i);
}

#define PUT(x) do { sink = (x); at++; } while (0)
#define PUT4(x) do { PUT(x); PUT((x) >> 8); PUT((x) >> 16); PUT((x) >> 24); } while (0)

APART int packs(int n)
{
	int at = 0;
	PUT4(n);
	take(at);
	return at;
}

APART void ends(void)
{
	for (int i = 0; i < 4; i++)
		take(i);
}

int main(int argc, char **argv)
{
	pokes();
	packs(sink);
	ends();
	stores();
	calls();
	some(argc + 18);
	blind(argc + 18);
	sink = sums(numbers + argc - 1);
	two();
	copies(text + argc);
	return 0;
}
