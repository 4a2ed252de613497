/* One table per CPU. A target's ELF header picks it, so any host resolves for any CPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Registers go by their DWARF numbers everywhere. All are below this. */
enum {
	ARCH_REGISTER_LIMIT = 64
};

struct arch_register {
	const char *name; /* as tracefs spells it, without the %; NULL if it cannot be fetched */
	uint16_t pt_regs_offset;
	uint8_t perf_index; /* its bit in perf_event_attr.sample_regs_user */
};

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_JUMP,
	FLOW_BRANCH, /* a conditional jump */
	FLOW_TRAP,
};

/* An address that an instruction spells out: @offset, plus a page or the GOT in register @base. */
struct formed_address {
	enum {
		FORMS_NOTHING,
		FORMS_PAGE,
		FORMS_ADDRESS,
		FORMS_LOAD,
		FORMS_NUMBER
	} kind;
	bool has_base;
	uint8_t base;
	uint64_t offset;
};

/* A load from an array at @offset, or at a register, as a switch reads its jump table. */
struct indexed_load {
	uint8_t size; /* of an element; 0 for any other instruction */
	int8_t base; /* a register, or -1 */
	int32_t offset;
};

/*
 * A whole register that is set to @base + @offset, or loaded from there, or stored there. A call or
 * a jump through a pointer sets the program counter.
 */
struct move {
	enum {
		MOVES_NOTHING,
		MOVES_SUM,
		MOVES_LOAD,
		MOVES_STORE
	} kind;
	uint8_t reg, base;
	bool pops; /* after the load, the stack pointer is just past what was loaded */
	int32_t offset;
};

/* What an instruction can do besides setting registers. Later ones include the earlier. */
enum hazard {
	HAZARD_NONE,
	HAZARD_FAULTS,
	HAZARD_ANY, /* it may take long, or change what no field here describes */
};

/* A branch is taken if (flags ^ (flags >> @shift & @folded)) & @mask is not 0, or else if it is. */
struct flag_test {
	uint16_t mask, folded;
	uint8_t shift;
	bool is_negated;
};

struct instruction {
	uint64_t address;
	uint64_t destination; /* of a direct call, jump or branch; 0 for an indirect one */
	struct formed_address formed;
	struct move move;
	uint64_t written; /* a bit for each register that it changes */
	uint64_t read; /* and for each that it names as a source; a few rare ones are missed */
	struct indexed_load indexed;
	enum flow flow;
	uint16_t case_count; /* one more than the constant that it compares a register with, or 0 */
	bool copies_register, branches_if_above; /* on x86. A copy may widen */
	uint8_t length;
	bool extends_sign; /* on arm64, it adds a narrow signed register, or loads a signed word */
	/* One more than the offset from the stack pointer that it only stores at, or loads from. */
	uint16_t stored_slot, loaded_slot;
	uint16_t popped; /* bytes of arguments that a return takes off the stack */
	uint8_t flag_test; /* of a branch, its index in arch.flag_tests, from 1; or 0 */
	uint8_t left_shift; /* on x86, by how many bits it shifts a register in place; or 0 */
	uint8_t width; /* bits of the number that it makes; 0 for a constant that is not negative */
	uint8_t hazard; /* an enum hazard */
	bool writes_memory;
	bool writes_stack; /* and only at an offset from the stack pointer */
	bool is_emulated; /* under a uprobe. Stepping any other takes a second trap */
	bool is_vector; /* it works on 16 bytes or more at once */
	bool is_repeated; /* by a rep prefix */
	bool is_padding; /* a no-op or an endbr or BTI */
	bool takes_uprobe; /* the kernel would accept a uprobe here, and it would fire */
	bool spoils_red_zone; /* some kernels make a call of a uprobe here */
};

/* What an instruction does to the stack pointer. */
enum stack_write {
	STACK_KEPT, /* at most a constant step, or a value from the frame pointer */
	STACK_GROWN, /* by an amount that is known only at run time */
	STACK_LOADED, /* from another register or from memory */
};

