/* One step up a user stack, from the registers and the memory that the kernel sampled. */
#pragma once

#include "util/hit/hit.h"
#include "util/symbolize/dso.h"

struct unwinder {
	const struct arch *arch;
	const struct raw_stack *raw;
	uint64_t memory_start;
	uint64_t registers[ARCH_REGISTER_LIMIT];
	uint64_t known; /* a bit for each register */
	uint64_t pc;
	bool is_return; /* @pc follows a call, and is not where a thread was interrupted */
	bool ran_out; /* of sampled memory */
};

/* Returns false if @raw has no user registers. */
bool unwinder__init(struct unwinder *unwinder, const struct arch *arch,
		    const struct raw_stack *raw);

/* Moves from the frame at @ip to its caller. Returns false if there is none to be found. */
bool unwinder__step(struct unwinder *unwinder, const struct resolved_ip *ip);

static inline uint64_t unwinder__stack_pointer(const struct unwinder *unwinder)
{
	return unwinder->registers[unwinder->arch->stack_pointer];
}
