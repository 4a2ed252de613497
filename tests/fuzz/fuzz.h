/* A fuzz target for each parser. libFuzzer drives them, and a unit test replays what it found. */
#pragma once

#include <stddef.h>

struct fuzz_input {
	const char *bytes; /* with a NUL after them */
	size_t size;
	const char *path; /* of a file that holds them */
};

struct fuzz_target {
	const char *name;
	void (*run)(const struct fuzz_input *input);
};

/* The last one has no name. They expect the top of the tree as the current folder. */
extern const struct fuzz_target fuzz_targets[];

/* Returns NULL if there is none. */
const struct fuzz_target *fuzz_target__find(const char *name);

/* Makes the scratch folder $XDG_CACHE_HOME, for the input's file. Call it once, first. */
void fuzz__prepare(void);
void fuzz_target__feed(const struct fuzz_target *target, const void *data, size_t size);
