/*
 * A probe gets no thread pointer among its registers, so it reads the kernel's copy in the task.
 * From there it goes as the program's own code would, by what the loader has put in the GOT.
 */
#include "util/resolve/value/tls.h"

#include <string.h>

#include "util/target/kernel_btf.h"

static const struct fetch *word_at(struct arena *arena, const struct fetch *base, int64_t offset)
{
	return fetch__read(arena, FETCH_MEMORY, fetch__offset(arena, base, offset),
			   sizeof(uint64_t), false);
}

static const struct fetch *guard(struct arena *arena, const struct fetch *value,
				 const struct fetch *test)
{
	return fetch__new(arena, (struct fetch){ FETCH_GUARDED, .left = value, .right = test });
}

static const struct fetch *thread_pointer(struct resolver *resolver)
{
	const char *const names[][2] = { { "task_struct", "thread" },
					 { "thread_struct", resolver->arch->tls.thread_member } };
	int offsets[G_N_ELEMENTS(names)];

	if (!resolver->options->live)
		return fetch__unavailable(
			resolver->arena,
			"it is thread-local, which a kept event cannot read and --trace can");
	if (!resolver->arch->tls.thread_member)
		return fetch__unavailable(
			resolver->arena,
			"it is thread-local, and on this CPU a probe cannot get the thread pointer");
	if (!resolver->thread_pointer)
		resolver->thread_pointer =
			kernel_btf__find_offsets(names, G_N_ELEMENTS(names), offsets)
				? fetch__new(resolver->arena,
					     (struct fetch){ FETCH_TASK_WORD,
							     .number = offsets[0] + offsets[1] })
				: fetch__unavailable(
					  resolver->arena,
					  "it is thread-local, and the kernel has no BTF to find the thread by");
	return resolver->thread_pointer;
}

static struct target *find_needed(struct resolver *resolver, const char *soname)
{
	g_autoptr(GPtrArray) libraries = g_ptr_array_new();

	target__list_needed(resolver->target, libraries);
	ptr_array_for_each (struct target, library, libraries)
		if (!g_strcmp0(target__soname(library), soname))
			return library;
	return NULL;
}

/*
 * glibc's thread has a vector of blocks, by module, after the vector's length. A block is NULL or
 * -1 until the thread first uses it.
 */
static const struct fetch *find_block(struct arena *arena, const struct fetch *thread,
				      const struct fetch *module)
{
	enum {
		VECTOR_OFFSET = 8,
		ENTRY_SIZE = 16
	};
	const struct fetch *vector = word_at(arena, thread, VECTOR_OFFSET);
	const struct fetch *length = word_at(arena, vector, -ENTRY_SIZE);
	const struct fetch *block =
		word_at(arena,
			fetch__binary(arena, FETCH_ADD, vector,
				      fetch__binary(arena, FETCH_MULTIPLY, module,
						    fetch__constant(arena, ENTRY_SIZE))),
			0);

	return guard(
		arena, block,
		fetch__binary(
			arena, FETCH_AND,
			fetch__binary(arena, FETCH_LESS, fetch__constant(arena, 0), block),
			fetch__binary(arena, FETCH_LESS, module, fetch__offset(arena, length, 1))));
}

static const struct fetch *follow(const struct eval_context *eval, struct tls_access access)
{
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	const struct fetch *base = thread_pointer(resolver);
	const struct fetch *slot = eval_context__static(eval, access.slot);

	if (base->op == FETCH_UNAVAILABLE)
		return base;
	if (access.model == TLS_INITIAL_EXEC)
		base = fetch__binary(arena, FETCH_ADD, base, word_at(arena, slot, 0));
	else if (access.model == TLS_DYNAMIC && find_needed(resolver, resolver->arch->tls.loader))
		base = find_block(arena, base, word_at(arena, slot, 0));
	else if (access.model != TLS_LOCAL_EXEC)
		return fetch__unavailable(arena,
					  "it is thread-local, in a way that probe cannot follow");
	if (access.has_offset_slot)
		base = fetch__binary(arena, FETCH_ADD, base,
				     word_at(arena, slot, sizeof(uint64_t)));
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

static bool find_symbol(struct target *target, const char *name, uint64_t *ret)
{
	g_autoptr(GArray) symbols = array__new(struct symbol);

	target__list_exported(target, name, 0, symbols);
	if (symbols->len)
		*ret = g_array_index(symbols, struct symbol, 0).address;
	return symbols->len;
}

/* Where @libc is loaded, by a function of it that the loader binds at once. NULL if none is. */
static const struct fetch *find_load_address(const struct eval_context *eval, struct target *libc)
{
	static const char *const bound[] = { "__libc_start_main", "__cxa_finalize" };
	struct arena *arena = eval->resolver->arena;
	uint64_t slot, address;

	for (size_t i = 0; i < G_N_ELEMENTS(bound); i++)
		if (target__address_slot(eval->resolver->target, bound[i], &slot) &&
		    find_symbol(libc, bound[i], &address))
			return fetch__offset(arena,
					     word_at(arena, eval_context__static(eval, slot), 0),
					     -(int64_t)address);
	return NULL;
}

/*
 * Only libc's own GOT says where errno is. The process may have another libc than the one found
 * here, so a pointer in its data must be as expected, or else the read is a fault.
 */
const struct fetch *tls__errno(const struct eval_context *eval)
{
	enum {
		FINISH_OFFSET = 16 /* of _IO_file_finish in _IO_file_jumps */
	};
	struct resolver *resolver = eval->resolver;
	struct arena *arena = resolver->arena;
	struct target *libc = resolver->in_kernel ? NULL : find_needed(resolver, "libc.so.6");
	const struct fetch *base = libc ? find_load_address(eval, libc) : NULL, *is_same;
	struct tls_access access;
	uint64_t table, finish;

	if (!base || !target__tls_symbol(libc, "errno", &access) ||
	    !find_symbol(libc, "_IO_file_finish", &finish) ||
	    target__find_symbols(libc, "_IO_file_jumps", &table, 1) != 1)
		return NULL;
	if (access.model != TLS_INITIAL_EXEC)
		return follow(eval, (struct tls_access){ TLS_UNKNOWN });
	is_same = fetch__binary(arena, FETCH_EQUAL,
				word_at(arena, base, (int64_t)table + FINISH_OFFSET),
				fetch__offset(arena, base, (int64_t)finish));
	return fetch__offset(
		arena,
		fetch__binary(arena, FETCH_ADD, thread_pointer(resolver),
			      guard(arena, word_at(arena, base, (int64_t)access.slot), is_same)),
		access.offset);
}
