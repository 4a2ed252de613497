#include "util/resolve/code/unwinding.h"

#include <string.h>

#include "util/resolve/code/imports.h"
#include "util/target/file/elf_file.h"

static enum stack_write stack_write_at(struct resolver *resolver, uint64_t address)
{
	size_t size;
	const uint8_t *code = target__bytes(resolver->target, address, &size);

	return code ? resolver->arch->stack_write(code, size) : STACK_KEPT;
}

/* A compiler loads the stack pointer too, to take back an array of variable length. */
bool body__switches_stacks(struct resolver *resolver, const struct body *body)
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
		const struct place place = { section->header.sh_addr + at };
		const struct body *body;

		if (file->arch->stack_write(section->data + at, section->size - at) != STACK_LOADED)
			continue;
		body = body__of(file, &place);
		if (body__find(body, place.address) < 0 || body__switches_stacks(file, body))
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

bool file__is_libc(const struct resolver *file)
{
	return g_regex_match_simple("/(libc|libdl|libpthread|librt|ld)[-.][^/]*$",
				    file->identity->name, G_REGEX_RAW, 0);
}

/* An unwinder that is linked in shows by its tables, and by its switch to the frame that catches.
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

static enum unwinding survey(struct resolver *resolver)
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

enum unwinding unwinding__in_process(struct resolver *resolver)
{
	if (!resolver->unwinding)
		resolver->unwinding = survey(resolver);
	return resolver->unwinding;
}
