/*
 * The kernel walks its own stack. A user stack is unwound here from the sampled registers and
 * memory, since the kernel could only follow frame pointers, and skips a caller even then.
 */
#include "util/symbolize/symbolizer.h"

#include <inttypes.h>
#include <string.h>

#include "util/base/array.h"
#include "util/symbolize/spaces.h"
#include "util/symbolize/unwind.h"
#include "util/target/symbols.h"

enum {
	FRAME_LIMIT = 1024,
	PROBE_REACH = 16, /* how far from its probe a handler may find the program counter */
};

struct symbolizer {
	struct sink sink;
	struct symbolizer_options options;
	const struct arch *arch; /* of the running kernel */
	struct dsos *dsos;
	struct spaces *spaces;
	struct dso *unknown, *anonymous;
	GStringChunk *symbols;
	GArray *values; /* of the hit at hand */
	GPtrArray *frames;
	GArray *addresses;
};

static const struct frame truncated = { .object = "[truncated]" };

/* A part of a sampled chain, without its marker. */
struct chain {
	const uint64_t *addresses;
	size_t length;
};

static struct chain chain__part(const struct raw_stack *raw, uint64_t context)
{
	size_t start = 0, end;

	while (start < raw->chain_length && raw->chain[start++] != context)
		continue;
	for (end = start; end < raw->chain_length && raw->chain[end] < PERF_CONTEXT_MAX;)
		end++;
	return (struct chain){ end > start ? raw->chain + start : NULL, end - start };
}

static void add_frame(struct symbolizer *symbolizer, const struct frame *frame, uint64_t address)
{
	g_ptr_array_add(symbolizer->frames, (void *)frame);
	g_array_append_val(symbolizer->addresses, address);
}

static void add_ip(struct symbolizer *symbolizer, const struct resolved_ip *ip, uint64_t address)
{
	for (size_t i = 0; i < ip->frame_count; i++)
		add_frame(symbolizer, &ip->frames[i], address);
}

static const struct resolved_ip *kernel_ip(struct symbolizer *symbolizer, uint64_t address,
					   bool is_return)
{
	return dso__resolve_ip(spaces__find_kernel(symbolizer->spaces, address)
				       ?: symbolizer->unknown,
			       address, is_return, 0);
}

static const struct resolved_ip *user_ip(struct symbolizer *symbolizer, uint32_t pid,
					 uint64_t address, bool is_return)
{
	struct dso *dso = spaces__find_user(symbolizer->spaces, pid, &address);
	const struct resolved_ip *jit =
		dso == symbolizer->anonymous
			? spaces__resolve_jit(symbolizer->spaces, pid, address, is_return)
			: NULL;

	return jit ?: dso__resolve_ip(dso ?: symbolizer->unknown, address, is_return, (pid_t)pid);
}

static bool resolved_ip__is_in(const struct resolved_ip *ip, const char *dso)
{
	return strcmp(ip->frames->object, dso) == 0;
}

/* At a return probe the function has left the stack, so its frame comes from the hit. */
static void add_returned(struct symbolizer *symbolizer, const struct hit *hit,
			 const struct resolved_ip *entry)
{
	add_frame(symbolizer, &entry->frames[entry->frame_count - 1], hit->ip);
}

static void add_kernel_frames(struct symbolizer *symbolizer, const struct hit *hit,
			      struct chain chain)
{
	for (size_t i = 0; i < chain.length; i++) {
		const bool is_probe = !i && hit->role != SITE_RETURN;
		const uint64_t address = is_probe && chain.addresses[i] - hit->ip < PROBE_REACH
						 ? hit->ip
						 : chain.addresses[i];

		if (!i && !is_probe)
			add_returned(symbolizer, hit, kernel_ip(symbolizer, hit->ip, false));
		/* Before Linux 5.16, the kernel's walk ends at an address that a return probe has
		 * swapped. */
		if (address && i + 1 == chain.length &&
		    !g_strcmp0(kernel_ip(symbolizer, address, false)->frames->function,
			       "kretprobe_trampoline"))
			add_frame(symbolizer, &truncated, 0);
		else if (address)
			add_ip(symbolizer, kernel_ip(symbolizer, address, !is_probe), address);
	}
}

static void add_user_chain(struct symbolizer *symbolizer, const struct hit *hit, struct chain chain,
			   bool has_returned)
{
	for (size_t i = 0; i < chain.length; i++) {
		const struct resolved_ip *ip =
			user_ip(symbolizer, hit->origin.pid, chain.addresses[i], i || has_returned);

		if (i && resolved_ip__is_in(ip, "[unknown]"))
			return; /* What was taken for a frame pointer was none. */
		add_ip(symbolizer, ip, chain.addresses[i]);
	}
}

