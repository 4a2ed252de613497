/*
 * The registers and the stack of a user site, after its record. perf's rings take room for the
 * deepest stack at every hit, and copy until they fault. This stops at the main thread's first
 * frame.
 */
#pragma once

#include "util/bpf/code.h"
#include "util/hit/hit.h"

enum {
	USER_STACK_STEP = 4096, /* a read fails as a whole, so none crosses a page */
	USER_STACK_ROOM = 8 * (1 + ARCH_REGISTER_LIMIT) + RAW_STACK_LIMIT + USER_STACK_STEP,
};

struct user_stacks {
	const struct arch *arch; /* the kernel's; NULL if no stacks are wanted */
	bool knows_start;
	int offsets[2]; /* of task_struct.mm, and of mm_struct.start_stack */
};

void user_stacks__init(struct user_stacks *stacks);

/*
 * Appends to the record at REG_RECORD, whose size is in R5 and at most @capacity, and leaves the
 * new size there. @spare has 24 bytes. It spoils R0 to R4, R8 and R9.
 */
void user_stacks__emit(const struct user_stacks *stacks, struct code *code, size_t capacity,
		       struct slot spare);

/* Takes the stack from the @size bytes at @raw, of which the record has @record_size. */
void user_stacks__decode(const struct user_stacks *stacks, const void *raw, size_t record_size,
			 size_t size, struct hit *hit);
