#include "util/bpf/compile.h"

#include <string.h>

#include "util/hit/hit.h"

enum {
	/* The larger operand goes first, so FETCH_NODE_LIMIT nodes keep no more waiting. */
	WAITING_LIMIT = 9,
};

void compiler__init(struct compiler *compiler, struct code *code, const struct arch *arch,
		    bool in_kernel, enum reg registers)
{
	*compiler = (struct compiler){
		.code = code,
		.arch = arch,
		.in_kernel = in_kernel,
		.registers = registers,
	};
	compiler->site_address = code__reserve(code, 8);
	compiler->temporaries = code__reserve(code, 8 * (WAITING_LIMIT + 2));
}

bool fetch__needs_site_address(const struct fetch *fetch, bool in_kernel)
{
	if (!fetch || in_kernel)
		return false;
	return fetch->op == FETCH_STATIC || fetch__needs_site_address(fetch->left, false) ||
	       fetch__needs_site_address(fetch->right, false);
}

static struct slot read_buffer(const struct compiler *compiler)
{
	return slot__plus(compiler->temporaries, 8 * WAITING_LIMIT);
}

/*
 * At a kernel site, the address decides whose memory is read unless the fetch does, as in tracefs.
 */
static enum bpf_func_id reader_of(const struct compiler *compiler, const struct fetch *fetch)
{
	bool is_user = fetch->user || !compiler->in_kernel;

	if (fetch->op == FETCH_STRING)
		return is_user ? BPF_FUNC_probe_read_user_str : BPF_FUNC_probe_read_str;
	if (compiler->may_sleep)
		return BPF_FUNC_copy_from_user;
	return is_user ? BPF_FUNC_probe_read_user : BPF_FUNC_probe_read;
}

/* Reads from the address in R0. */
static void read_into(struct code *code, enum bpf_func_id reader, struct slot to, size_t size,
		      struct label fault)
{
	code__move(code, R3, R0);
	code__address(code, R1, to);
	code__set(code, R2, size);
	code__call(code, reader);
	code__if(code, R0, BPF_JSLT, 0, fault);
}

/* For an empty string in user memory, the kernel stores the NUL but does not count it. */
static void read_string(struct code *code, enum bpf_func_id reader, struct slot to, size_t room,
			struct label fault)
{
	const struct label done = code__label(code);

	read_into(code, reader, to, room, fault);
	code__if(code, R0, BPF_JNE, 0, done);
	code__set(code, R0, 1);
	code__place(code, done);
}

static void dereference(const struct compiler *compiler, enum bpf_func_id reader, int64_t offset,
			size_t size, struct label fault)
{
	code__alu(compiler->code, R0, BPF_ADD, offset);
	read_into(compiler->code, reader, read_buffer(compiler), size, fault);
	code__load(compiler->code, R0, read_buffer(compiler), size);
}

void compiler__follow(const struct compiler *compiler, int64_t offset, size_t size,
		      struct label fault)
{
	dereference(compiler, BPF_FUNC_probe_read_kernel, offset, size, fault);
}

static void load_register(const struct compiler *compiler, uint64_t number, struct label fault)
{
	const struct arch_register *registers = compiler->arch->registers;

	if (number >= ARCH_REGISTER_LIMIT || !registers[number].name)
		code__goto(compiler->code, fault);
	else
		code__load(compiler->code, R0,
			   slot__at(compiler->registers, registers[number].pt_regs_offset), 8);
}

static void load_static(const struct compiler *compiler, const struct fetch *fetch,
			struct label fault)
{
	if (!compiler->in_kernel) {
		code__load(compiler->code, R0, compiler->site_address, 8);
		code__alu(compiler->code, R0, BPF_ADD, fetch->number);
	} else if (fetch->address) {
		code__set(compiler->code, R0, fetch->address);
	} else {
		code__goto(compiler->code, fault);
	}
}

static void load_saved(const struct compiler *compiler, int number, struct label fault)
{
	if (!compiler->saved_value) {
		code__goto(compiler->code, fault);
		return;
	}
	code__load(compiler->code, R0, slot__plus(*compiler->saved_state, -number), 1);
	code__if(compiler->code, R0, BPF_JNE, VALUE_OK, fault);
	code__load(compiler->code, R0, slot__plus(*compiler->saved_value, -8 * number), 8);
}

/* R0 = R0 @test R1. */
static void compare(struct code *code, int test)
{
	struct label done = code__label(code);

	code__move(code, R2, R0);
	code__set(code, R0, 1);
	code__if_reg(code, R2, test, R1, done);
	code__set(code, R0, 0);
	code__place(code, done);
}

