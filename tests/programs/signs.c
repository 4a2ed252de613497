/* Results and arguments whose sign shows only in the code, since the build has no debug data. */
#include <fcntl.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, used))

volatile long sink;

PROBED int status(int number)
{
	sink = number;
	return number % 5 ? (int)sink : -22;
}

PROBED int difference(int left, int right)
{
	sink = left;
	return left - right;
}

PROBED long offset(long gigabytes)
{
	sink = gigabytes;
	return gigabytes > 8 ? -1 : gigabytes << 30;
}

PROBED long wrapped_offset(long gigabytes)
{
	const long result = offset(gigabytes);

	sink = 0;
	return result;
}

int main(void)
{
	const int memory = open("/proc/self/mem", O_RDONLY);

	for (volatile int i = 1; i <= 10; i++) {
		sink = status(i);
		sink = difference(-i, i <= 3 ? 100000000 : -20);
		sink = wrapped_offset(i);
		sink = lseek(i <= 8 ? memory : -1, (long)i << 30, SEEK_SET);
		close(-i);
	}
	return 0;
}
