/* Turns the stacks that the kernel sampled into frames with names and source lines. */
#pragma once

#include "util/hit/hit.h"
#include "util/target/target.h"

struct symbolizer_options {
	struct targets *targets;
	const struct log *log;
	bool is_live;
	bool names_stacks; /* gives each hit its stack */
	bool names_values; /* gives its symbol to each TYPE_SYMBOL of a program */
	bool passes_calls; /* SITE_CALL hits go on to the next sink */
};

struct symbolizer;

/* What the options point to must outlive it. It is freed with the chain that holds its sink. */
struct symbolizer *symbolizer__new(const struct symbolizer_options *options);
struct sink *symbolizer__sink(struct symbolizer *symbolizer);

bool symbolizer__kernel_symbol(struct symbolizer *symbolizer, uint64_t address, const char **name,
			       uint64_t *offset);
