/* Reads bits out of a location, across its pieces, with the fewest and smallest loads. */
#include "util/resolve/value/location.h"

#include <string.h>

#include "util/target/kernel.h"
#include "util/target/kernel_btf.h"

const struct location *location__new(struct arena *arena, struct location location)
{
	if (location.fetch && location.fetch->op == FETCH_UNAVAILABLE)
		location.kind = LOCATION_VALUE;
	return arena__copy(arena, &location, sizeof(location));
}

const struct location *location__value(struct arena *arena, const struct fetch *value)
{
	return location__new(arena, (struct location){ LOCATION_VALUE, value });
}

const struct location *location__memory(struct arena *arena, const struct fetch *address, bool user)
{
	return location__new(arena, (struct location){ LOCATION_MEMORY, address, user });
}

const struct location *location__nowhere(struct arena *arena, const char *why)
{
	return location__value(arena, fetch__unavailable(arena, why));
}

const struct location *location__join(struct arena *arena, const struct location *part,
				      uint64_t bits, const struct location *rest)
{
	if (!rest)
		rest = location__nowhere(arena, "this part of it is optimised out");
	return location__new(arena, (struct location){ LOCATION_PIECES, .bits = bits, .part = part,
						       .rest = rest });
}

const struct location *location__guard(struct arena *arena, const struct location *location,
				       const struct fetch *condition)
{
	struct location guarded = *location;

	if (location->fetch)
		guarded.fetch = fetch__guard(arena, location->fetch, condition);
	if (location->part)
		guarded.part = location__guard(arena, location->part, condition);
	if (location->rest)
		guarded.rest = location__guard(arena, location->rest, condition);
	return location__new(arena, guarded);
}

bool location__is_nowhere(const struct location *location)
{
	for (; location->kind == LOCATION_PIECES; location = location->rest)
		if (!location__is_nowhere(location->part))
			return false;
	return location->fetch && location->fetch->op == FETCH_UNAVAILABLE;
}

const struct location *location__narrow(const struct location *location, uint64_t *offset,
					uint64_t width)
{
	while (location->kind == LOCATION_PIECES) {
		if (*offset >= location->bits) {
			*offset -= location->bits;
			location = location->rest;
		} else if (width <= location->bits - *offset) {
			location = location->part;
		} else {
			break;
		}
	}
	return location;
}

static bool is_whole_number(unsigned int width)
{
	return width == 8 || width == 16 || width == 32 || width == 64;
}

/* Takes the smallest aligned word around the bits, so as not to read past the object. */
static const struct fetch *read_memory(struct arena *arena, const struct location *location,
				       uint64_t offset, unsigned int width, bool is_signed,
				       bool extend)
{
	const bool is_plain = offset % 8 == 0 && is_whole_number(width);
	unsigned int word = is_plain ? width : 8, shift = 0;
	const struct fetch *read;

	while (!is_plain && word < 64 && offset % word + width > word)
		word *= 2;
	if (!is_plain)
		shift = (unsigned int)(offset % word + width > word ? offset % 8 : offset % word);
	read = fetch__read(arena, FETCH_MEMORY,
			   fetch__offset(arena, location->fetch, (int64_t)(offset - shift) / 8),
			   word / 8, location->user);
	if (is_plain && !(extend && is_signed))
		return read;
	return fetch__bits(arena, read, shift, width, is_signed);
}

static const struct fetch *read_value(struct arena *arena, const struct fetch *value,
				      uint64_t offset, unsigned int width, bool is_signed,
				      bool extend)
{
	const struct fetch *bits;

	if (value->op == FETCH_UNAVAILABLE ||
	    (value->op == FETCH_CONSTANT && !offset && !extend && is_whole_number(width)))
		return value;
	bits = fetch__bits(arena, value, (unsigned int)MIN(offset, 64), width, is_signed);
	if (bits->op == FETCH_BITS && !bits->number && !extend && is_whole_number(width) &&
	    (bits->left->op != FETCH_MEMORY || bits->left->size * 8 >= width))
		return bits->left;
	return bits;
}

