/* Values of every kind and nested calls, for recordings and BPF objects. Takes a count of rounds. */
#include <stdlib.h>

#define PROBED __attribute__((noipa))

enum state { NEW, PAID = 5, REFUNDED = -2 };

struct order {
	int id;
	enum state state;
	unsigned int urgent : 1;
	char code[4];
};

long orders_taken = 40;
static volatile long sink;

PROBED int price(int amount)
{
	return amount * 2;
}

PROBED int take(struct order *order, enum state state, const char *note, int amount)
{
	sink += (long)order + state + (long)note;
	orders_taken++;
	return price(amount) + 1;
}

/* Each keeps n in another place. */
PROBED void step_first(int n)
{
	sink += n;
}

PROBED void step_second(long a, int n)
{
	sink += a + n;
}

PROBED void step_stack(long a, long b, long c, long d, long e, long f, long g, long h, int n)
{
	sink += a + b + c + d + e + f + g + h + n;
}

int main(int argc, char **argv)
{
	struct order order = { 7, PAID, 1, "abc" };
	char note[] = "two\twords";

	for (long rounds = argc > 1 ? atol(argv[1]) : 1; rounds; rounds--) {
		take(&order, REFUNDED, note, -21);
		take(NULL, NEW, (const char *)8, 0);
		step_first(-1);
		step_second(99, 20);
		step_stack(1, 2, 3, 4, 5, 6, 7, 8, 300);
	}
	return 0;
}
