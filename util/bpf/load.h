/* Programs and maps in the kernel. Each lasts as long as its descriptor, or whatever uses it. */
#pragma once

#include "util/bpf/code.h"

/* ERROR_TOO_BIG if the program is past the verifier's limits. @attach_type may be 0. */
must_check struct error *code__load_program(struct code *code, enum bpf_prog_type type,
					    int attach_type, int *ret);
/* The same for a program at user sites that may wait for a page, as it can since Linux 6.0. */
must_check struct error *code__load_sleepable(struct code *code, int attach_type, int *ret);
bool running_kernel__has_sleepable_uprobes(void);
/* Whether this user can load programs. */
must_check struct error *running_kernel__check_bpf(void);
bool running_kernel__has_bpf(void);
/* BPF_XCHG and BPF_CMPXCHG, from Linux 5.12. Before that, no probe's program can be preempted. */
bool running_kernel__has_atomic_exchange(void);
/* bpf_get_func_ip(), from Linux 5.15. */
bool running_kernel__has_func_ip(void);

/* All of its memory is taken at once, so that using it never has to allocate. */
must_check struct error *kernel_map__create(enum bpf_map_type type, size_t key_size,
					    size_t value_size, size_t entries, int *ret);

/*
 * Calls @visit for each entry of a hash map. It takes few system calls, which matters because a
 * CPU runs no kernel probe's program while it is in one.
 */
struct map_visitor {
	size_t key_size, value_size;
	struct error *(*visit)(void *context, const void *key, const void *value);
	void *context;
};

must_check struct error *kernel_map__walk(int map, const struct map_visitor *visitor);
must_check struct error *kernel_map__delete(int map, const void *keys, uint32_t count);

/* Zeroed memory that both this process and programs address directly, by code__map_value(). */
struct shared_memory {
	int map;
	void *data; /* NULL until it is made */
	size_t size;
};

must_check struct error *shared_memory__init(struct shared_memory *memory, size_t size);
void shared_memory__exit(struct shared_memory *memory);
/* Adds one to the 64-bit counter at @offset. It spoils R1 and R2. */
void shared_memory__emit_increment(const struct shared_memory *memory, struct code *code,
				   size_t offset);

/* Asks the kernel itself, which is far quicker than reading kallsyms. False if it will not say. */
bool running_kernel__has_symbol(const char *name);
/* The int at @offset in a variable of the kernel, in the same way; or -1. */
int32_t running_kernel__read_int(const char *symbol, int offset);

/* The kernel skips a program while another runs on that CPU, whichever task's hit it is. */
uint64_t programs__count_misses(const GArray *programs);
