/* clang goes on giving `count` as 0 after parse() has stored to it. */
#include <stdlib.h>

volatile long sink;

static int parse(const char *text, long *ret)
{
	if (!text)
		return 1;
	*ret = atol(text);
	return 0;
}

int main(int argc, char **argv)
{
	long count = 0, untouched = 9;

	sink = argc;
	if (parse(argv[1], &count))
		return 1;
	sink = 5;
	sink = count + untouched;
	return 0;
}
