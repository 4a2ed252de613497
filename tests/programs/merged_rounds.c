/* Loops and recursion whose rounds gcc -O3 merges, and two that it leaves alone. */
#include <stdio.h>

#define KEEP __attribute__((noipa))

struct node {
	struct node *next;
};

int sums[100], terms[100];

KEEP void add(int count)
{
	for (int i = 0; i < count; i++)
		sums[i] += terms[i];
}

KEEP void clear(int count)
{
	for (int i = 0; i < count; i++)
		sums[i] = 0;
}

KEEP void print(int count)
{
	for (int i = 0; i < count; i++)
		printf("%d\n", sums[i]);
}

KEEP long factorial(long n)
{
	if (n < 2)
		return 1;
	return n * factorial(n - 1);
}

KEEP int length(const struct node *node)
{
	int count = 0;

	for (; node; node = node->next)
		count++;
	return count;
}

int main(void)
{
	add(100);
	clear(100);
	print(5);
	return factorial(5) + length(&(struct node){ &(struct node){ NULL } }) != 122;
}
