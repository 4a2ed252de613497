#include "util/bpf/code.h"

#include "util/base/array.h"

enum {
	STACK_SIZE = 512
};

struct label_place {
	uint32_t position;
	bool is_used;
};

struct jump {
	uint32_t position;
	struct label to;
};

struct code {
	GArray *instructions; /* of struct bpf_insn */
	GArray *label_places; /* of struct label_place, by label */
	GArray *jumps; /* of struct jump */
	size_t stack_used;
	bool is_reachable;
	bool passes_hits;
};

struct code *code__new(void)
{
	struct code *code = g_new0(struct code, 1);

	code->instructions = array__new(struct bpf_insn);
	code->label_places = array__new(struct label_place);
	code->jumps = array__new(struct jump);
	code->is_reachable = true;
	return code;
}

void code__free(struct code *code)
{
	if (!code)
		return;
	g_array_unref(code->instructions);
	g_array_unref(code->label_places);
	g_array_unref(code->jumps);
	g_free(code);
}

void code__clear(struct code *code)
{
	g_array_set_size(code->instructions, 0);
	g_array_set_size(code->label_places, 0);
	g_array_set_size(code->jumps, 0);
	code->is_reachable = true;
}

void code__append(struct code *code, const struct bpf_insn *instructions, size_t count)
{
	if (code->is_reachable)
		g_array_append_vals(code->instructions, instructions, count);
}

void code__emit(struct code *code, struct bpf_insn instruction)
{
	if (!code->is_reachable)
		return;
	g_array_append_val(code->instructions, instruction);
	code->is_reachable =
		instruction.code != (BPF_JMP | BPF_JA) && instruction.code != (BPF_JMP | BPF_EXIT);
}

static void emit(struct code *code, int opcode, enum reg to, enum reg from, int offset,
		 int32_t number)
{
	code__emit(code, (struct bpf_insn){ opcode, to, from, offset, number });
}

struct slot code__reserve(struct code *code, size_t size)
{
	code->stack_used += (size + 7) / 8 * 8;
	return slot__at(FP, -(int)code->stack_used);
}

static struct label_place *place_of(const struct code *code, struct label label)
{
	return &g_array_index(code->label_places, struct label_place, label.index);
}

bool code__is_reachable(const struct code *code)
{
	return code->is_reachable;
}

struct label code__label(struct code *code)
{
	g_array_set_size(code->label_places, code->label_places->len + 1);
	return (struct label){ code->label_places->len - 1 };
}

void code__place(struct code *code, struct label label)
{
	place_of(code, label)->position = code->instructions->len;
	code->is_reachable |= place_of(code, label)->is_used;
}

static void jump(struct code *code, int opcode, enum reg left, enum reg right, int32_t number,
		 struct label to)
{
	struct jump pending = { code->instructions->len, to };

	if (!code->is_reachable)
		return;
	place_of(code, to)->is_used = true;
	g_array_append_val(code->jumps, pending);
	emit(code, BPF_JMP | opcode, left, right, 0, number);
}

void code__goto(struct code *code, struct label to)
{
	jump(code, BPF_JA, R0, R0, 0, to);
}

void code__if(struct code *code, enum reg left, int test, int32_t right, struct label to)
{
	jump(code, test | BPF_K, left, R0, right, to);
}

void code__if_reg(struct code *code, enum reg left, int test, enum reg right, struct label to)
{
	jump(code, test | BPF_X, left, right, 0, to);
}

void code__call(struct code *code, enum bpf_func_id helper)
{
	emit(code, BPF_JMP | BPF_CALL, R0, R0, 0, helper);
}

void code__keep_task_stack(struct code *code)
{
	const struct label done = code__label(code);

	code__set(code, R0, 0);
	code__if(code, R0, BPF_JEQ, 0, done);
	code__call(code, BPF_FUNC_tail_call);
	code__place(code, done);
}

void code__pass_all_hits(struct code *code)
{
	code->passes_hits = true;
}

void code__return(struct code *code, int32_t result)
{
	code__set(code, R0, code->passes_hits ? 1 : result);
	emit(code, BPF_JMP | BPF_EXIT, R0, R0, 0, 0);
}

/* The one instruction that takes two slots. @kind says what its two numbers mean. */
static void load_wide(struct code *code, enum reg to, int kind, uint32_t low, uint32_t high)
{
	emit(code, BPF_DW | BPF_IMM, to, kind, 0, (int32_t)low);
	emit(code, 0, R0, R0, 0, (int32_t)high);
}

void code__set(struct code *code, enum reg to, int64_t number)
{
	if (number == (int32_t)number)
		emit(code, BPF_ALU64 | BPF_MOV | BPF_K, to, R0, 0, number);
	else
		load_wide(code, to, 0, number, (uint64_t)number >> 32);
}

void code__move(struct code *code, enum reg to, enum reg from)
{
	if (to != from)
		code__alu_reg(code, to, BPF_MOV, from);
}

void code__alu(struct code *code, enum reg to, int op, int64_t number)
{
	if (!number && (op == BPF_ADD || op == BPF_LSH || op == BPF_RSH || op == BPF_ARSH))
		return;
	if (number == (int32_t)number) {
		emit(code, BPF_ALU64 | op | BPF_K, to, R0, 0, number);
		return;
	}
	code__set(code, R5, number);
	code__alu_reg(code, to, op, R5);
}

