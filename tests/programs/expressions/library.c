#include <errno.h>

__thread long exported = 100;
static __thread volatile int own = 200;

int library_call(int n);

int library_call(int n)
{
	exported += n;
	own += n;
	errno = ENOSPC;
	return n;
}
