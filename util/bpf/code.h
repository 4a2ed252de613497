/*
 * Builds a BPF program an instruction at a time. Jumps go to labels. Instructions that nothing can
 * reach are left out, since the verifier refuses them.
 */
#pragma once

#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>

#include "util/base/error.h"
#include "util/base/scope.h"

/* A call takes R1 to R5 and spoils them, and returns R0. FP is the read-only frame pointer. */
enum reg {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	FP,
};

struct label {
	uint32_t index;
};

/* Memory at @base + @offset. */
struct slot {
	enum reg base;
	int16_t offset;
};

static inline struct slot slot__at(enum reg base, int offset)
{
	return (struct slot){ base, offset };
}

static inline struct slot slot__plus(struct slot slot, int bytes)
{
	return slot__at(slot.base, slot.offset + bytes);
}

struct code;

struct code *code__new(void);
void code__free(struct code *code);
DEFINE_AUTOFREE(code)

/* Starts over, but keeps the stack that was reserved. */
void code__clear(struct code *code);

void code__emit(struct code *code, struct bpf_insn instruction);
/* Appends finished code that is left only through its end. */
void code__append(struct code *code, const struct bpf_insn *instructions, size_t count);
/* Takes @size bytes of the stack, aligned to 8, for good. */
struct slot code__reserve(struct code *code, size_t size);

bool code__is_reachable(const struct code *code);
struct label code__label(struct code *code);
void code__place(struct code *code, struct label label);
void code__goto(struct code *code, struct label to);
/* @test is BPF_JEQ or the like, on 64 bits. */
void code__if(struct code *code, enum reg left, int test, int32_t right, struct label to);
void code__if_reg(struct code *code, enum reg left, int test, enum reg right, struct label to);
void code__call(struct code *code, enum bpf_func_id helper);
void code__return(struct code *code, int32_t result);
/*
 * For the start of a program at user sites. From Linux 6.13, a program's stack is one for each CPU,
 * although tasks can preempt each other there. A tail call, even a dead one, keeps it the task's.
 */
void code__keep_task_stack(struct code *code);
/* Makes every return give 1. On a tracepoint, 0 would hide the hit from all of perf's users. */
void code__pass_all_hits(struct code *code);

void code__set(struct code *code, enum reg to, int64_t number);
void code__move(struct code *code, enum reg to, enum reg from);
/* @op is BPF_ADD or the like, on 64 bits. A @number past 32 bits spoils R5. */
void code__alu(struct code *code, enum reg to, int op, int64_t number);
void code__alu_reg(struct code *code, enum reg to, int op, enum reg from);
/* Keeps @width bits of @reg from bit @shift up. */
void code__extract(struct code *code, enum reg reg, unsigned int shift, unsigned int width,
		   bool is_signed);

/* @size is 1, 2, 4 or 8 bytes. */
void code__load(struct code *code, enum reg to, struct slot from, size_t size);
void code__store(struct code *code, struct slot to, enum reg from, size_t size);
void code__store_number(struct code *code, struct slot to, int32_t number, size_t size);
void code__address(struct code *code, enum reg to, struct slot of);
/* On 8 bytes. @op is BPF_ADD, BPF_XCHG or the like. */
void code__atomic(struct code *code, struct slot to, int op, enum reg from);
/* Both take a multiple of 8 bytes. Copying spoils R1. */
void code__zero(struct code *code, struct slot to, size_t size);
void code__copy(struct code *code, struct slot to, struct slot from, size_t size);

void code__map(struct code *code, enum reg to, int map);
/* The address of byte @offset in an array map of one element. */
void code__map_value(struct code *code, enum reg to, int map, uint32_t offset);
/* Leaves the value's address in R0, or goes to @absent. */
void code__lookup(struct code *code, int map, struct slot key, struct label absent);
/* The same, but a missing entry is first added, as @size zeros that are made in @spare. */
void code__lookup_or_insert(struct code *code, int map, struct slot key, struct slot spare,
			    size_t size, struct label full);
/* Both leave 0 or a negative errno in R0. */
void code__update(struct code *code, int map, struct slot key, struct slot value, int flags);
void code__delete(struct code *code, int map, struct slot key);

/* Replaces the kernel address in R0 with the @size bytes @offset after it, or with 0 on a fault. */
void code__follow(struct code *code, int offset, size_t size, struct slot spare);

/* Goes to @cases[@reg] by binary search; a number past the end takes the last case. */
void code__switch(struct code *code, enum reg reg, const struct label *cases, size_t count);

/*
 * Settles the jumps. The instructions last as long as @code. ERROR_TOO_BIG if a jump cannot span
 * its distance or the stack is too small.
 */
must_check struct error *code__finish(struct code *code, const struct bpf_insn **ret,
				      size_t *count);
