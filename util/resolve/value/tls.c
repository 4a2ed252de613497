/*
 * A probe gets no thread pointer among its registers, so it asks the kernel's record of the task.
 * From there it goes as the program's own code would, by what the loader has put in the GOT.
 */
#include "util/resolve/value/tls.h"

#include <string.h>

#include "util/target/kernel_btf.h"

#define APPLY(op, left, right) fetch__binary(arena, FETCH_##op, left, right)
#define NUMBER(number) fetch__constant(arena, number)

enum {
	WORD = 8,
	ENTRY_SIZE = 16, /* in glibc's vector of blocks, and in its list of modules */
};

/* The C library of the processes that run the target, if that is glibc. */
struct glibc {
	struct target *file;
	const struct fetch *base; /* where it is loaded */
	const struct fetch *is_same; /* a process may have another than the one found here */
};

static const struct fetch *word_at(struct arena *arena, const struct fetch *base, int64_t offset)
{
	return fetch__read(arena, FETCH_MEMORY, fetch__offset(arena, base, offset), WORD, false);
}

static const struct fetch *cannot_follow(struct arena *arena)
{
	return fetch__unavailable(arena, "it is thread-local, in a way that probe cannot follow");
}

/* A run path may lead to another than the system's. */
static struct target *open_libc(struct target *target)
{
	g_autoptr(GPtrArray) libraries = g_ptr_array_new();

	target__list_needed(target, libraries);
	ptr_array_for_each (struct target, library, libraries)
		if (!g_strcmp0(target__soname(library), "libc.so.6"))
			return library;
	return target__open_beside(target, "libc.so.6");
}

static bool uses_musl(struct target *target)
{
	return target__needs(target, "libc.musl-*") || target__needs(target, "libc.so");
}

static bool find_symbol(struct target *target, const char *name, uint64_t *ret)
{
	return target__find_symbols(target, name, ret, 1) == 1;
}

/* Where @libc is loaded, by a function of it that the loader binds at once. NULL if none is. */
static const struct fetch *find_load_address(const struct eval_context *eval, struct target *libc)
{
	static const char *const bound[] = { "__libc_start_main", "__cxa_finalize" };
	struct arena *arena = eval->resolver->arena;
	g_autoptr(GArray) symbols = array__new(struct symbol);
	uint64_t slot;

	for (size_t i = 0; i < G_N_ELEMENTS(bound); i++) {
		if (target__address_slot(eval->resolver->target, bound[i], &slot))
			target__list_exported(libc, bound[i], 0, symbols);
		if (symbols->len)
			return fetch__offset(
				arena, word_at(arena, eval_context__static(eval, slot), 0),
				-(int64_t)g_array_index(symbols, struct symbol, 0).address);
	}
	return NULL;
}

/* Its @file is NULL if there is none. */
static struct glibc find_glibc(const struct eval_context *eval)
{
	enum {
		FINISH_OFFSET = 16 /* of _IO_file_finish in _IO_file_jumps */
	};
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	struct target *libc = NULL;
	const struct fetch *base;
	uint64_t table, finish;

	if (find_symbol(resolver->target, "_IO_file_finish", &finish))
		return (struct glibc){ resolver->target, eval_context__static(eval, 0), NUMBER(1) };
	if (!uses_musl(resolver->target))
		libc = open_libc(resolver->target);
	base = libc ? find_load_address(eval, libc) : NULL;
	if (!base || !find_symbol(libc, "_IO_file_finish", &finish) ||
	    !find_symbol(libc, "_IO_file_jumps", &table))
		return (struct glibc){ NULL };
	return (struct glibc){ libc, base,
			       APPLY(EQUAL, word_at(arena, base, (int64_t)table + FINISH_OFFSET),
				     fetch__offset(arena, base, (int64_t)finish)) };
}

/*
 * Since 2.34, glibc describes its structures for debuggers. A size is one number, and a member
 * three, of which the last is its offset. Returns -1 if it does not.
 */
