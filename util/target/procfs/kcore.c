#include "util/target/procfs/kcore.h"

#include <fcntl.h>
#include <gelf.h>

struct kcore {
	int fd;
	GArray *segments; /* of GElf_Phdr */
};

static void kcore__close(struct kcore *kcore)
{
	fd__close(&kcore->fd);
}

struct kcore *kcore__open(struct arena *arena)
{
	const int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	struct kcore *kcore;
	GElf_Phdr segment;
	Elf *elf;

	if (fd < 0)
		return NULL;
	kcore = arena__struct(arena, kcore, fd, arena__array(arena, GElf_Phdr));
	elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			g_array_append_val(kcore->segments, segment);
	elf_end(elf);
	return arena__own(arena, kcore__close, kcore);
}

bool kcore__read(const struct kcore *kcore, uint64_t address, void *bytes, size_t size)
{
	array_for_each (const GElf_Phdr, segment, kcore->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return pread(kcore->fd, bytes, size,
				     (off_t)(segment->p_offset + address - segment->p_vaddr)) ==
			       (ssize_t)size;
	return false;
}
