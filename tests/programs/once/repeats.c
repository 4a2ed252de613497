/* Inlined calls that gcc repeats. Each function counts its calls, and main prints the totals. */
#include <stdio.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))
volatile int sink, releases, steps, skips, notes;

APART void effect(int value)
{
	sink = value;
}

INLINED void release(int lock)
{
	releases++;
	effect(lock);
}

/* Both paths get a copy of the call, since each knows how the test after it comes out. */
APART int lookup(int lock, int key)
{
	int found = 0;

	if (key > 2) {
		effect(key);
		found = 1;
	}
	release(lock);
	if (found)
		effect(-key);
	return found;
}

INLINED void step(int round)
{
	steps++;
	effect(round);
}

APART void unrolled(void)
{
#pragma GCC unroll 4
	for (int round = 0; round < 4; round++)
		step(round);
}

/* All its statements have the place of its name. */
#define DEFINE_NOTE(name)            \
	INLINED void name(int value) \
	{                            \
		notes++;             \
		effect(value);       \
		effect(value + 1);   \
	}
DEFINE_NOTE(note)

INLINED const char *skip(const char *at)
{
	if (at[0] == '\\' && at[1])
		at++;
	effect(*at);
	skips++;
	return at + 1;
}

/* The paths that know the first test's answer run on into one tail, which has the copy's entry. */
APART int merged(const char *at)
{
	int depth = 0;

	while (*at) {
		if (*at == '<' || *at == '(')
			depth++;
		else if (depth && (*at == '>' || *at == ')' || *at == '}'))
			depth--;
		at = skip(at);
	}
	return depth;
}

int main(int argc, char **argv)
{
	const char *volatile text = "a<b\\c>(d)\\";

	for (int key = 0; key < 5; key++)
		lookup(argc, key);
	unrolled();
	note(argc);
	merged(text);
	printf("release=%d step=%d note=%d skip=%d\n", releases, steps, notes, skips);
	return 0;
}
