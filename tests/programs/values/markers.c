/* Built twice, so that two statics have one name. "m" lets an operand have an index on any CPU. */
#define STAP_SDT_ARG_CONSTRAINT m
#include <sys/sdt.h>

#ifndef TWIN
#define TWIN 1
#endif

static volatile int twin = TWIN;

#if TWIN == 1
void first(void) { twin += 10; STAP_PROBE1(values, first, twin); }
#else
void first(void);
__attribute__((noipa)) void second(void) { twin += 20; STAP_PROBE1(values, second, twin); }
__attribute__((noipa)) void indexed(int *a, long i, int j) { STAP_PROBE2(values, indexed, a[i], a[j]); }
__attribute__((noipa)) void real(double *d, float *f, long double *l) { STAP_PROBE3(values, real, *d, *f, *l); }

int main(void)
{
	int table[] = { 5, 6, -7, 8 };

	first();
	second();
	indexed(table + 1, 1, -1);
	real(&(double){ 2.5 }, &(float){ -0.25f }, &(long double){ 1 });
	return 0;
}
#endif