static int64_t glibc__number(const struct glibc *libc, const char *name)
{
	g_autofree char *symbol = g_strconcat("_thread_db_", name, NULL);
	uint32_t numbers[3];
	const size_t count = g_str_has_prefix(name, "sizeof_") ? 1 : G_N_ELEMENTS(numbers);
	const uint8_t *bytes = NULL;
	uint64_t address;
	size_t size = 0;

	if (libc->file && find_symbol(libc->file, symbol, &address))
		bytes = target__bytes(libc->file, address, &size);
	if (!bytes || size < count * sizeof(*numbers))
		return -1;
	memcpy(numbers, bytes, count * sizeof(*numbers));
	return numbers[count - 1];
}

static const struct fetch *task_word(struct arena *arena, int offset)
{
	return fetch__new(arena, (struct fetch){ FETCH_TASK_WORD, .number = offset });
}

/*
 * arm64 saves the pointer only at a context switch, so the kernel's copy may date from before an
 * exec. But glibc has told it of two members of the struct that ends at the pointer.
 */
static const struct fetch *end_of_pthread(const struct eval_context *eval, int tid_member,
					  int list_member)
{
	struct arena *arena = eval->resolver->arena;
	const struct glibc libc = find_glibc(eval);
	const int64_t size = glibc__number(&libc, "sizeof_pthread");
	const int64_t offset = glibc__number(&libc, "pthread_tid");
	const struct fetch *tid = task_word(arena, tid_member);
	const struct fetch *distance = APPLY(SUBTRACT, task_word(arena, list_member), tid);

	if (size < 0 || offset < 0)
		return fetch__unavailable(
			arena,
			"it is thread-local, which on this CPU takes glibc 2.34 or later, and in a static program its pthread_create");
	return fetch__guard(arena, fetch__offset(arena, tid, size - offset),
			    APPLY(AND, libc.is_same,
				  APPLY(AND, APPLY(LESS, NUMBER(0), distance),
					APPLY(LESS, distance, NUMBER(size - offset)))));
}

static const struct fetch *thread_pointer(const struct eval_context *eval)
{
	struct resolver *resolver = eval->resolver;
	const char *member = resolver->arch->tls.thread_member;
	const char *const names[][2] = { { "task_struct", member ? "thread" : "clear_child_tid" },
					 { member ? "thread_struct" : "task_struct",
					   member ?: "robust_list" } };
	int *offsets = resolver->thread_offsets;

	if (!resolver->options->live)
		return fetch__unavailable(
			resolver->arena,
			"it is thread-local, which a kept event cannot read and --trace can");
	if (!resolver->arch->tls.loader)
		return cannot_follow(resolver->arena);
	if (!offsets[0] && !kernel_btf__find_offsets(names, G_N_ELEMENTS(names), offsets))
		offsets[0] = -1;
	if (offsets[0] < 0)
		return fetch__unavailable(
			resolver->arena,
			"it is thread-local, and the kernel has no BTF to find the thread by");
	return member ? task_word(resolver->arena, offsets[0] + offsets[1])
		      : end_of_pthread(eval, offsets[0], offsets[1]);
}

static const struct fetch *entry_of(struct arena *arena, const struct fetch *table,
				    const struct fetch *index)
{
	return word_at(arena, APPLY(ADD, table, APPLY(MULTIPLY, index, NUMBER(ENTRY_SIZE))), 0);
}

/*
 * glibc's thread has a vector of blocks by module, which starts with its generation. One that is
 * older than the module may still hold the block of a closed module with the same number. A block
 * is NULL or -1 until the thread first uses it.
 */
static const struct fetch *is_usable(struct arena *arena, const struct fetch *vector,
				     const struct fetch *block, const struct fetch *generation)
{
	return APPLY(AND, APPLY(LESS, NUMBER(0), block),
		     APPLY(LESS, generation, fetch__offset(arena, word_at(arena, vector, 0), 1)));
}

