/*
 * A kernel return probe has a pool of the calls that can be in flight. Since Linux 6.7 that is an
 * objpool, in which each possible CPU has a ring with room for all of them. By default there are
 * two calls for each function and possible CPU, so the memory grows by the square of the CPUs.
 */
#pragma once

#include <stdint.h>

#include "util/base/error.h"

/* How many calls the kernel allows for in each function, unless told otherwise. */
size_t return_pool__default_calls(void);
/* The bytes that one pool of @calls takes. */
uint64_t return_pool__size(size_t calls);
/* Fails unless the machine can spare @size bytes for the pools of so many @functions. */
must_check struct error *return_pools__check(uint64_t size, size_t functions);

/* The same for @count kretprobes with the default pool. */
must_check struct error *kretprobes__check_memory(size_t count);
/* The same for those with a pool of *@max_active, which is lowered as far as needed or useful. */
must_check struct error *kretprobes__fit_memory(size_t count, unsigned int *max_active);