/* Puts back a return address that a return probe replaced, and remembers one that it may. */
static const struct resolved_ip *caller_ip(struct symbolizer *symbolizer, uint32_t pid,
					   struct unwinder *unwinder, bool is_new_call)
{
	const struct resolved_ip *ip = user_ip(symbolizer, pid, unwinder->pc, unwinder->is_return);
	const bool is_replaced =
		resolved_ip__is_in(ip, "[uprobes]") || resolved_ip__is_in(ip, "[unknown]");
	void *const frame = (void *)unwinder__stack_pointer(unwinder), *real;

	if (!is_replaced && is_new_call)
		g_hash_table_insert(spaces__return_addresses(symbolizer->spaces, pid), frame,
				    (void *)unwinder->pc);
	real = is_replaced ? g_hash_table_lookup(spaces__return_addresses(symbolizer->spaces, pid),
						 frame)
			   : NULL;
	if (!real)
		return is_replaced ? NULL : ip;
	unwinder->pc = (uint64_t)real;
	return user_ip(symbolizer, pid, unwinder->pc, true);
}

static void add_unwound(struct symbolizer *symbolizer, const struct hit *hit,
			struct unwinder *unwinder, size_t limit)
{
	const struct resolved_ip *ip =
		user_ip(symbolizer, hit->origin.pid, unwinder->pc, unwinder->is_return);
	bool is_new_call = hit->role == SITE_CALL && !symbolizer->frames->len;
	struct resolved_ip first = *ip;

	/* Even a file that is missing has its entries where the plan says. */
	first.is_entry |=
		!symbolizer->frames->len && hit->site && hit->site->symbol && !hit->site->offset;
	for (ip = &first; ip && limit--; is_new_call = false) {
		add_ip(symbolizer, ip, unwinder->pc);
		if (!unwinder__step(unwinder, ip))
			break;
		ip = caller_ip(symbolizer, hit->origin.pid, unwinder, is_new_call);
	}
	/* Only call frame information can say that a stack is at its end. */
	if (!ip || !ip->rules || unwinder->ran_out || limit == SIZE_MAX)
		add_frame(symbolizer, &truncated, 0);
}

static const struct arch *arch_of(const struct symbolizer *symbolizer, const struct hit *hit)
{
	const struct arch *arch =
		(hit->event->target ? hit->event->target->arch : NULL) ?: symbolizer->arch;

	return arch && arch->compat && hit->raw_stack.is_32_bit ? arch->compat : arch;
}

static void add_user_frames(struct symbolizer *symbolizer, const struct hit *hit, bool in_kernel,
			    size_t limit)
{
	const struct chain chain = chain__part(&hit->raw_stack, PERF_CONTEXT_USER);
	const bool has_returned = !in_kernel && hit->role == SITE_RETURN;
	struct unwinder unwinder;
	const bool can_unwind =
		(hit->raw_stack.memory_size || !chain.length) &&
		unwinder__init(&unwinder, arch_of(symbolizer, hit), &hit->raw_stack);

	if (has_returned && (can_unwind || chain.length))
		add_returned(symbolizer, hit, user_ip(symbolizer, hit->origin.pid, hit->ip, false));
	unwinder.is_return = has_returned;
	if (can_unwind)
		add_unwound(symbolizer, hit, &unwinder, limit);
	else
		add_user_chain(symbolizer, hit, chain, has_returned);
}

static const char *name_address(struct symbolizer *symbolizer, uint32_t pid, uint64_t address)
{
	g_autofree char *demangled = NULL, *text = NULL;
	const char *name;
	uint64_t offset;

	if (!spaces__user_symbol(symbolizer->spaces, pid, address, &name, &offset))
		return NULL;
	demangled = symbol__demangle(name, false);
	if (offset)
		text = g_strdup_printf("%s+0x%" PRIx64, demangled ?: name, offset);
	return g_string_chunk_insert_const(symbolizer->symbols, text ?: demangled ?: name);
}

/* A report may print a value when its process is gone, so it is named now. */
static const struct value *name_values(struct symbolizer *symbolizer, const struct hit *hit)
{
	const struct event *event = hit->event;
	struct value *values;

	g_array_set_size(symbolizer->values, 0);
	g_array_append_vals(symbolizer->values, hit->values, event->argument_count);
	values = (struct value *)(void *)symbolizer->values->data;
	for (size_t i = 0; i < event->argument_count; i++)
		if (event__has_user_symbol(event, i) && values[i].state == VALUE_OK)
			values[i].symbol =
				name_address(symbolizer, hit->origin.pid, values[i].number);
	return values;
}

