#include "util/bpf/load.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "util/base/array.h"

enum {
	LOG_SIZE = 16 << 20,
	LOG_TAIL = 400,
	WALK_STEP = 1024,
};

/* What bpftool lists them under. */
static const char own_name[] = "probe";

static int load(enum bpf_prog_type type, int attach_type, uint32_t flags,
		const struct bpf_insn *instructions, size_t count, char *log)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type,
		    .prog_flags = flags, .log_buf = log, .log_size = log ? LOG_SIZE : 0,
		    .log_level = !!log);

	/* The helpers that read memory are only for programs that name this licence. */
	return bpf_prog_load(type, own_name, "GPL", instructions, count, &options);
}

static const char *tail_of(char *log)
{
	size_t length = strlen(g_strchomp(log));
	const char *line = length > LOG_TAIL ? strchr(log + length - LOG_TAIL, '\n') : NULL;

	return line ? line + 1 : log;
}

static struct error *load_code(struct code *code, enum bpf_prog_type type, int attach_type,
			       uint32_t flags, int *ret)
{
	const struct bpf_insn *instructions;
	g_autofree char *log = NULL;
	struct error *err;
	size_t count;

	TRY(code__finish(code, &instructions, &count));
	*ret = load(type, attach_type, flags, instructions, count, NULL);
	if (*ret >= 0)
		return NULL;
	if (*ret == -E2BIG || *ret == -ERANGE)
		return error__new(ERROR_TOO_BIG, "The values need too complex a BPF program.");
	err = error__system(-*ret, "Cannot load a BPF program");
	/* No site is to blame, and a call's two ends must fall back on another way together. */
	if (*ret == -EINVAL)
		err->kind = ERROR_UNSUPPORTED;
	log = g_malloc0(LOG_SIZE);
	*ret = load(type, attach_type, flags, instructions, count, log);
	fd__close(ret);
	return *log ? error__hint(err, "%s", tail_of(log)) : err;
}

struct error *code__load_program(struct code *code, enum bpf_prog_type type, int attach_type,
				 int *ret)
{
	return load_code(code, type, attach_type,
			 type == BPF_PROG_TYPE_SYSCALL ? BPF_F_SLEEPABLE : 0, ret);
}

struct error *code__load_sleepable(struct code *code, int attach_type, int *ret)
{
	return load_code(code, BPF_PROG_TYPE_KPROBE, attach_type, BPF_F_SLEEPABLE, ret);
}

struct error *running_kernel__check_bpf(void)
{
	autofree(code) code = code__new();
	autoclose int program = -1;

	code__return(code, 0);
	return code__load_program(code, BPF_PROG_TYPE_KPROBE, 0, &program);
}

bool running_kernel__has_bpf(void)
{
	struct error *err = running_kernel__check_bpf();
	const bool has_bpf = !err;

	error__free(err);
	return has_bpf;
}

static bool takes(struct code *code, uint32_t flags)
{
	const struct bpf_insn *instructions;
	autoclose int program = -1;
	struct error *err;
	size_t count;

	code__return(code, 0);
	err = code__finish(code, &instructions, &count);
	if (!err)
		program = load(BPF_PROG_TYPE_KPROBE, 0, flags, instructions, count, NULL);
	error__free(err);
	return program >= 0;
}

bool running_kernel__has_sleepable_uprobes(void)
{
	autofree(code) code = code__new();

	return takes(code, BPF_F_SLEEPABLE);
}

bool running_kernel__has_atomic_exchange(void)
{
	autofree(code) code = code__new();
	const struct slot word = code__reserve(code, 8);

	code__zero(code, word, 8);
	code__set(code, R1, 0);
	code__atomic(code, word, BPF_XCHG, R1);
	return takes(code, 0);
}

bool running_kernel__has_func_ip(void)
{
	autofree(code) code = code__new();

	code__call(code, BPF_FUNC_get_func_ip);
	return takes(code, 0);
}

static struct error *create(enum bpf_map_type type, size_t key_size, size_t value_size,
			    size_t entries, uint32_t flags, int *ret)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = flags);

	*ret = bpf_map_create(type, own_name, key_size, value_size, entries, &options);
	return *ret < 0 ? error__system(errno, "Cannot make a BPF map") : NULL;
}

struct error *kernel_map__create(enum bpf_map_type type, size_t key_size, size_t value_size,
				 size_t entries, int *ret)
{
	return create(type, key_size, value_size, entries, 0, ret);
}