static const struct fetch *read_across(struct arena *arena, const struct location *location,
				       uint64_t offset, unsigned int width, bool is_signed)
{
	const unsigned int low_width = (unsigned int)(location->bits - offset);
	const struct fetch *low =
		location__read(arena, location->part, offset, low_width, false, true);
	const struct fetch *high =
		location__read(arena, location->rest, 0, width - low_width, is_signed, true);

	return fetch__binary(
		arena, FETCH_OR, low,
		fetch__binary(arena, FETCH_SHIFT_LEFT, high, fetch__constant(arena, low_width)));
}

const struct fetch *location__read(struct arena *arena, const struct location *location,
				   uint64_t offset, unsigned int width, bool is_signed, bool extend)
{
	location = location__narrow(location, &offset, width);
	switch (location->kind) {
	case LOCATION_MEMORY:
		return read_memory(arena, location, offset, width, is_signed, extend);
	case LOCATION_PIECES:
		return read_across(arena, location, offset, width, is_signed);
	case LOCATION_POINTER:
		return fetch__unavailable(
			arena, "the pointer is optimised out, though not what it points to");
	default:
		return read_value(arena, location->fetch, offset, width, is_signed, extend);
	}
}

/* Registers and reads are zero-extended, and so need no mask, which tracefs could not follow. */
const struct fetch *location__read_word(const struct resolver *resolver,
					const struct location *location, uint64_t offset)
{
	const unsigned int width = resolver->arch->word_size * 8;
	const struct fetch *word =
		location__read(resolver->arena, location, offset, width, false, false);

	return word->op == FETCH_SAVED ? fetch__bits(resolver->arena, word, 0, width, false) : word;
}

static const struct fetch *kernel_word(struct arena *arena, uint64_t address,
				       const struct fetch *offset)
{
	const struct fetch *base =
		fetch__new(arena, (struct fetch){ FETCH_STATIC, .address = address, .text = "" });

	return fetch__read(arena, FETCH_MEMORY, fetch__binary(arena, FETCH_ADD, base, offset),
			   sizeof(uint64_t), false);
}

/* @target may be NULL. */
static bool find_data(struct target *target, const char *name, uint64_t *ret)
{
	if (target)
		target__read_all_symbols(target);
	return target && target__find_symbols(target, name, ret, 1) == 1;
}

static bool find_at_runtime(struct target *target, const char *name, uint64_t *ret)
{
	return find_data(target, name, ret) && target__to_runtime(target, *ret, ret);
}

static const char per_cpu_unknown[] = "each CPU has its own copy, at a place that is not known";

/* As this_cpu_ptr(). */
static const struct fetch *this_cpus_copy(struct resolver *resolver, const struct fetch *pointer)
{
	struct arena *arena = resolver->arena;
	const struct fetch *entry;
	uint64_t table;

	if (!resolver->options->live)
		return fetch__unavailable(
			arena,
			"each CPU has its own copy, which a kept event cannot read and --trace can");
	if (!find_at_runtime(target__kernel(resolver->target), "__per_cpu_offset", &table))
		return fetch__unavailable(arena, per_cpu_unknown);
	entry = fetch__binary(arena, FETCH_MULTIPLY, fetch__new(arena, (struct fetch){ FETCH_CPU }),
			      fetch__constant(arena, sizeof(uint64_t)));
	return fetch__binary(arena, FETCH_ADD, kernel_word(arena, table, entry), pointer);
}

/* An address that counts from 0 is not moved with the kernel. */
static const struct fetch *kernels_per_cpu(struct resolver *resolver, uint64_t address)
{
	if ((int64_t)address < 0 &&
	    !target__to_runtime(target__kernel(resolver->target), address, &address))
		return fetch__unavailable(resolver->arena, per_cpu_unknown);
	return fetch__constant(resolver->arena, (int64_t)address);
}