static struct error *symbolizer__name_stack(struct symbolizer *symbolizer, const struct hit *hit)
{
	const struct sink *sink = &symbolizer->sink;
	const bool is_wanted = hit->role != SITE_CALL || symbolizer->options.passes_calls;
	struct chain kernel_chain;
	struct hit named;

	if (!symbolizer->options.names_stacks || hit->stack)
		return is_wanted ? sink__hit(sink->next, hit) : NULL;
	kernel_chain = chain__part(&hit->raw_stack, PERF_CONTEXT_KERNEL);
	spaces__expire_jit(symbolizer->spaces);
	g_ptr_array_set_size(symbolizer->frames, 0);
	g_array_set_size(symbolizer->addresses, 0);
	if (!is_wanted) {
		/* One step up teaches its return address. */
		if (!kernel_chain.length)
			add_user_frames(symbolizer, hit, false, 1);
		return NULL;
	}
	add_kernel_frames(symbolizer, hit, kernel_chain);
	add_user_frames(symbolizer, hit, kernel_chain.length, FRAME_LIMIT);
	named = *hit;
	named.stack = &(struct stack){ (const struct frame *const *)symbolizer->frames->pdata,
				       symbolizer->frames->len,
				       (const uint64_t *)(void *)symbolizer->addresses->data };
	return sink__hit(sink->next, &named);
}

static struct error *symbolizer__hit(struct sink *sink, const struct hit *hit)
{
	struct symbolizer *symbolizer = (struct symbolizer *)sink;
	struct hit named;

	if (!symbolizer->options.names_values)
		return symbolizer__name_stack(symbolizer, hit);
	named = *hit;
	named.values = name_values(symbolizer, hit);
	return symbolizer__name_stack(symbolizer, &named);
}

static struct error *symbolizer__finish(struct sink *sink)
{
	spaces__finish_jit(((struct symbolizer *)sink)->spaces);
	return sink__finish(sink->next);
}

static struct error *symbolizer__sideband(struct sink *sink, const struct sideband *sideband)
{
	struct symbolizer *symbolizer = (struct symbolizer *)sink;

	if (symbolizer->options.names_stacks || symbolizer->options.names_values ||
	    !symbolizer->options.is_live)
		spaces__update(symbolizer->spaces, sideband);
	return sink__sideband(sink->next, sideband);
}

static void symbolizer__free(struct sink *sink)
{
	struct symbolizer *symbolizer = (struct symbolizer *)sink;

	g_ptr_array_unref(symbolizer->frames);
	g_array_unref(symbolizer->addresses);
	g_array_unref(symbolizer->values);
	g_string_chunk_free(symbolizer->symbols);
	spaces__free(symbolizer->spaces);
	dsos__free(symbolizer->dsos);
	g_free(symbolizer);
}

struct symbolizer *symbolizer__new(const struct symbolizer_options *options)
{
	static const struct sink_ops ops = {
		.hit = symbolizer__hit,
		.sideband = symbolizer__sideband,
		.finish = symbolizer__finish,
		.free = symbolizer__free,
	};
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	symbolizer->sink.ops = &ops;
	symbolizer->options = *options;
	symbolizer->arch = arch__of_running_kernel();
	symbolizer->dsos = dsos__new(options->targets, options->is_live, options->log);
	symbolizer->spaces = spaces__new(symbolizer->dsos, options->is_live);
	symbolizer->unknown =
		dsos__get(symbolizer->dsos, &(struct dso_id){ DSO_ANONYMOUS, .name = "[unknown]" });
	symbolizer->anonymous =
		dsos__get(symbolizer->dsos, &(struct dso_id){ DSO_ANONYMOUS, .name = "[anon]" });
	symbolizer->symbols = g_string_chunk_new(4096);
	symbolizer->values = array__new(struct value);
	symbolizer->frames = g_ptr_array_new();
	symbolizer->addresses = array__new(uint64_t);
	return symbolizer;
}

struct sink *symbolizer__sink(struct symbolizer *symbolizer)
{
	return &symbolizer->sink;
}

bool symbolizer__kernel_symbol(struct symbolizer *symbolizer, uint64_t address, const char **name,
			       uint64_t *offset)
{
	struct dso *dso = spaces__find_kernel(symbolizer->spaces, address);

	return dso && dso__symbol(dso, address, name, offset);
}
