/* The machine's CPUs, and word of those that come online. */
#pragma once

#include <glib.h>

/* Each returns the CPUs' numbers, as ints in rising order. */
GArray *cpus__online(void);
/* The offline ones too. */
GArray *cpus__present(void);
/* Those too that may yet be plugged in. */
GArray *cpus__possible(void);

/* A socket for the kernel's uevents, or -1. None comes for the CPUs that wake from a suspend. */
int cpu_uevents__open(void);
/* The next CPU of which the socket says that it came online, or -1. It does not block. */
int cpu_uevents__next(int fd);
