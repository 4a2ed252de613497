/* What optimisers change with little trace in the debug data. */
#include <stdio.h>

struct pair {
	int first, second;
};

volatile int sink;

#define LONG_SUM(n) (sink += n, sink *= n, sink -= n, sink ^= n, sink |= n, sink &= n, sink /= n, sink %= n)

/* gcc merges the two, and leaves a copy under the second name that nothing here calls. */
int one_twin(int n)
{
	return LONG_SUM(n);
}

int other_twin(int n)
{
	return LONG_SUM(n);
}

static inline void set_first(struct pair *pair, int n)
{
	pair->first = n;
}

__attribute__((noinline)) void reset(struct pair *pair, int n)
{
	set_first(pair, 0);
	set_first(pair, n);
}

static inline void skip(int steps)
{
	while (--steps >= 0)
		putchar('.');
}

static inline void count_down(int left)
{
	left--;
	putchar('c');
	sink = left < 7;
}

static inline void limit_to(unsigned int limit)
{
	limit >>= 7;
	printf("%u\n", limit);
}

#define SPILL_ALL() \
	__asm__ volatile("" ::: "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15")

static inline void widened(long long wide)
{
	putchar('w');
	sink = (int)wide;
}

/* clang 14 computes `wide` from the address of the slot that it has spilled `narrow` to. */
__attribute__((noinline)) void spill(int narrow)
{
	SPILL_ALL();
	widened(narrow);
}

int main(int argc, char **argv)
{
	static struct pair pair;

	one_twin(argc);
	other_twin(argc);
	other_twin(argc);
	reset(&pair, argc);
	skip(2);
	count_down(argc);
	spill(argc);
	limit_to(1024);
	return pair.second;
}