/* R0 = R0 @op R1. BPF's own division by zero gives 0. */
static void combine(struct code *code, enum fetch_op op)
{
	static const uint8_t opcodes[] = {
		[FETCH_ADD] = BPF_ADD,	       [FETCH_SUBTRACT] = BPF_SUB,
		[FETCH_MULTIPLY] = BPF_MUL,    [FETCH_DIVIDE] = BPF_DIV,
		[FETCH_AND] = BPF_AND,	       [FETCH_OR] = BPF_OR,
		[FETCH_XOR] = BPF_XOR,	       [FETCH_SHIFT_LEFT] = BPF_LSH,
		[FETCH_SHIFT_RIGHT] = BPF_RSH, [FETCH_SHIFT_SIGNED] = BPF_ARSH,
	};

	if (op == FETCH_EQUAL || op == FETCH_LESS) {
		compare(code, op == FETCH_EQUAL ? BPF_JEQ : BPF_JSLT);
		return;
	}
	if (op == FETCH_SHIFT_LEFT || op == FETCH_SHIFT_RIGHT || op == FETCH_SHIFT_SIGNED)
		code__alu(code, R1, BPF_AND, 63);
	code__alu_reg(code, R0, opcodes[op], R1);
}

static void evaluate(const struct compiler *compiler, const struct fetch *fetch, int waiting,
		     struct label fault);

static void evaluate_binary(const struct compiler *compiler, const struct fetch *fetch, int waiting,
			    struct label fault)
{
	bool left_first = fetch->left->node_count >= fetch->right->node_count;
	struct slot first = slot__plus(compiler->temporaries, 8 * waiting);
	struct code *code = compiler->code;

	evaluate(compiler, left_first ? fetch->left : fetch->right, waiting, fault);
	code__store(code, first, R0, 8);
	evaluate(compiler, left_first ? fetch->right : fetch->left, waiting + 1, fault);
	if (left_first)
		code__move(code, R1, R0);
	code__load(code, left_first ? R0 : R1, first, 8);
	combine(code, fetch->op);
}

static void evaluate(const struct compiler *compiler, const struct fetch *fetch, int waiting,
		     struct label fault)
{
	switch (fetch->op) {
	case FETCH_UNAVAILABLE:
	case FETCH_COMM:
	case FETCH_TEXT:
		code__goto(compiler->code, fault);
		break;
	case FETCH_STRING:
	case FETCH_BYTES:
	case FETCH_COUNTED:
	case FETCH_STRINGS:
		evaluate(compiler, fetch->left, waiting, fault);
		code__alu(compiler->code, R0, BPF_ADD, fetch->number);
		break;
	case FETCH_PIECES:
		evaluate(compiler, fetch->left, waiting, fault);
		break;
	case FETCH_CONSTANT:
		code__set(compiler->code, R0, fetch->number);
		break;
	case FETCH_REGISTER:
		load_register(compiler, fetch->number, fault);
		break;
	case FETCH_RAW_DATA:
		/* The verifier limits arithmetic on the context, until it takes it for a number. */
		code__move(compiler->code, R0, compiler->registers);
		code__alu(compiler->code, R0, BPF_NEG, 0);
		code__alu(compiler->code, R0, BPF_NEG, 0);
		break;
	case FETCH_RESULT:
		load_register(compiler, compiler->arch->result, fault);
		break;
	case FETCH_STATIC:
		load_static(compiler, fetch, fault);
		break;
	case FETCH_TASK:
		code__call(compiler->code, BPF_FUNC_get_current_task);
		break;
	case FETCH_CPU:
		code__call(compiler->code, BPF_FUNC_get_smp_processor_id);
		break;
	case FETCH_TASK_WORD:
		code__call(compiler->code, BPF_FUNC_get_current_task);
		compiler__follow(compiler, fetch->number, sizeof(uint64_t), fault);
		break;
	case FETCH_MEMORY:
		evaluate(compiler, fetch->left, waiting, fault);
		dereference(compiler, reader_of(compiler, fetch), fetch->number, fetch->size,
			    fault);
		break;
	case FETCH_BITS:
		evaluate(compiler, fetch->left, waiting, fault);
		code__extract(compiler->code, R0, fetch->number, fetch->size, fetch->is_signed);
		break;
	case FETCH_SWAP:
		evaluate(compiler, fetch->left, waiting, fault);
		code__emit(compiler->code, (struct bpf_insn){ BPF_ALU | BPF_END | BPF_TO_BE, R0,
							      .imm = 8 * fetch->size });
		break;
	case FETCH_SAVED:
		if (fetch->left)
			evaluate(compiler, fetch->left, waiting, fault);
		else
			load_saved(compiler, fetch->number, fault);
		break;
	case FETCH_GUARDED:
		evaluate(compiler, fetch->right, waiting, fault);
		code__if(compiler->code, R0, BPF_JEQ, 0, fault);
		evaluate(compiler, fetch->left, waiting, fault);
		break;
	default:
		evaluate_binary(compiler, fetch, waiting, fault);
	}
}