/* An assembler operand of an SDT note: a number, or @base + @index * @scale + @symbol + @offset. */
struct operand {
	bool in_memory; /* the sum is the value's address */
	bool in_vector; /* it is a floating-point register, and the rest says nothing */
	int base, index; /* registers, or -1 */
	unsigned int index_bits; /* how many of the index count, */
	bool index_is_signed; /* and how they are extended */
	unsigned int scale;
	unsigned int shift; /* bits to drop, for a register such as %ah */
	int64_t offset;
	const char *symbol; /* within the parsed text, or NULL */
	size_t symbol_length;
};

/* Bytes that look like an instruction that names the address @to. They may be parts of others. */
struct reference {
	uint64_t from; /* some byte of the instruction */
	uint64_t to;
	enum flow flow; /* FLOW_CALL, FLOW_JUMP for a branch too, or else FLOW_NEXT */
};

/* Takes the references to @first, @last and between. @visit returns true to end the scan. */
struct reference_visitor {
	uint64_t first, last;
	bool (*visit)(const struct reference *reference, void *context);
	void *context;
	uint64_t got; /* where code counts from the GOT, its address */
};

static inline bool reference_visitor__offer(const struct reference_visitor *visitor,
					    struct reference reference)
{
	return reference.to - visitor->first <= visitor->last - visitor->first &&
	       visitor->visit(&reference, visitor->context);
}

struct register_list {
	uint8_t count;
	uint8_t numbers[16];
};

/* What a calling convention asks about a struct. The masks have a bit for each of its bytes. */
struct aggregate {
	uint64_t size;
	uint64_t integer_bytes, float_bytes;
	uint64_t float_sizes; /* those of its floating-point members, ORed together */
	bool is_unaligned; /* some member is */
};

enum result_class {
	RESULT_UNKNOWN,
	RESULT_IN_REGISTERS, /* the result register, and then the second */
	RESULT_IN_VECTORS, /* at least in part */
	RESULT_AT_REGISTER, /* in memory, and the result register has its address */
	RESULT_IN_MEMORY, /* at an address that the function need not keep */
};

/* A relocation that a module's tables or debug data use. */
struct data_relocation {
	uint8_t size; /* of the field; 0 for a type that data does not use */
	bool is_relative;
};

/* The linker symbols around some of the kernel's text. */
struct text_bounds {
	const char *start, *end;
};

enum ftrace_evidence {
	FTRACE_UNCLEAR, /* a tracer or a probe may have changed the code */
	FTRACE_SITE,
	FTRACE_NO_SITE,
};

enum {
	ARCH_BLACKLISTED_TEXTS = 3,
	ARCH_OPENING_SIZE = 20, /* an entry mark, and the longest instruction */
	ARCH_KPROBE_LOOK_BACK = 128,
};

/* How Linux's kprobes and ftrace differ on this CPU. */
struct kernel_traits {
	struct text_bounds blacklisted_texts[ARCH_BLACKLISTED_TEXTS]; /* besides the common ones */
	const char *ftrace_section; /* that a module may have in place of __mcount_loc, or NULL */
	const char *syscall_prefix; /* of the function that a system call enters */
	/* The member of thread_info, and its bit, that mark a 32-bit system call. */
	const char *compat_member;
	uint32_t compat_flag;
	uint8_t ftrace_site_lead; /* how far before its function a listed ftrace site may point */
	bool refuses_extable; /* an instruction that may fault takes no kprobe */
	/* The registers that a BPF link has from Linux 6.14, at an entry and at a return. */
	uint64_t link_entry_registers, link_return_registers;
	bool has_optprobes;
	bool has_kprobes_on_ftrace; /* so a kprobe at a function's entry is a call from ftrace */
	/* Either may be NULL. The first is for the instruction at @code + @at, in its function. */
	bool (*refuses_kprobe)(const uint8_t *code, size_t at, size_t size);
	/* From a running function's first bytes. With a *@callee, a tracer may be what it calls. */
	enum ftrace_evidence (*ftrace_evidence)(const uint8_t code[ARCH_OPENING_SIZE],
						uint64_t address, uint64_t *callee);
	/* The register through which the retpoline called @name jumps, or -1. It may be NULL. */
	int (*thunk_register)(const char *name);
};