/* The kernel gives a module's section a place among its own, and notes that in struct module. */
static const struct fetch *modules_per_cpu(struct resolver *resolver, uint64_t offset)
{
	static const char *const names[][2] = { { "module", "percpu" } };
	struct arena *arena = resolver->arena;
	uint64_t module;
	int member;

	if (!find_at_runtime(resolver->target, "__this_module", &module) ||
	    !kernel_btf__find_offsets(names, 1, &member))
		return fetch__unavailable(arena, per_cpu_unknown);
	return fetch__offset(arena, kernel_word(arena, module, fetch__constant(arena, member)),
			     (int64_t)offset);
}

const struct fetch *eval_context__per_cpu(const struct eval_context *eval, uint64_t offset)
{
	struct resolver *resolver = eval->resolver;
	struct target *kernel = target__kernel(resolver->target);
	uint64_t start = 0;

	if (!kernel)
		return fetch__unavailable(resolver->arena, per_cpu_unknown);
	/* Where it is 0, kallsyms has it as an absolute symbol, which is left out. */
	find_data(kernel, "__per_cpu_start", &start);
	return this_cpus_copy(resolver, kernels_per_cpu(resolver, start + offset));
}

static const struct fetch *kernel_static(struct resolver *resolver, uint64_t address)
{
	const char *section = target__section_at(resolver->target, address);
	struct fetch node = { FETCH_STATIC, .text = "" };
	struct error *err;
	uint64_t offset;

	if (section && strstr(section, "percpu"))
		return this_cpus_copy(
			resolver,
			resolver->identity->kind == TARGET_KERNEL
				? kernels_per_cpu(resolver, address)
				: modules_per_cpu(resolver,
						  address - target__section_start(resolver->target,
										  section)));
	if (section && g_str_has_prefix(section, ".init"))
		return fetch__unavailable(resolver->arena, "it is freed after start-up");
	if (resolver->options->live && target__to_runtime(resolver->target, address, &node.address))
		return fetch__new(resolver->arena, node);
	err = target__data_base_symbol(resolver->target, address, &node.text, &offset);
	if (err) {
		const struct fetch *unavailable = fetch__unavailable(resolver->arena, err->text);

		error__free(err);
		return unavailable;
	}
	node.text = arena__strdup(resolver->arena, node.text);
	node.number = (int64_t)offset;
	return fetch__new(resolver->arena, node);
}

const struct fetch *eval_context__static(const struct eval_context *eval, uint64_t address)
{
	struct resolver *resolver = eval->resolver;

	if (resolver->in_kernel)
		return kernel_static(resolver, address);
	return fetch__new(
		resolver->arena,
		(struct fetch){ FETCH_STATIC, .number = (int64_t)(address - eval->site) });
}

const struct fetch *eval_context__symbol(const struct eval_context *eval, const char *name)
{
	struct resolver *resolver = eval->resolver;
	g_autoptr(GArray) symbols = resolver__symbols_named(resolver, name);

	if (symbols->len != 1)
		return fetch__unavailable(
			resolver->arena,
			arena__printf(resolver->arena, "%s has %u symbols called %s",
				      resolver->identity->name, symbols->len, name));
	return eval_context__static(eval,
				    g_array_index(symbols, struct symbol_match, 0).symbol.address);
}

/*
 * A program may have its own copy of a library's exported variable, and then the library's is
 * stale. The library's GOT always leads to the one in use.
 */
const struct location *eval_context__imported(const struct eval_context *eval, const char *name)
{
	struct resolver *resolver = eval->resolver;
	uint64_t slot;

	if (resolver->in_kernel || !target__address_slot(resolver->target, name, &slot))
		return NULL;
	return location__memory(resolver->arena,
				fetch__read(resolver->arena, FETCH_MEMORY,
					    eval_context__static(eval, slot),
					    resolver->arch->word_size, false),
				false);
}

const struct location *eval_context__global(const struct eval_context *eval,
					    const struct symbol *symbol)
{
	return eval_context__imported(eval, symbol->name)
		       ?: location__memory(eval->resolver->arena,
					   eval_context__static(eval, symbol->address), false);
}
