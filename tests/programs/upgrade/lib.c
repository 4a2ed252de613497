/* A library in two versions, whose tick() lies at different offsets. */
#ifndef VERSION
#define VERSION 1
#endif

#if VERSION == 2
int only_new(int n)
{
	volatile int a[40];

	for (int i = 0; i < 40; i++)
		a[i] = n;
	return a[3];
}
#endif

int tick(int n)
{
	return n + VERSION;
}
