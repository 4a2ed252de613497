/* Spreads work over the CPUs. */
#pragma once

#include <stddef.h>

/* Runs @work on the caller's thread and on others, at most @threads in all, and waits for them. */
void parallel__run(size_t threads, void (*work)(void *context), void *context);

/* The same, calling @work once for each index below @count, lowest first. */
void parallel__for_each(size_t count, size_t threads, void (*work)(size_t index, void *context),
			void *context);
