/*
 * A function is safe if all that it can reach is known, and none of that switches stacks. Throwing,
 * cancelling a thread, backtrace() and dlopen() need no rule of their own: each comes to a call
 * through a pointer. Such calls are harmless only in a program that has no code for any of that.
 */
#include "util/resolve/code/return_hazard.h"

#include <string.h>

#include "util/base/glob.h"
#include "util/resolve/code/body.h"
#include "util/resolve/code/imports.h"
#include "util/resolve/code/prologue.h"
#include "util/resolve/dwarf/die.h"
#include "util/target/file/elf_file.h"

enum unwinding {
	UNWINDING_NONE = 1, /* all of the code is known, and none unwinds or switches a stack */
	UNWINDING_IN_CALLS, /* so a call of unknown code may */
	UNWINDING_IN_SIGNALS, /* handlers have a stack of their own, so any function may be left */
};

static enum stack_write stack_write_at(struct resolver *resolver, uint64_t address)
{
	size_t size;
	const uint8_t *code = target__bytes(resolver->target, address, &size);

	return code ? resolver->arch->stack_write(code, size) : STACK_KEPT;
}

/* A compiler loads the stack pointer too, to take back an array of variable length. */
static bool body__switches_stacks(struct resolver *resolver, const struct body *body)
{
	const uint64_t stack_pointer = UINT64_C(1) << resolver->arch->stack_pointer;
	bool loads = false, allocates = false;

	array_for_each (const struct instruction, instruction, body->instructions) {
		const enum stack_write write =
			instruction->written & stack_pointer
				? stack_write_at(resolver, instruction->address)
				: STACK_KEPT;

		loads |= write == STACK_LOADED;
		allocates |= write == STACK_GROWN;
	}
	return loads && !allocates;
}

/* Decodes only the functions in which some bytes look like a load of the stack pointer. */
static bool section_switches_stacks(struct resolver *file, const struct section *section)
{
	for (size_t at = 0; at < section->size; at++) {
		const struct srcloc srcloc = { section->header.sh_addr + at };
		const struct body *body;

		if (file->arch->stack_write(section->data + at, section->size - at) != STACK_LOADED)
			continue;
		body = body__of(file, &srcloc);
		if (body__find(body, srcloc.address) < 0 || body__switches_stacks(file, body))
			return true;
	}
	return false;
}

static bool file_switches_stacks(struct resolver *resolver)
{
	autofree(elf_file) file = NULL;

	error__free(elf_file__open(resolver->identity->path, &file));
	if (!file || !file->code)
		return !file;
	array_for_each (const struct section, section, file->sections)
		if (section->header.sh_flags & SHF_EXECINSTR && section->data &&
		    section_switches_stacks(resolver, section))
			return true;
	return false;
}

/* Whether @file is the C library, a part of it, or the loader. */
static bool file__is_libc(const struct resolver *file)
{
	return g_regex_match_simple("/(libc|libdl|libpthread|librt|ld)[-.][^/]*$",
				    file->identity->name, G_REGEX_RAW, 0);
}

/*
 * An unwinder that is linked in shows by its tables, and by its switch to the frame that catches.
 */
static bool file_unwinds(struct resolver *file)
{
	static const char *const entry_points[] = {
		"_Unwind_*",	"__cxa_throw", "_Z*",	    "pthread_cancel",
		"pthread_exit", "thrd_exit",   "backtrace", "swapcontext",
		"setcontext",	"dlopen",      "dlmopen",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(entry_points); i++)
		if (target__imports(file->target, entry_points[i]))
			return true;
	return target__has_section(file->target, ".gcc_except_table") || file_switches_stacks(file);
}

static bool is_program(struct resolver *resolver)
{
	return target__has_fixed_addresses(resolver->target) ||
	       (target__has_section(resolver->target, ".interp") && !file__is_libc(resolver) &&
		!strstr(strrchr(resolver->identity->name, '/') ?: "", ".so"));
}

static enum unwinding find_unwinding(struct resolver *resolver)
{
	bool is_whole;
	const GPtrArray *files = link_map__files(resolver, &is_whole);

	ptr_array_for_each (struct resolver, file, files)
		if (target__imports(file->target, "sigaltstack"))
			return UNWINDING_IN_SIGNALS;
	if (!is_whole || !is_program(resolver))
		return UNWINDING_IN_CALLS;
	/* The C library has code for all of it, which runs only if another file asks for it. */
	ptr_array_for_each (struct resolver, file, files)
		if (!file__is_libc(file) && file_unwinds(file))
			return UNWINDING_IN_CALLS;
	return UNWINDING_NONE;
}

/* For the processes that map @resolver's binary. Those of a library may hold any code. */
static enum unwinding unwinding__in_process(struct resolver *resolver)
{
	if (!resolver->unwinding)
		resolver->unwinding = find_unwinding(resolver);
	return resolver->unwinding;
}