void code__alu_reg(struct code *code, enum reg to, int op, enum reg from)
{
	emit(code, BPF_ALU64 | op | BPF_X, to, from, 0, 0);
}

void code__extract(struct code *code, enum reg reg, unsigned int shift, unsigned int width,
		   bool is_signed)
{
	if (!width || shift >= 64) {
		code__set(code, reg, 0);
		return;
	}
	width = MIN(width, 64 - shift);
	code__alu(code, reg, BPF_LSH, 64 - shift - width);
	code__alu(code, reg, is_signed ? BPF_ARSH : BPF_RSH, 64 - width);
}

static int access_of(size_t size)
{
	static const uint8_t widths[] = { [1] = BPF_B, [2] = BPF_H, [4] = BPF_W, [8] = BPF_DW };

	return BPF_MEM | widths[size];
}

void code__load(struct code *code, enum reg to, struct slot from, size_t size)
{
	emit(code, BPF_LDX | access_of(size), to, from.base, from.offset, 0);
}

void code__store(struct code *code, struct slot to, enum reg from, size_t size)
{
	emit(code, BPF_STX | access_of(size), to.base, from, to.offset, 0);
}

void code__store_number(struct code *code, struct slot to, int32_t number, size_t size)
{
	emit(code, BPF_ST | access_of(size), to.base, R0, to.offset, number);
}

void code__address(struct code *code, enum reg to, struct slot of)
{
	code__move(code, to, of.base);
	code__alu(code, to, BPF_ADD, of.offset);
}

void code__atomic(struct code *code, struct slot to, int op, enum reg from)
{
	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, to.base, from, to.offset, op);
}

void code__zero(struct code *code, struct slot to, size_t size)
{
	for (size_t at = 0; at < size; at += 8)
		code__store_number(code, slot__plus(to, at), 0, 8);
}

void code__copy(struct code *code, struct slot to, struct slot from, size_t size)
{
	for (size_t at = 0; at < size; at += 8) {
		code__load(code, R1, slot__plus(from, at), 8);
		code__store(code, slot__plus(to, at), R1, 8);
	}
}

void code__map(struct code *code, enum reg to, int map)
{
	load_wide(code, to, BPF_PSEUDO_MAP_FD, map, 0);
}

void code__map_value(struct code *code, enum reg to, int map, uint32_t offset)
{
	load_wide(code, to, BPF_PSEUDO_MAP_VALUE, map, offset);
}

static void call_on_key(struct code *code, enum bpf_func_id helper, int map, struct slot key)
{
	code__address(code, R2, key);
	code__map(code, R1, map);
	code__call(code, helper);
}

void code__lookup(struct code *code, int map, struct slot key, struct label absent)
{
	call_on_key(code, BPF_FUNC_map_lookup_elem, map, key);
	code__if(code, R0, BPF_JEQ, 0, absent);
}

void code__update(struct code *code, int map, struct slot key, struct slot value, int flags)
{
	code__address(code, R3, value);
	code__set(code, R4, flags);
	call_on_key(code, BPF_FUNC_map_update_elem, map, key);
}

/* A lookup comes first, since it takes no lock, as an update would. */
void code__lookup_or_insert(struct code *code, int map, struct slot key, struct slot spare,
			    size_t size, struct label full)
{
	const struct label absent = code__label(code), found = code__label(code);

	code__lookup(code, map, key, absent);
	code__goto(code, found);
	code__place(code, absent);
	code__zero(code, spare, size);
	code__update(code, map, key, spare, BPF_NOEXIST);
	code__lookup(code, map, key, full);
	code__place(code, found);
}

void code__delete(struct code *code, int map, struct slot key)
{
	call_on_key(code, BPF_FUNC_map_delete_elem, map, key);
}

static void search(struct code *code, enum reg reg, const struct label *cases, size_t first,
		   size_t count)
{
	size_t half = count / 2;
	struct label upper;

	if (count == 1) {
		code__goto(code, cases[first]);
		return;
	}
	upper = code__label(code);
	code__if(code, reg, BPF_JGE, first + half, upper);
	search(code, reg, cases, first, half);
	code__place(code, upper);
	search(code, reg, cases, first + half, count - half);
}

void code__switch(struct code *code, enum reg reg, const struct label *cases, size_t count)
{
	search(code, reg, cases, 0, count);
}

struct error *code__finish(struct code *code, const struct bpf_insn **ret, size_t *count)
{
	struct bpf_insn *instructions = (void *)code->instructions->data;

	if (code->stack_used > STACK_SIZE)
		return error__new(ERROR_TOO_BIG, "The values do not fit a BPF program's stack.");
	array_for_each (const struct jump, pending, code->jumps) {
		int64_t distance =
			(int64_t)place_of(code, pending->to)->position - pending->position - 1;

		/* The kernel expands some instructions, and the jumps must still reach then. */
		if (ABS(distance) > INT16_MAX / 4 * 3)
			return error__new(ERROR_TOO_BIG, "The values need too long a BPF program.");
		instructions[pending->position].off = distance;
	}
	*ret = instructions;
	*count = code->instructions->len;
	return NULL;
}

void code__follow(struct code *code, int offset, size_t size, struct slot spare)
{
	code__address(code, R3, slot__at(R0, offset));
	code__address(code, R1, spare);
	code__set(code, R2, size);
	code__call(code, BPF_FUNC_probe_read_kernel);
	code__load(code, R0, spare, size);
}