/* The generation in which @module was loaded, from the first part of the loader's list. */
static const struct fetch *find_generation(const struct eval_context *eval,
					   const struct fetch *vector, const struct fetch *module)
{
	struct arena *arena = eval->resolver->arena;
	const struct glibc libc = find_glibc(eval);
	const int64_t member = glibc__number(&libc, "rtld_global__dl_tls_dtv_slotinfo_list");
	const int64_t entries = glibc__number(&libc, "dtv_slotinfo_list_slotinfo");
	const struct fetch *list;
	uint64_t loader;

	/* A vector of the first generation has seen no module that can be closed. */
	if (member < 0 || entries < 0 || !find_symbol(libc.file, "__nptl_rtld_global", &loader))
		return fetch__guard(
			arena, NUMBER(0),
			APPLY(AND, APPLY(LESS, word_at(arena, vector, 0), NUMBER(2)),
			      APPLY(LESS, module, word_at(arena, vector, -ENTRY_SIZE))));
	list = word_at(arena, word_at(arena, libc.base, (int64_t)loader), member);
	return fetch__guard(arena, entry_of(arena, fetch__offset(arena, list, entries), module),
			    APPLY(AND, libc.is_same, APPLY(LESS, module, word_at(arena, list, 0))));
}

static const struct fetch *find_block(const struct eval_context *eval, const struct fetch *vector,
				      const struct fetch *module)
{
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	const struct fetch *block = entry_of(arena, vector, module);

	/* musl gives every thread its block as it loads a module, and never closes one. */
	if (uses_musl(resolver->target))
		return word_at(arena, APPLY(ADD, vector, APPLY(MULTIPLY, module, NUMBER(WORD))), 0);
	if (!target__needs(resolver->target, resolver->arch->tls.loader))
		return cannot_follow(arena);
	return fetch__guard(arena, block,
			    is_usable(arena, vector, block, find_generation(eval, vector, module)));
}

/*
 * A descriptor's second word is an offset from the thread pointer, or else points to a module, an
 * offset and a generation. No pointer is as low as the offsets are.
 */
static const struct fetch *follow_descriptor(const struct eval_context *eval,
					     const struct fetch *thread, const struct fetch *vector,
					     const struct fetch *slot)
{
	enum {
		LOWEST_POINTER = 0x200000
	};
	struct arena *arena = eval->resolver->arena;
	const struct fetch *word = word_at(arena, slot, WORD);
	const struct fetch *is_offset = APPLY(LESS, word, NUMBER(LOWEST_POINTER));
	const struct fetch *is_pointer = APPLY(LESS, NUMBER(LOWEST_POINTER - 1), word);
	const struct fetch *direct = fetch__guard(arena, APPLY(ADD, thread, word), word);
	/* Both ways are read, so the one that is not taken reads the slot and module 0. */
	const struct fetch *record = fetch__choose(arena, is_pointer, word, slot);
	const struct fetch *block =
		entry_of(arena, vector, APPLY(MULTIPLY, is_pointer, word_at(arena, record, 0)));

	if (uses_musl(eval->resolver->target))
		return fetch__guard(arena, direct, is_offset);
	return fetch__guard(
		arena,
		APPLY(ADD, APPLY(MULTIPLY, is_offset, direct),
		      APPLY(MULTIPLY, is_pointer, APPLY(ADD, block, word_at(arena, record, WORD)))),
		APPLY(OR, is_offset,
		      is_usable(arena, vector, block, word_at(arena, record, 2 * WORD))));
}