void compiler__number(const struct compiler *compiler, const struct fetch *fetch,
		      struct label fault)
{
	evaluate(compiler, fetch, 0, fault);
}

size_t fetch__byte_count(const struct fetch *fetch)
{
	if (fetch->op == FETCH_PIECES && fetch->right)
		return fetch->size + fetch__byte_count(fetch->right);
	return fetch->size;
}

/* Stores the low @size bytes of R0, and zeros past the eighth. The stack wants aligned stores. */
static void store_piece(struct code *code, struct slot to, size_t size)
{
	if (size <= 8 && !(size & (size - 1)) && size && to.offset % (int)size == 0) {
		code__store(code, to, R0, size);
		return;
	}
	for (size_t i = 0; i < size; i++) {
		code__store(code, slot__plus(to, i), R0, 1);
		code__alu(code, R0, BPF_RSH, 8);
	}
}

void compiler__bytes(const struct compiler *compiler, const struct fetch *fetch, struct slot to,
		     struct label fault)
{
	compiler__number(compiler, fetch, fault);
	if (fetch->op == FETCH_BYTES) {
		read_into(compiler->code, reader_of(compiler, fetch), to, fetch->size, fault);
		return;
	}
	store_piece(compiler->code, to, fetch->size);
	if (fetch->right)
		compiler__bytes(compiler, fetch->right, slot__plus(to, fetch->size), fault);
}

static void store_text(struct code *code, const char *text, struct slot to, size_t room)
{
	size_t length = strnlen(text, room - 1);

	for (size_t i = 0; i < length; i++)
		code__store_number(code, slot__plus(to, i), text[i], 1);
	code__store_number(code, slot__plus(to, length), 0, 1);
	code__set(code, R0, length + 1);
}

/* The helper for the name does not tell its length, so it is copied once more as a string. */
static void store_comm(const struct compiler *compiler, struct slot to, size_t room,
		       struct label fault)
{
	struct code *code = compiler->code;

	code__address(code, R1, read_buffer(compiler));
	code__set(code, R2, COMM_SIZE);
	code__call(code, BPF_FUNC_get_current_comm);
	code__address(code, R0, read_buffer(compiler));
	read_into(code, BPF_FUNC_probe_read_kernel_str, to, MIN(room, COMM_SIZE), fault);
}

/*
 * Leaves the address of a FETCH_COUNTED in R0 and its size, up to @limit, in R2 and the first
 * temporary. With no elements the address may be anything, so it goes to @empty without one.
 */
static void measure(const struct compiler *compiler, const struct fetch *fetch, size_t limit,
		    struct label empty, struct label fault)
{
	struct code *code = compiler->code;
	const struct label clamp = code__label(code), fits = code__label(code);

	evaluate(compiler, fetch->right, 0, fault);
	code__if(code, R0, BPF_JSLE, 0, empty);
	code__if(code, R0, BPF_JGT, limit / fetch->size, clamp);
	code__alu(code, R0, BPF_MUL, fetch->size);
	code__goto(code, fits);
	code__place(code, clamp);
	code__set(code, R0, limit);
	code__place(code, fits);
	code__store(code, compiler->temporaries, R0, 8);
	evaluate(compiler, fetch, 1, fault);
	code__load(code, R2, compiler->temporaries, 8);
	code__if(code, R2, BPF_JGT, limit, fault);
}

static void store_counted(const struct compiler *compiler, const struct fetch *fetch,
			  struct slot to, size_t room, struct label fault)
{
	struct code *code = compiler->code;
	const struct label empty = code__label(code), done = code__label(code);

	measure(compiler, fetch, room - 1, empty, fault);
	code__move(code, R3, R0);
	code__address(code, R1, to);
	code__call(code, reader_of(compiler, fetch));
	code__if(code, R0, BPF_JSLT, 0, fault);
	code__load(code, R0, compiler->temporaries, 8);
	code__goto(code, done);
	code__place(code, empty);
	code__set(code, R0, 0);
	code__place(code, done);
	code__alu(code, R0, BPF_ADD, 1);
}

