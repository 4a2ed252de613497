/* What is mapped where, in the kernel and in each process, kept current from sideband records. */
#pragma once

#include "util/hit/hit.h"
#include "util/symbolize/dso.h"

struct spaces;

/* With @is_live, what no record has told is read from /proc. */
struct spaces *spaces__new(struct dsos *dsos, bool is_live);
void spaces__free(struct spaces *spaces);

void spaces__update(struct spaces *spaces, const struct sideband *sideband);

/* Each returns NULL if nothing is there. The first turns *@address into one for the object. */
struct dso *spaces__find_user(struct spaces *spaces, uint32_t pid, uint64_t *address);
struct dso *spaces__find_kernel(struct spaces *spaces, uint64_t address);

/* Names a JIT's code by the process's perf map, or returns NULL. See perf_map__resolve_ip(). */
const struct resolved_ip *spaces__resolve_jit(struct spaces *spaces, uint32_t pid, uint64_t address,
					      bool is_return);
/* Lets each perf map be read again at its next use. */
void spaces__expire_jit(struct spaces *spaces);
/* Reads all perf maps a last time. */
void spaces__finish_jit(struct spaces *spaces);

/* Finds the function or the variable at @address in a process. */
bool spaces__user_symbol(struct spaces *spaces, uint32_t pid, uint64_t address, const char **name,
			 uint64_t *offset);

/*
 * A user return probe puts the kernel's trampoline in place of a return address. This table of the
 * process holds the real ones, by the stack pointer of their frames.
 */
GHashTable *spaces__return_addresses(struct spaces *spaces, uint32_t pid);