static const struct fetch *follow(const struct eval_context *eval, struct tls_access access)
{
	struct arena *arena = eval->resolver->arena;
	const struct fetch *base = thread_pointer(eval);
	const struct fetch *vector = word_at(arena, base, eval->resolver->arch->tls.vector_offset);
	const struct fetch *slot = eval_context__static(eval, access.slot);

	if (base->op == FETCH_UNAVAILABLE)
		return base;
	if (access.model == TLS_INITIAL_EXEC)
		base = APPLY(ADD, base, word_at(arena, slot, 0));
	else if (access.model == TLS_DYNAMIC)
		base = find_block(eval, vector, word_at(arena, slot, 0));
	else if (access.model == TLS_DESCRIPTOR)
		base = follow_descriptor(eval, base, vector, slot);
	else if (access.model != TLS_LOCAL_EXEC)
		return cannot_follow(arena);
	if (access.has_offset_slot)
		base = APPLY(ADD, base, word_at(arena, slot, WORD));
	return fetch__offset(arena, base, access.offset);
}

const struct fetch *tls__address(const struct eval_context *eval, uint64_t offset)
{
	return follow(eval, target__tls_access(eval->resolver->target, offset));
}

const struct fetch *tls__symbol(const struct eval_context *eval, const char *name, uint64_t *size)
{
	struct tls_access access;

	if (eval->resolver->in_kernel || !target__tls_symbol(eval->resolver->target, name, &access))
		return NULL;
	if (size)
		*size = access.size;
	return follow(eval, access);
}

/* The run-time address of musl's __errno_location(), or NULL. */
static const struct fetch *find_errno_location(const struct eval_context *eval)
{
	static const char name[] = "__errno_location";
	const struct resolver *resolver = eval->resolver;
	const struct fetch *base;
	struct target *libc;
	uint64_t address;

	if (find_symbol(resolver->target, name, &address))
		return eval_context__static(eval, address);
	if (!uses_musl(resolver->target))
		return NULL;
	if (target__address_slot(resolver->target, name, &address))
		return word_at(resolver->arena, eval_context__static(eval, address), 0);
	/* Its loader is the whole library. */
	libc = target__open_beside(
		resolver->target,
		arena__printf(resolver->arena, "/lib/ld-musl-%s.so.1",
			      resolver->arch->uname_machine ?: resolver->arch->name));
	base = libc ? find_load_address(eval, libc) : NULL;
	return base && find_symbol(libc, name, &address)
		       ? fetch__offset(resolver->arena, base, (int64_t)address)
		       : NULL;
}

/* Its offset changes between releases, so it is read from the code that the process runs. */
static const struct fetch *find_musl_errno(const struct eval_context *eval)
{
	enum {
		RETURN = 0xc3
	};
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	const uint8_t *expected = resolver->arch->tls.errno_code;
	const struct fetch *code = find_errno_location(eval), *rest, *offset;
	uint64_t first;
	uint32_t second;

	if (!code)
		return NULL;
	if (!*expected)
		return cannot_follow(arena);
	memcpy(&first, expected, sizeof(first));
	memcpy(&second, expected + sizeof(first), sizeof(second));
	rest = word_at(arena, code, WORD);
	offset = fetch__bits(arena, rest, 32, 8, true);
	return fetch__guard(arena, APPLY(ADD, thread_pointer(eval), offset),
			    APPLY(AND,
				  APPLY(EQUAL, word_at(arena, code, 0), NUMBER((int64_t)first)),
				  APPLY(EQUAL, APPLY(AND, rest, NUMBER(0xff00ffffffff)),
					NUMBER((int64_t)RETURN << 40 | second))));
}

/* Only glibc's own GOT says where its errno is. */
const struct fetch *tls__errno(const struct eval_context *eval)
{
	struct arena *arena = eval->resolver->arena;
	struct tls_access access;
	struct glibc libc;

	if (eval->resolver->in_kernel)
		return NULL;
	libc = find_glibc(eval);
	if (!libc.file)
		return find_musl_errno(eval);
	if (!target__tls_symbol(libc.file, "errno", &access) || access.model != TLS_INITIAL_EXEC)
		return cannot_follow(arena);
	return fetch__offset(
		arena,
		APPLY(ADD, thread_pointer(eval),
		      fetch__guard(arena, word_at(arena, libc.base, (int64_t)access.slot),
				   libc.is_same)),
		access.offset);
}
