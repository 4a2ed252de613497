/* tracefs's list of ftrace sites takes longer to read than all else in a lookup together. */
#include "util/target/kernel/kcore.h"

#include <fcntl.h>
#include <gelf.h>

#include "util/base/array.h"
#include "util/target/symbols.h"

struct live_code {
	struct target *target;
	int fd;
	GArray *segments; /* of GElf_Phdr */
};

static void live_code__read_segments(struct live_code *code)
{
	Elf *elf = elf_version(EV_CURRENT) ? elf_begin(code->fd, ELF_C_READ, NULL) : NULL;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(code->segments, segment);
	elf_end(elf);
}

struct live_code *live_code__open(struct target *target)
{
	struct live_code code = { target };

	if (!target->identity.arch->kernel.ftrace_evidence)
		return NULL;
	code.fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	if (code.fd < 0)
		return NULL;
	code.segments = array__new(GElf_Phdr);
	live_code__read_segments(&code);
	return g_memdup2(&code, sizeof(code));
}

void live_code__free(struct live_code *code)
{
	if (!code)
		return;
	close(code->fd);
	g_array_unref(code->segments);
	g_free(code);
}

/* The kernel gives zeros for memory that it cannot read. */
static bool live_code__read_opening(const struct live_code *code, uint64_t address, uint8_t *bytes)
{
	array_for_each (const GElf_Phdr, segment, code->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return pread(code->fd, bytes, ARCH_OPENING_SIZE,
				     (off_t)(segment->p_offset + address - segment->p_vaddr)) ==
				       ARCH_OPENING_SIZE &&
			       *bytes;
	return false;
}

/* A module's last symbol seems to cover whatever follows it, such as a tracer's trampoline. */
static bool is_ordinary_function(struct target *target, uint64_t address)
{
	static const char *const tracers[] = { "ftrace_caller", "ftrace_regs_caller", "__fentry__",
					       NULL };
	struct symbol symbol;

	return target->identity.kind == TARGET_KERNEL &&
	       target__symbol_at(target, address, &symbol) &&
	       !g_strv_contains(tracers, symbol.name);
}

enum ftrace_evidence live_code__ftrace_evidence(const struct live_code *code, uint64_t address)
{
	uint8_t bytes[ARCH_OPENING_SIZE];
	enum ftrace_evidence evidence;
	uint64_t callee = 0;

	if (!live_code__read_opening(code, address, bytes))
		return FTRACE_UNCLEAR;
	evidence = code->target->identity.arch->kernel.ftrace_evidence(bytes, address, &callee);
	return callee && !is_ordinary_function(code->target, callee) ? FTRACE_UNCLEAR : evidence;
}