void compiler__string(const struct compiler *compiler, const struct fetch *fetch, struct slot to,
		      size_t room, struct label fault)
{
	if (fetch->op == FETCH_TEXT) {
		store_text(compiler->code, fetch->text, to, room);
	} else if (fetch->op == FETCH_COMM) {
		store_comm(compiler, to, room, fault);
	} else if (fetch->op == FETCH_COUNTED) {
		store_counted(compiler, fetch, to, room, fault);
	} else {
		compiler__number(compiler, fetch, fault);
		read_string(compiler->code, reader_of(compiler, fetch), to, room, fault);
	}
}

void compiler__next_pointer(const struct compiler *compiler, const struct fetch *fetch,
			    struct slot index, struct label end, struct label fault)
{
	struct code *code = compiler->code;

	if (fetch->right) {
		compiler__number(compiler, fetch->right, fault);
		code__load(code, R1, index, 8);
		code__if_reg(code, R1, BPF_JSGE, R0, end);
	}
	compiler__number(compiler, fetch, fault);
	code__load(code, R1, index, 8);
	code__alu(code, R1, BPF_MUL, fetch->size);
	code__alu_reg(code, R0, BPF_ADD, R1);
	dereference(compiler, reader_of(compiler, fetch), 0, fetch->size, fault);
	if (!fetch->right)
		code__if(code, R0, BPF_JEQ, 0, end);
}

void compiler__next_string(const struct compiler *compiler, const struct fetch *fetch,
			   struct slot to, size_t room, struct label fault)
{
	const struct fetch string = { FETCH_STRING, fetch->user };

	read_string(compiler->code, reader_of(compiler, &string), to, room, fault);
}

void compiler__user_string(const struct compiler *compiler, struct slot to, size_t room,
			   struct label fault)
{
	read_string(compiler->code, BPF_FUNC_probe_read_user_str, to, room, fault);
}

/* Reads the byte @offset after the address in @address. */
static void touch(const struct compiler *compiler, struct slot address, int64_t offset,
		  struct label fault)
{
	code__load(compiler->code, R0, address, 8);
	dereference(compiler, BPF_FUNC_copy_from_user, offset, 1, fault);
}

/* The string's address is in R0. One that is seen to end soon has no use for the next page. */
static void page_in_string(const struct compiler *compiler, struct slot scratch, size_t size,
			   struct label done)
{
	struct code *code = compiler->code;
	const struct label goes_on = code__label(code);

	code__store(code, compiler->temporaries, R0, 8);
	touch(compiler, compiler->temporaries, 0, done);
	code__load(code, R0, compiler->temporaries, 8);
	read_into(code, BPF_FUNC_probe_read_user_str, scratch, size, goes_on);
	code__if(code, R0, BPF_JLT, size, done);
	code__place(code, goes_on);
	touch(compiler, compiler->temporaries, VALUE_SIZE_LIMIT, done);
}

static void page_in_strings(const struct compiler *compiler, const struct fetch *fetch,
			    struct slot scratch, size_t size, struct label done)
{
	struct code *code = compiler->code;
	const struct label again = code__label(code), next = code__label(code);

	code__zero(code, scratch, 8);
	code__place(code, again);
	compiler__next_pointer(compiler, fetch, scratch, done, done);
	page_in_string(compiler, slot__plus(scratch, 8), size - 8, next);
	code__place(code, next);
	code__load(code, R1, scratch, 8);
	code__alu(code, R1, BPF_ADD, 1);
	code__store(code, scratch, R1, 8);
	code__if(code, R1, BPF_JLE, TYPE_ARRAY_LIMIT, again);
}

/* No value lies in more than two pages, so its first and last bytes are enough. */
void compiler__page_in(const struct compiler *compiler, const struct fetch *fetch,
		       struct slot scratch, size_t size)
{
	struct code *code = compiler->code;
	const struct label done = code__label(code);

	if (!fetch__reads_memory(fetch))
		return;
	if (fetch->op == FETCH_COUNTED)
		measure(compiler, fetch, VALUE_SIZE_LIMIT + 1, done, done);
	else if (fetch->op == FETCH_STRINGS)
		page_in_strings(compiler, fetch, scratch, size, done);
	else
		compiler__number(compiler, fetch, done);
	if (fetch->op == FETCH_BYTES)
		code__set(code, R2, fetch->size);
	if (fetch->op == FETCH_BYTES || fetch->op == FETCH_COUNTED) {
		code__store(code, scratch, R0, 8);
		code__alu_reg(code, R0, BPF_ADD, R2);
		dereference(compiler, BPF_FUNC_copy_from_user, -1, 1, done);
		touch(compiler, scratch, 0, done);
	} else if (fetch->op == FETCH_STRING) {
		page_in_string(compiler, scratch, size, done);
	} else if (fetch->op == FETCH_PIECES) {
		compiler__page_in(compiler, fetch->right, scratch, size);
	}
	code__place(code, done);
}
