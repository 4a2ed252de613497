/* What the parts of the program that handles hits agree on: its registers and its stack. */
#pragma once

#include "util/bpf/compile.h"
#include "util/bpf/offload.h"
#include "util/bpf/task_sampler.h"
#include "util/hit/hit.h"

#define REG_CONTEXT R6
#define REG_RECORD R7 /* the record, map entry or user program's arguments at hand */
#define REG_DURATION R8
#define REG_COOKIE R9

/* What a site's cookie holds. */
struct cookie_field {
	unsigned int shift, width;
};

#define COOKIE_PROBE ((struct cookie_field){ 0, 20 }) /* its number in the run */
#define COOKIE_PAIR ((struct cookie_field){ 20, 20 }) /* the same for a call and its returns */
#define COOKIE_CASES ((struct cookie_field){ 40, 24 }) /* its case in each switch */

static inline void cookie_field__load(struct cookie_field field, struct code *code, enum reg to)
{
	code__move(code, to, REG_COOKIE);
	code__extract(code, to, field.shift, field.width, false);
}

/* What a call keeps for its return. */
struct saved {
	uint64_t time_ns;
	uint64_t thread; /* in a program, a number for the call's thread or goroutine; else 0 */
	uint16_t earlier; /* how many open calls with the same key were set aside */
	uint16_t was_set_aside;
	uint8_t states[SAVED_LIMIT]; /* each an enum value_state */
	uint64_t values[SAVED_LIMIT];
};

#define SLOT_OF(slot, type, member) slot__plus(slot, offsetof(type, member))

struct locals {
	struct code *code;
	struct compiler compiler;
	const struct task_sampler *task_sampler; /* if the query needs one */
	struct slot buffer; /* of SHORT_STRING_SIZE bytes, for a moment's use */
	struct slot call_key;
	struct slot saved;
	struct slot entry; /* a key of the table of totals */
	bool lacks_stack_pointer; /* calls then all have frame 0, and pair by their order */
};

/* The code for one site. */
struct site_code {
	const struct locals *locals;
	const struct offload *offload;
	struct label unsure; /* where a hit goes that only the sinks can decide on */
};

/* Leaves the scalar argument @index in R0, normalized, or goes to @absent. */
void site_code__number(const struct site_code *site, uint32_t index, struct label absent);
/* Stores that in @value, which holds 0 so far, and a byte with its value_state in @state. */
void site_code__store_number(const struct site_code *site, uint32_t index, struct slot value,
			     struct slot state);
/* As compiler__string(), for the argument @index. */
void site_code__string(const struct site_code *site, uint32_t index, struct slot to, size_t room,
		       struct label absent);

/* Leaves the frame of a paired event's @site in R0. */
void locals__locate(const struct locals *locals, const struct site *site, struct label fault);
/* Stores COMM_SIZE bytes, padded with zeros. */
void locals__comm(const struct locals *locals, struct slot to);

/* Leaves the value of a bound integer @operand in R0, or goes to @absent. */
void site_code__evaluate(const struct site_code *site, const struct expr *operand,
			 struct label absent);
/* Goes to @fails if the hit is known to fail the offload's test. */
void site_code__test(const struct site_code *site, struct label fails);
