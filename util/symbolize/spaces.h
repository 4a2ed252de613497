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

/*
 * A user return probe puts the kernel's trampoline in place of a return address. This table of the
 * process holds the real ones, by the stack pointer of their frames.
 */
GHashTable *spaces__return_addresses(struct spaces *spaces, uint32_t pid);
