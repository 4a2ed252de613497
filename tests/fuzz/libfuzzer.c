/* libFuzzer's entry points. $FUZZ_TARGET names the target; without it, they are listed. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* A child tries what may crash libbpf. A report of that is no finding, and takes a second. */
static void crash_quietly(void)
{
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
}

int LLVMFuzzerInitialize(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv)
{
	if (fuzz_target__find(getenv("FUZZ_TARGET"))) {
		fuzz__prepare();
		pthread_atfork(NULL, NULL, crash_quietly);
		return 0;
	}
	for (const struct fuzz_target *target = fuzz_targets; target->name; target++)
		puts(target->name);
	exit(getenv("FUZZ_TARGET") ? EXIT_FAILURE : EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_target__feed(fuzz_target__find(getenv("FUZZ_TARGET")), data, size);
	return 0;
}

/* An inserted byte would upset every offset in a file, so those are changed in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned int seed)
{
	enum {
		WINDOW = 16
	};

	if (size <= WINDOW || (memcmp(data, "\177ELF", 4) && memcmp(data, "PERFILE2", 8)))
		return LLVMFuzzerMutate(data, size, room);
	LLVMFuzzerMutate(data + seed % (size - WINDOW), WINDOW, WINDOW);
	return size;
}
