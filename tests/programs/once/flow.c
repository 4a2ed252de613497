#include <stdlib.h>

#define KEEP __attribute__((noinline))
volatile int sink;

KEEP void note(int n) { sink = n; }
KEEP void give_up(int n) { note(n); abort(); }

KEEP void dispatch(const int *next)
{
	for (;;) {
		switch (*next++) {
		case 0: note(1); break;
		case 1: sink += 2; break;
		case 2: sink *= 3; break;
		case 3: sink ^= 9; break;
		case 4: sink /= 5; break;
		case 5: sink -= 40; break;
		case 6: sink |= 64; break;
		case 7: sink %= 7; break;
		case 8: sink &= 70; break;
		case 9: sink = -sink; break;
		case 10: sink >>= 3; break;
		case 11: note(sink); break;
		default: return;
		}
	}
}

KEEP void nest(void)
{
	note(0);
	do {
		note(1);
		do
			note(2);
		while (sink);
		note(3);
	} while (sink);
	if (sink == 4)
		give_up(4);
	if (sink == 5)
		give_up(sink);
	note(5);
	sink = 0;
}

int main(void) { return 0; }
