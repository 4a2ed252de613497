#include "arch/arch.h"

#include <glib.h>
#include <string.h>
#include <sys/utsname.h>

static const struct arch *const arches[] = { &arch_x86_64, &arch_i386, &arch_arm64 };

const struct arch *arch__for_elf(unsigned int elf_machine)
{
	for (size_t i = 0; i < G_N_ELEMENTS(arches); i++)
		if (arches[i]->elf_machine == elf_machine)
			return arches[i];
	return NULL;
}

const struct arch *arch__of_running_kernel(void)
{
	struct utsname system;

	if (uname(&system))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(arches); i++)
		if (!g_strcmp0(arches[i]->uname_machine, system.machine))
			return arches[i];
	return NULL;
}

int arch__find_register(const struct arch *arch, const char *name, size_t length)
{
	for (int number = 0; number < ARCH_REGISTER_LIMIT; number++) {
		const char *known = arch->registers[number].name;

		if (known && strlen(known) == length && !memcmp(known, name, length))
			return number;
	}
	return -1;
}

uint64_t arch__perf_register_mask(const struct arch *arch)
{
	uint64_t mask = 0;

	for (size_t i = 0; arch && i <= arch->program_counter; i++)
		if (arch->registers[i].name)
			mask |= UINT64_C(1) << arch->registers[i].perf_index;
	return mask;
}
