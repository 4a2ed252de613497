/* Call stacks as text, JSON and the folded lines that flame graph tools read. */
#pragma once

#include "util/hit/stack.h"
#include "util/report/output.h"

enum {
	STACK_INDENT = 11
};

/* A line for each frame. */
void stack__print(const struct stack *stack, unsigned int indent, const struct output *output,
		  GString *out);
/* Appends `"stack":[...]`. */
void stack__print_json(const struct stack *stack, GString *out);
/* The names from the outermost frame in, each ended by a semicolon. */
void stack__print_folded(const struct stack *stack, GString *out);

/* Makes the text from @start on one frame of a folded line. */
void folded__end_frame(GString *out, size_t start);
