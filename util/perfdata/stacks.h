/*
 * Stacks in a recording. perf gets the unwound addresses as a call chain. A replay gets the named
 * frames, each written once, and so needs no file of the machine that recorded them.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/perfdata/perf_writer.h"

/* Stores the hit's PERF_SAMPLE_CALLCHAIN, and returns how many words that took. */
size_t stack__put_chain(const struct hit *hit, uint64_t *words);

struct stack_writer;

struct stack_writer *stack_writer__new(struct perf_writer *writer);
void stack_writer__free(struct stack_writer *stacks);
/* Writes the stack of the next sample, whose frames must stay where they are. */
must_check struct error *stack_writer__put(struct stack_writer *stacks, const struct stack *stack);

struct stack_reader;

struct stack_reader *stack_reader__new(void);
void stack_reader__free(struct stack_reader *stacks);
/* Takes an OWN_FRAME or OWN_STACK record. */
must_check struct error *stack_reader__take(struct stack_reader *stacks,
					    const struct perf_event_header *record);
/* NULL before the first. It lasts until the next record. */
const struct stack *stack_reader__current(const struct stack_reader *stacks);
