/*
 * A user's program whose section is a definition or a tracepoint. It is never loaded alone, but
 * as a function of a generated program, which gets it its arguments:
 *
 *	main: switch (trampoline(ctx, &words))
 *		TRAMPOLINE_CALL: if (!(program(ctx, words.err, words.a, words.b, words.c) & 1))
 *		TRAMPOLINE_DROP:	return 0;
 *		TRAMPOLINE_PASS: return report(ctx);
 *
 * The other two are functions too, so that their stacks do not count against the program's.
 */
#pragma once

#include <bpf/libbpf.h>

#include "util/base/arena.h"
#include "util/bpf/code.h"

enum {
	USER_PROGRAM_ARGUMENT_LIMIT = 3,
	USER_PROGRAM_WORDS = 1 + USER_PROGRAM_ARGUMENT_LIMIT,
};

enum trampoline_result {
	TRAMPOLINE_DROP,
	TRAMPOLINE_PASS,
	TRAMPOLINE_CALL,
};

struct user_program {
	const char *name, *license;
	enum bpf_prog_type type;
	/* As libbpf left them, with maps, calls and CO-RE relocated: */
	const struct bpf_insn *instructions;
	size_t instruction_count;
	const struct bpf_func_info *functions;
	const struct bpf_line_info *lines;
	size_t function_count, line_count;
	struct btf *btf; /* or NULL */
	/* A function in that BTF which the verifier follows into, and not a global one. */
	int static_type;
};

void user_program__init(struct user_program *user_program, const struct bpf_program *program,
			const char *license);
void user_program__exit(struct user_program *user_program);
/* As libbpf is about to load @program: takes its code, and leaves it one that does nothing. */
int user_program__capture(struct user_program *user_program, struct arena *arena,
			  struct bpf_program *program, struct bpf_prog_load_opts *options);

/* With no @report, hits that pass are left to the perf event. */
must_check struct error *user_program__load(const struct user_program *user_program,
					    struct code *trampoline, struct code *report,
					    int attach_type, int *ret);

/* Has the verifier check it for any arguments. */
must_check struct error *user_program__verify(const struct user_program *user_program);

enum {
	VERIFIER_LOG_SIZE = 16 << 20
};

/* Returns @err with the last lines of @log, if there are any. */
error_result struct error *verifier__explain(struct error *err, char *log);
