/* Functions that end in jumps of each kind. Each takes NAP_US or longer, all of it after the jump. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noipa))

enum { NAP_US = 20000 };

int in_library(int n);
int library_dispatch(int (*handler)(int), int n);

volatile int sink;
int (*volatile hook)(int);
static jmp_buf escape;

APART int nap(int n) { usleep(NAP_US); return n + 100; }
APART int other_nap(int n) { usleep(NAP_US); return n + 200; }

APART int thunk(int n) { return nap(n); }
APART int chain(int n) { sink = n; return thunk(n + 1); }
APART int to_library(int n) { sink = n; return in_library(n); }
APART int to_libc(int n) { sink = n; return usleep(NAP_US); }
APART int dispatcher(int n) { return hook ? hook(n) : nap(n); }
/* No direct call leads to these two. */
APART int callback(int n) { sink = n; return hook(n); }
APART int library_callback(int n) { sink = n; return in_library(n); }
APART int to_ifunc(const char *text) { return (int)strlen(text); }
APART void nothing(void) {}

APART int ping(int n);
APART int pong(int n) { sink = n; return n ? ping(n - 1) : nap(n); }
APART int ping(int n) { sink = n; return pong(n); }

APART int fail(int n) { longjmp(escape, n); }
APART int checked(int n) { sink = n; return n ? fail(n) : nap(n); }
APART int unchecked(int n) { sink = n; return nap(n); }

/* One call instruction, in one frame, reaches both. */
APART void run_protected(int (*function)(int), int n)
{
	if (!setjmp(escape))
		sink = function(n);
}

int main(void)
{
	int (*volatile pointer)(int) = callback;

	sink = nap(0) + thunk(1) + chain(2) + to_library(3) + to_libc(4) + dispatcher(5);
	hook = other_nap;
	sink = dispatcher(6) + pointer(7) + ping(1) + to_ifunc("four");
	pointer = library_callback;
	sink = pointer(8) + library_dispatch(nap, 9);
	nothing();
	run_protected(checked, 1);
	run_protected(unchecked, 0);
	run_protected(checked, 0);
	puts("done");
	return 0;
}
