/*
 * Holds the compiler of fetches against their definition: random trees run in the kernel on random
 * registers and memory. It attaches nothing, but loading BPF takes root.
 */
#include <bpf/bpf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "util/bpf/compile.h"
#include "util/bpf/load.h"

enum { TREES = 150, POINTER = 1, BAD_POINTER = 2 };

struct context {
	uint64_t registers[64];
	uint64_t site_address, result, faulted;
};

struct world {
	const struct arch *arch;
	struct arena *arena;
	GRand *random;
	struct context context;
	uint8_t memory[64];
};

static int below(struct world *world, int limit)
{
	return g_rand_int_range(world->random, 0, limit);
}

static uint64_t any_number(struct world *world)
{
	const uint64_t bits = (uint64_t)g_rand_int(world->random) << 32 | g_rand_int(world->random);

	return below(world, 8) ? (uint64_t)((int64_t)bits >> below(world, 64)) : 0;
}

static uint64_t *register_of(struct world *world, unsigned int number)
{
	return &world->context.registers[world->arch->registers[number].pt_regs_offset / 8];
}

static struct fetch any_leaf(struct world *world)
{
	const int base = below(world, 40) ? POINTER : BAD_POINTER;

	switch (below(world, 5)) {
	case 0:
		return (struct fetch){ FETCH_CONSTANT, .number = any_number(world) };
	case 1:
		return (struct fetch){ FETCH_REGISTER, .number = below(world, 16) };
	case 2:
		return (struct fetch){ FETCH_STATIC, .number = any_number(world) };
	case 3:
		return (struct fetch){ .op = FETCH_RESULT };
	default:
		return (struct fetch){ FETCH_MEMORY, .size = 1 << below(world, 4),
				       .number = below(world, 48) - 24,
				       .left = fetch__register(world->arena, base) };
	}
}

static const struct fetch *any_tree(struct world *world, int depth)
{
	struct fetch node;

	if (!depth)
		return fetch__new(world->arena, any_leaf(world));
	node = (struct fetch){ FETCH_BITS + below(world, FETCH_LESS - FETCH_BITS + 1),
			       .left = any_tree(world, below(world, depth)) };
	if (node.op == FETCH_BITS) {
		node.number = below(world, 64);
		node.size = 1 + below(world, 64 - node.number);
		node.is_signed = below(world, 2);
	} else if (node.op == FETCH_SWAP) {
		node.size = 2 << below(world, 3);
	} else if (node.op != FETCH_SAVED) {
		node.right = any_tree(world, below(world, depth));
	}
	return fetch__new(world->arena, node);
}

/* As many nodes as a tree may have, with as many operands waiting as there can be. */
static const struct fetch *full_tree(struct world *world, int depth)
{
	if (!depth)
		return fetch__register(world->arena, below(world, 16));
	return fetch__new(world->arena, (struct fetch){ FETCH_SUBTRACT,
							.left = full_tree(world, depth - 1),
							.right = full_tree(world, depth - 1) });
}

static uint64_t expect(struct world *world, const struct fetch *fetch, bool *faults)
{
	const uint64_t left = fetch->left ? expect(world, fetch->left, faults) : 0;
	uint64_t value = 0;

	switch (fetch->op) {
	case FETCH_CONSTANT:
		return fetch->number;
	case FETCH_REGISTER:
		return *register_of(world, fetch->number);
	case FETCH_RESULT:
		return *register_of(world, world->arch->result);
	case FETCH_STATIC:
		return world->context.site_address + fetch->number;
	case FETCH_MEMORY:
		if (left == *register_of(world, BAD_POINTER))
			*faults = true;
		else
			memcpy(&value, world->memory + 24 + fetch->number, fetch->size);
		return value;
	case FETCH_SAVED:
		return left;
	default:
		return fetch__apply(fetch, left,
				    fetch->right ? expect(world, fetch->right, faults) : 0);
	}
}

static struct error *run(struct world *world, const struct fetch *fetch)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &world->context,
		    .ctx_size_in = sizeof(world->context));
	autofree(code) code = code__new();
	const struct label fault = code__label(code);
	autoclose int program = -1;
	struct compiler compiler;

	compiler__init(&compiler, code, world->arch, false, R6);
	code__move(code, R6, R1);
	code__copy(code, compiler.site_address,
		   slot__at(R6, offsetof(struct context, site_address)), 8);
	compiler__number(&compiler, fetch, fault);
	code__store(code, slot__at(R6, offsetof(struct context, result)), R0, 8);
	code__return(code, 0);
	code__place(code, fault);
	code__return(code, 1);
	TRY(code__load_program(code, BPF_PROG_TYPE_SYSCALL, 0, &program));
	if (bpf_prog_test_run_opts(program, &options))
		return error__new(ERROR_UNSUPPORTED, "Cannot run the program.");
	world->context.faulted = options.retval;
	return NULL;
}

static bool agrees(struct world *world, const struct fetch *fetch, int *fault_count)
{
	bool faults = false;
	struct error *err;
	uint64_t expected;

	for (size_t i = 0; i < G_N_ELEMENTS(world->context.registers); i++) {
		world->context.registers[i] = any_number(world);
		world->memory[i] = below(world, 256);
	}
	world->context.site_address = any_number(world);
	*register_of(world, POINTER) = (uintptr_t)world->memory + 24;
	*register_of(world, BAD_POINTER) = 256;
	expected = expect(world, fetch, &faults);
	*fault_count += faults;
	err = run(world, fetch);
	if (!err && world->context.faulted == faults && (faults || world->context.result == expected))
		return true;
	printf("Expected %#" PRIx64 ", got %#" PRIx64 ". %s\n", expected, world->context.result,
	       err ? err->text : "");
	return false;
}

int main(void)
{
	const struct arch *const arches[] = { &arch_x86_64, &arch_arm64 };
	autofree(arena) arena = arena__new();
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	int agreed = 0, fault_count = 0;

	for (int i = 0; i < TREES; i++) {
		struct world world = { arches[i % 2], arena, random, .memory = { 0 } };

		agreed += agrees(&world, i < 2 ? full_tree(&world, 8) : any_tree(&world, i % 7),
				 &fault_count);
	}
	printf("%d of %d agree, %s\n", agreed, TREES, fault_count ? "with faults" : "none faults");
	return agreed != TREES;
}
