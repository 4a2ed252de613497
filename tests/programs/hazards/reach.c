/* One function for each kind of reach. A macro adds one danger to the program. */
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

int (*volatile hook)(void);

KEEP int leaf(int n) { return n * 3; }
KEEP int asks_parent(void) { return getppid() + 1; }
KEEP int allocates(void) { return malloc(1) != NULL; }
KEEP int prints(int n) { return printf("%d\n", n) + 1; }
KEEP int waits(void) { return pause() + 1; }
KEEP int dispatches(void) { return hook() + 1; }

KEEP int has_array(int n)
{
	int sum = 0;

	while (n--) {
		volatile char bytes[n + 1];

		sum += leaf(bytes[0] = n);
	}
	return sum;
}

#ifdef SWITCH
__asm__(".text\n.type trade,@function\ntrade: xchg %rsp,(%rdi)\nret\n.size trade,.-trade");
void trade(void **other);
KEEP int danger(void **other) { trade(other); return 1; }
#elif defined CONTEXT
KEEP int danger(ucontext_t *a, ucontext_t *b) { return swapcontext(a, b) + 1; }
#elif defined CANCEL
KEEP int danger(pthread_t thread) { return pthread_cancel(thread) + 1; }
#elif defined PLUGIN
KEEP int danger(const char *name) { return dlopen(name, RTLD_NOW) != NULL; }
#elif defined BACKTRACE
KEEP int danger(void **frames) { return backtrace(frames, 8) + 1; }
#elif defined SIGNAL_STACK
KEEP int danger(const stack_t *stack) { return sigaltstack(stack, NULL) + 1; }
#endif

int main(void) { return 0; }
