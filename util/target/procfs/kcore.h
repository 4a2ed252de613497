/* The running kernel's memory, through /proc/kcore. Its code is as it was patched and relocated. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/base/arena.h"

struct kcore;

/* Returns NULL and sets errno if it cannot be opened. @arena owns it. */
struct kcore *kcore__open(struct arena *arena);
/* The kernel gives zeros for some memory that it cannot read. */
bool kcore__read(const struct kcore *kcore, uint64_t address, void *bytes, size_t size);
