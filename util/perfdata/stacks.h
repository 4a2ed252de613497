/*
 * Stacks in a recording. perf gets the unwound addresses as a call chain. A replay gets the named
 * frames, each written once, and so needs no file of the machine that recorded them.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/hit/stack.h"
#include "util/perfdata/perf_writer.h"

/* Stores the hit's PERF_SAMPLE_CALLCHAIN, and returns how many words that took. */
size_t stack__put_chain(const struct hit *hit, uint64_t *words);

/*
 * Writes the stack of the next sample. @numbers maps the frames written so far, which must stay
 * where they are, to their numbers plus 1.
 */
must_check struct error *stack__write(const struct stack *stack, GHashTable *numbers,
				      struct perf_writer *writer);

/* After the last stack: writes a JIT's frames again, since some may have been provisional. */
must_check struct error *stacks__write_jit_names(GHashTable *numbers, struct perf_writer *writer);

struct stack_reader {
	struct arena *arena;
	GPtrArray *known, *frames; /* all frames by number, and those of @stack */
	struct stack stack;
	const struct stack *latest; /* NULL before the first; it lasts until the next record */
};

/* Takes an OWN_FRAME or OWN_STACK record. */
must_check struct error *stack_reader__take(struct stack_reader *stacks,
					    const struct perf_event_header *record);
