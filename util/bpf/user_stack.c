#include "util/bpf/user_stack.h"

#include "util/bpf/locals.h"
#include "util/target/kernel_btf.h"

#define REG_SIZE R8
#define REG_STEP R9

void user_stacks__init(struct user_stacks *stacks)
{
	static const char *const names[][2] = { { "task_struct", "mm" },
						{ "mm_struct", "start_stack" } };

	stacks->arch = arch__of_running_kernel();
	stacks->knows_start = kernel_btf__find_offsets(names, G_N_ELEMENTS(names), stacks->offsets);
}

static size_t size_of_registers(uint64_t mask)
{
	return sizeof(uint64_t) * __builtin_popcountll(mask);
}

/* They go in the order of a perf sample. */
static void emit_registers(const struct arch *arch, struct code *code)
{
	const uint64_t mask = arch__perf_register_mask(arch);

	code__move(code, R2, REG_RECORD);
	code__alu_reg(code, R2, BPF_ADD, REG_SIZE);
	for (const struct arch_register *reg = arch->registers;
	     reg <= &arch->registers[arch->program_counter]; reg++)
		if (reg->name)
			code__copy(code,
				   slot__at(R2, (int)size_of_registers(
							mask & ((1ULL << reg->perf_index) - 1))),
				   slot__at(REG_CONTEXT, reg->pt_regs_offset), 8);
	code__alu(code, REG_SIZE, BPF_ADD, (int64_t)size_of_registers(mask));
}

/* Leaves in R0 how much to copy from the address in @at on. */
static void emit_length(const struct user_stacks *stacks, struct code *code, struct slot at,
			struct slot spare)
{
	const struct label known = code__label(code);

	if (stacks->knows_start) {
		code__call(code, BPF_FUNC_get_current_task);
		code__follow(code, stacks->offsets[0], 8, spare);
		code__follow(code, stacks->offsets[1], 8, spare);
		code__load(code, R1, at, 8);
		code__alu_reg(code, R0, BPF_SUB, R1);
		code__if(code, R0, BPF_JLE, RAW_STACK_LIMIT, known);
	}
	code__set(code, R0, RAW_STACK_LIMIT);
	code__place(code, known);
}

/* Copies up to the page's end. The verifier wants the bounds again, whatever came before. */
static void emit_step(struct code *code, struct slot at, struct slot end, size_t capacity,
		      struct label done)
{
	const struct label sized = code__label(code);

	code__load(code, R3, at, 8);
	code__load(code, REG_STEP, end, 8);
	code__alu_reg(code, REG_STEP, BPF_SUB, R3);
	code__if(code, REG_STEP, BPF_JEQ, 0, done);
	code__move(code, R0, R3);
	code__alu(code, R0, BPF_AND, USER_STACK_STEP - 1);
	code__set(code, R1, USER_STACK_STEP);
	code__alu_reg(code, R1, BPF_SUB, R0);
	code__if_reg(code, REG_STEP, BPF_JLE, R1, sized);
	code__move(code, REG_STEP, R1);
	code__place(code, sized);
	code__if(code, REG_STEP, BPF_JGT, USER_STACK_STEP, done);
	code__if(code, REG_SIZE, BPF_JGT, (int32_t)capacity + USER_STACK_ROOM - USER_STACK_STEP,
		 done);
	code__move(code, R0, R3);
	code__alu_reg(code, R0, BPF_ADD, REG_STEP);
	code__store(code, at, R0, 8);
	code__move(code, R1, REG_RECORD);
	code__alu_reg(code, R1, BPF_ADD, REG_SIZE);
	code__move(code, R2, REG_STEP);
	code__call(code, BPF_FUNC_probe_read_user);
	code__if(code, R0, BPF_JNE, 0, done);
	code__alu_reg(code, REG_SIZE, BPF_ADD, REG_STEP);
}

void user_stacks__emit(const struct user_stacks *stacks, struct code *code, size_t capacity,
		       struct slot spare)
{
	const struct arch *arch = stacks->arch;
	const struct slot at = slot__plus(spare, 8), end = slot__plus(spare, 16);
	const struct label done = code__label(code);

	code__move(code, REG_SIZE, R5);
	code__alu(code, REG_SIZE, BPF_ADD, 7);
	code__alu(code, REG_SIZE, BPF_AND, ~7);
	emit_registers(arch, code);
	code__copy(code, at,
		   slot__at(REG_CONTEXT, arch->registers[arch->stack_pointer].pt_regs_offset), 8);
	emit_length(stacks, code, at, spare);
	code__load(code, R1, at, 8);
	code__alu_reg(code, R0, BPF_ADD, R1);
	code__store(code, end, R0, 8);
	for (int i = 0; i <= RAW_STACK_LIMIT / USER_STACK_STEP; i++)
		emit_step(code, at, end, capacity, done);
	code__place(code, done);
	code__move(code, R5, REG_SIZE);
}

void user_stacks__decode(const struct user_stacks *stacks, const void *raw, size_t record_size,
			 size_t size, struct hit *hit)
{
	const uint64_t mask = arch__perf_register_mask(stacks->arch);
	const size_t registers = (record_size + 7) / 8 * 8,
		     memory = registers + size_of_registers(mask);

	if (memory <= size)
		hit->raw_stack = (struct raw_stack){
			.register_mask = mask,
			.registers = (const void *)((const uint8_t *)raw + registers),
			.is_32_bit = hit->event->target->arch->word_size < stacks->arch->word_size,
			.memory = (const uint8_t *)raw + memory,
			.memory_size = size - memory,
		};
}