enum {
	MOST_FUNCTIONS_FOLLOWED = 256
};

static bool matches_any(const char *name, const char *const *globs)
{
	for (name += strspn(name, "_"); *globs; globs++)
		if (glob__match(*globs, name))
			return true;
	return false;
}

/* Assembly may jump to a label plus an offset, as memcpy() does for each alignment. */
static bool computes_jumps(const struct body *body)
{
	array_for_each (const struct instruction, instruction, body->instructions)
		if (instruction->formed.kind == FORMS_ADDRESS && !instruction->formed.has_base &&
		    instruction->formed.offset != body->entry &&
		    body__find(body, instruction->formed.offset) >= 0)
			return true;
	return false;
}

/*
 * These call through pointers, but only into the vDSO or the C library, or on the way to abort().
 */
static bool stays_in_libc(struct resolver *file, const struct body *body)
{
	static const char *const globs[] = { "*malloc",	   "*calloc",	     "*realloc",
					     "*memalign",  "free",	     "cfree",
					     "*libc_free", "*clock_gettime", "*assert_fail",
					     NULL };
	struct symbol symbol;

	return target__symbol_at(file->target, body->entry, &symbol) &&
	       matches_any(symbol.name, globs) && file__is_libc(file);
}

static bool leaves_body(struct resolver *resolver, const struct body *body, int index)
{
	const struct instruction *instruction = body__at(body, index);

	if (instruction->flow == FLOW_CALL)
		return arch__is_function_call(resolver->arch, instruction);
	if (instruction__jumps(instruction) && instruction->destination)
		return body__find(body, instruction->destination) < 0;
	return body__is_tail_call(resolver, body, index) &&
	       (instruction->formed.kind == FORMS_LOAD || !computes_jumps(body));
}

/* Returns the hazard in @body itself, and appends what it calls to @queue. */
static const char *visit(struct resolver *file, const struct body *body, GArray *queue)
{
	if (stays_in_libc(file, body))
		return NULL;
	if (!body->is_whole || !body->instructions->len)
		return "cannot be decoded";
	if (body__switches_stacks(file, body))
		return "switches stacks";
	for (int i = 0; i < (int)body->instructions->len; i++)
		if (leaves_body(file, body, i) && !imports__follow(file, body, i, queue))
			return "calls unknown code, which may unwind or switch the stack";
	return NULL;
}

static const char *find_in_reach(struct resolver *resolver, const struct srcloc *entry)
{
	g_autoptr(GArray) queue = array__new(struct code_address);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	array__push(queue, code_address, resolver, entry->address);
	for (guint at = 0; at < queue->len; at++) {
		const struct code_address next = g_array_index(queue, struct code_address, at);
		const struct body *body =
			body__of(next.resolver, at ? &(struct srcloc){ next.address } : entry);
		const char *hazard;

		if (at && next.resolver == resolver && next.address == entry->address)
			return "it is recursive, and the kernel follows only 64 calls";
		if (!g_hash_table_add(seen, (void *)body))
			continue;
		if (g_hash_table_size(seen) > MOST_FUNCTIONS_FOLLOWED)
			return "it reaches too much code to check";
		hazard = visit(next.resolver, body, queue);
		if (hazard)
			return arena__printf(resolver->arena, "%s %s",
					     resolver__name_address(next.resolver, next.address),
					     hazard);
	}
	return NULL;
}

const char *return_hazard__find_certain(struct resolver *resolver, const struct srcloc *entry)
{
	static const char *const use_return_address[] = {
		"*setjmp", "*vfork", "*[gs]etcontext", "swapcontext", "dlopen",	  "dlmopen",
		"dlsym",   "dlvsym", "backtrace",      "*mcount*",    "fentry__", "Unwind_*",
		"clone",   "clone3", "*get_pc_thunk*", NULL
	};

	if (srcloc__is_go(resolver, entry) ||
	    target__has_section(resolver->target, ".go.buildinfo"))
		return "Go moves its stacks";
	if (matches_any(entry->name, use_return_address))
		return "it uses its return address";
	/* A return probe would overwrite what lies in place of a return address, such as argc. */
	if (!strcmp(entry->name, "_start") || !frame__is_called(resolver, entry->address))
		return "it has no return address";
	return NULL;
}

const char *return_hazard__find(struct resolver *resolver, const struct srcloc *entry)
{
	const char *hazard = return_hazard__find_certain(resolver, entry);

	if (hazard || unwinding__in_process(resolver) == UNWINDING_NONE)
		return hazard;
	hazard = unwinding__in_process(resolver) == UNWINDING_IN_SIGNALS
			 ? "signal handlers may run on a stack of their own"
			 : find_in_reach(resolver, entry);
	if (hazard)
		log__verbose(resolver->options->log, "No return probe on %s: %s.", entry->name,
			     hazard);
	return hazard;
}