/*
 * While the kernel works on a map for us, it skips the programs on that CPU. If this thread were
 * preempted then, other tasks would lose the hits of whole time slices. Returns the former policy.
 */
static int resist_preemption(void)
{
	const int policy = sched_getscheduler(0);

	if (policy != SCHED_FIFO && policy != SCHED_RR)
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	return policy;
}

static void allow_preemption(int policy)
{
	if (policy != SCHED_FIFO && policy != SCHED_RR)
		sched_setscheduler(0, policy, &(struct sched_param){ 0 });
}

struct error *kernel_map__walk(int map, const struct map_visitor *visitor)
{
	g_autofree char *keys = g_malloc_n(WALK_STEP, visitor->key_size);
	g_autofree char *values = g_malloc_n(WALK_STEP, visitor->value_size);
	uint32_t position = 0;
	int result = 0;

	while (!result) {
		const int policy = resist_preemption();
		uint32_t count = WALK_STEP;

		result =
			bpf_map_lookup_batch(map, &position, &position, keys, values, &count, NULL);
		allow_preemption(policy);
		if (result && result != -ENOENT)
			return error__system(-result, "Cannot read a BPF map");
		for (size_t i = 0; i < count; i++)
			TRY(visitor->visit(visitor->context, keys + i * visitor->key_size,
					   values + i * visitor->value_size));
	}
	return NULL;
}

struct error *kernel_map__delete(int map, const void *keys, uint32_t count)
{
	const int policy = resist_preemption();
	const int result = bpf_map_delete_batch(map, keys, &count, NULL);

	allow_preemption(policy);
	return result ? error__system(-result, "Cannot empty a BPF map") : NULL;
}

struct error *shared_memory__init(struct shared_memory *memory, size_t size)
{
	autoclose int map = -1;
	void *data;

	TRY(create(BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), size, 1, BPF_F_MMAPABLE, &map));
	data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
	if (data == MAP_FAILED)
		return error__system(errno, "Cannot map a BPF array");
	*memory = (struct shared_memory){ g_steal_fd(&map), data, size };
	return NULL;
}

void shared_memory__exit(struct shared_memory *memory)
{
	if (!memory->data)
		return;
	munmap(g_steal_pointer(&memory->data), memory->size);
	close(memory->map);
}

void shared_memory__emit_increment(const struct shared_memory *memory, struct code *code,
				   size_t offset)
{
	code__map_value(code, R1, memory->map, offset);
	code__set(code, R2, 1);
	code__atomic(code, slot__at(R1, 0), BPF_ADD, R2);
}

/* Leaves the address of the kernel's symbol @name in R0, or returns -1. */
static void emit_symbol_address(struct code *code, const char *name)
{
	const size_t size = strlen(name) + 1;
	const struct slot text = code__reserve(code, size), address = code__reserve(code, 8);
	const struct label found = code__label(code);

	for (size_t i = 0; i < size; i++)
		code__store_number(code, slot__plus(text, i), name[i], 1);
	code__zero(code, address, 8);
	code__address(code, R1, text);
	code__set(code, R2, size);
	code__set(code, R3, 0);
	code__address(code, R4, address);
	code__call(code, BPF_FUNC_kallsyms_lookup_name);
	code__if(code, R0, BPF_JEQ, 0, found);
	code__return(code, -1);
	code__place(code, found);
	code__load(code, R0, address, 8);
}

/* Returns the program's result, or -1. */
static int32_t run_once(struct code *code)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	autoclose int program = -1;

	error__free(code__load_program(code, BPF_PROG_TYPE_SYSCALL, 0, &program));
	return program >= 0 && !bpf_prog_test_run_opts(program, &run) ? (int32_t)run.retval : -1;
}

bool running_kernel__has_symbol(const char *name)
{
	autofree(code) code = code__new();

	emit_symbol_address(code, name);
	code__return(code, 0);
	return !run_once(code);
}

int32_t running_kernel__read_int(const char *symbol, int offset)
{
	autofree(code) code = code__new();

	emit_symbol_address(code, symbol);
	code__follow(code, offset, sizeof(int32_t), code__reserve(code, 8));
	code__emit(code, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
	return run_once(code);
}

uint64_t programs__count_misses(const GArray *programs)
{
	uint64_t misses = 0;

	array_for_each (const int, program, programs) {
		struct bpf_prog_info info = { 0 };

		if (!bpf_obj_get_info_by_fd(*program, &info, &(uint32_t){ sizeof(info) }))
			misses += info.recursion_misses;
	}
	return misses;
}
