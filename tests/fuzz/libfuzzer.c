/* libFuzzer's entry points. $FUZZ_TARGET names the target; without it, they are listed. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(__attribute__((unused)) int *argc, __attribute__((unused)) char ***argv)
{
	if (fuzz_target__find(getenv("FUZZ_TARGET"))) {
		fuzz__prepare();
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