struct tls_traits {
	/* Of the kernel's thread_struct, if that always has the thread pointer. */
	const char *thread_member;
	const char *loader; /* glibc's, which has __tls_get_addr() */
	uint16_t offset_relocation, module_relocation, descriptor_relocation;
	uint8_t vector_offset; /* from the thread pointer to the pointer to its vector of blocks */
	uint8_t header_size; /* between the pointer and the first block; 0 if the blocks end at it
			      */
	/* musl's __errno_location() is these bytes, one with errno's offset, and a return. */
	uint8_t errno_code[12];
};

struct arch {
	const char *name;
	const char
		*uname_machine; /* NULL if only its programs are supported, and not its kernels */
	const struct arch *compat; /* whose 32-bit programs its kernels also run, or NULL */
	const char *triplet; /* that names the folders of libraries */
	uint8_t word_size; /* of a pointer, a register and a slot on the stack */
	uint16_t ld_cache_flags; /* of its libraries in /etc/ld.so.cache */
	uint16_t elf_machine;
	uint16_t irelative; /* the relocation that calls an IFUNC's resolver */
	const struct data_relocation *data_relocations; /* by type */
	size_t data_relocation_count;
	struct arch_register registers[ARCH_REGISTER_LIMIT];
	uint8_t stack_pointer, frame_pointer, program_counter, result, second_result;
	uint8_t pushed_by_call; /* bytes between the stack pointer at an entry and the caller's */
	uint8_t flags; /* the register, where there are @flag_tests */
	const struct flag_test
		*flag_tests; /* NULL if returns are emulated, or cannot be moved from */
	uint8_t link_register; /* holds the return address, if a call pushes nothing */
	uint8_t kprobe_skew; /* how far past a kprobe its handler finds the program counter */
	uint8_t entry_mark_size; /* of an entry's endbr, past which a kprobe is moved */
	struct register_list arguments;
	uint8_t vector_arguments; /* how many go in floating-point registers */
	uint8_t largest_in_registers; /* the size of a struct that is passed or returned so */
	struct register_list go_arguments;
	uint8_t go_float_registers;
	uint8_t goroutine; /* the register in which Go keeps its g, if it has @go_arguments */
	bool local_calls_vary; /* compilers pass a local function's arguments as they like */
	bool counts_from_got; /* position-independent code has the GOT's address in a register */
	struct register_list pushed_by_vdso; /* around a system call, from the stack pointer up */
	bool large_structs_on_stack; /* and a large result takes the first argument register */
	uint64_t callee_saved; /* a bit for each register that a call keeps */
	uint64_t signature_bits; /* of a return address, which may hold a signature */
	struct kernel_traits kernel;
	struct tls_traits tls;

	enum result_class (*classify_result)(const struct aggregate *aggregate);
	/* Each returns false for input that it does not know. */
	bool (*decode)(const uint8_t *code, size_t size, uint64_t address, struct instruction *ret);
	bool (*parse_operand)(const char *text, struct operand *ret);
	/* Far quicker than decoding. Returns whether the visitor ended the scan. */
	bool (*scan_references)(const uint8_t *code, size_t size, uint64_t address,
				const struct reference_visitor *visitor);
	/* For an instruction that would start at @code. Quick enough to try at every byte. */
	enum stack_write (*stack_write)(const uint8_t *code, size_t size);
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

#define ARCH_NAMES "x86-64, arm64 and 32-bit x86 programs"

/* Each returns NULL for a CPU without a table. */
const struct arch *arch__for_elf(unsigned int elf_machine);
const struct arch *arch__of_running_kernel(void);

/* A system call is a FLOW_CALL too, but leaves no return address. */
static inline bool arch__is_function_call(const struct arch *arch, const struct instruction *call)
{
	return call->flow == FLOW_CALL &&
	       call->written >> (arch->pushed_by_call ? arch->stack_pointer : arch->link_register) &
		       1;
}

/* The general registers, as perf_event_attr.sample_regs_user has them. 0 without an @arch. */
uint64_t arch__perf_register_mask(const struct arch *arch);

/* Returns the register that tracefs calls @name, or -1. */
int arch__find_register(const struct arch *arch, const char *name, size_t length);
