/* Preloaded, it refuses attribute bits as a kernel before 5.1 does: all of $REFUSED_BITS. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	const struct perf_event_attr *attr = (void *)a;
	const char *refused = getenv("REFUSED_BITS") ?: "";

	if (number == SYS_perf_event_open && ((attr->bpf_event && strstr(refused, "bpf_event")) ||
					      (attr->ksymbol && strstr(refused, "ksymbol")))) {
		errno = EINVAL;
		return -1;
	}
	return real(number, a, b, c, d, e, f);
}
