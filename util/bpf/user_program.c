#include "util/bpf/user_program.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <string.h>

#include "util/base/array.h"

enum {
	LOG_TAIL_LINES = 12
};

void user_program__init(struct user_program *user_program, const struct bpf_program *program,
			const char *license)
{
	*user_program = (struct user_program){ .name = bpf_program__name(program),
					       .license = license,
					       .type = bpf_program__type(program) };
}

void user_program__exit(struct user_program *user_program)
{
	btf__free(user_program->btf);
}

/*
 * The type goes into a copy of what the kernel took. In the object's own BTF, it would free the
 * names that libbpf keeps of externs.
 */
static bool user_program__add_static_type(struct user_program *user_program, int btf_fd)
{
	struct bpf_btf_info info = { 0 };
	struct btf *btf;

	if (bpf_obj_get_info_by_fd(btf_fd, &info, &(uint32_t){ sizeof(info) }))
		return false;
	btf = user_program->btf = btf__load_from_kernel_by_id(info.id);
	if (!btf)
		return false;
	user_program->static_type = btf__add_func(
		btf, user_program->name, BTF_FUNC_STATIC,
		btf__add_func_proto(btf, btf__add_int(btf, "int", 4, BTF_INT_SIGNED)));
	return user_program->static_type > 0 && !btf__load_into_kernel(btf);
}

int user_program__capture(struct user_program *user_program, struct arena *arena,
			  struct bpf_program *program, struct bpf_prog_load_opts *options)
{
	struct bpf_insn nothing[] = { { .code = BPF_ALU64 | BPF_MOV },
				      { .code = BPF_JMP | BPF_EXIT } };

	user_program->instruction_count = bpf_program__insn_cnt(program);
	user_program->instructions =
		arena__copy(arena, bpf_program__insns(program),
			    user_program->instruction_count * sizeof(struct bpf_insn));
	if (options->func_info_cnt && options->func_info_rec_size == sizeof(struct bpf_func_info) &&
	    options->line_info_rec_size == sizeof(struct bpf_line_info) &&
	    user_program__add_static_type(user_program, options->prog_btf_fd)) {
		user_program->function_count = options->func_info_cnt;
		user_program->functions =
			arena__copy(arena, options->func_info,
				    options->func_info_cnt * options->func_info_rec_size);
		user_program->line_count = options->line_info_cnt;
		user_program->lines =
			arena__copy(arena, options->line_info,
				    options->line_info_cnt * options->line_info_rec_size);
	}
	options->func_info = options->line_info = NULL;
	options->func_info_cnt = options->line_info_cnt = 0;
	return bpf_program__set_insns(program, nothing, G_N_ELEMENTS(nothing));
}

/* The functions of a whole program, in their order. */
enum part {
	PART_MAIN,
	PART_TRAMPOLINE,
	PART_REPORT,
	PART_USER_PROGRAM,
	PART_COUNT,
};

static void call_part(struct code *code, enum part part)
{
	code__move(code, R1, R6);
	code__emit(code, (struct bpf_insn){ BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL,
					    .imm = part });
}

static void emit_main(struct code *code)
{
	const struct slot words = code__reserve(code, USER_PROGRAM_WORDS * 8);
	const struct label pass = code__label(code), drop = code__label(code);

	code__keep_task_stack(code);
	code__move(code, R6, R1);
	code__zero(code, words, USER_PROGRAM_WORDS * 8);
	code__address(code, R2, words);
	call_part(code, PART_TRAMPOLINE);
	code__if(code, R0, BPF_JEQ, TRAMPOLINE_DROP, drop);
	code__if(code, R0, BPF_JEQ, TRAMPOLINE_PASS, pass);
	for (int i = 0; i < USER_PROGRAM_WORDS; i++)
		code__load(code, R2 + i, slot__plus(words, i * 8), 8);
	call_part(code, PART_USER_PROGRAM);
	code__if(code, R0, BPF_JSET, 1, pass);
	code__place(code, drop);
	code__return(code, 0);
	code__place(code, pass);
	call_part(code, PART_REPORT);
	code__emit(code, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
}

struct linked_program {
	GArray *instructions, *functions, *lines;
	uint32_t starts[PART_COUNT];
};

static struct error *linked__append(struct linked_program *linked, enum part part,
				    struct code *code)
{
	const struct bpf_insn *instructions;
	size_t count;

	TRY(code__finish(code, &instructions, &count));
	g_array_append_vals(linked->instructions, instructions, count);
	linked->starts[part + 1] = linked->instructions->len;
	return NULL;
}

static void linked__link(struct linked_program *linked)
{
	for (uint32_t i = 0; i < linked->starts[PART_TRAMPOLINE]; i++) {
		struct bpf_insn *call = &g_array_index(linked->instructions, struct bpf_insn, i);

		if (call->code == (BPF_JMP | BPF_CALL) && call->src_reg == BPF_PSEUDO_CALL)
			call->imm = linked->starts[call->imm] - i - 1;
	}
}

/* Each function needs a type and a first line. The generated ones borrow the user program's type.
 */
static void linked__describe(struct linked_program *linked, const struct user_program *user_program)
{
	const uint32_t shift = linked->starts[PART_USER_PROGRAM];

	for (size_t i = 0;
	     user_program->function_count && i < PART_USER_PROGRAM + user_program->function_count;
	     i++) {
		struct bpf_func_info function = { 0 };

		if (i < PART_COUNT) {
			function = (struct bpf_func_info){ linked->starts[i],
							   user_program->static_type };
		} else {
			function = user_program->functions[i - PART_USER_PROGRAM];
			function.insn_off += shift;
		}
		g_array_append_val(linked->functions, function);
	}
	for (size_t i = 0;
	     user_program->line_count && i < PART_USER_PROGRAM + user_program->line_count; i++) {
		struct bpf_line_info line =
			user_program->lines[MAX(i, PART_USER_PROGRAM) - PART_USER_PROGRAM];

		line.insn_off += shift;
		if (i < PART_USER_PROGRAM)
			line = (struct bpf_line_info){ linked->starts[i], line.file_name_off, 0,
						       0 };
		g_array_append_val(linked->lines, line);
	}
}

static int linked__load(const struct linked_program *linked,
			const struct user_program *user_program, int attach_type, char *log)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type,
		    .prog_btf_fd = user_program->function_count ? btf__fd(user_program->btf) : 0,
		    .func_info = linked->functions->data, .func_info_cnt = linked->functions->len,
		    .func_info_rec_size = sizeof(struct bpf_func_info),
		    .line_info = linked->lines->data, .line_info_cnt = linked->lines->len,
		    .line_info_rec_size = sizeof(struct bpf_line_info), .log_buf = log,
		    .log_size = VERIFIER_LOG_SIZE);

	/* With a buffer and no level, libbpf asks for a log only after a refusal. */
	return bpf_prog_load(user_program->type, user_program->name, user_program->license,
			     (const void *)linked->instructions->data, linked->instructions->len,
			     &options);
}

struct error *user_program__load(const struct user_program *user_program, struct code *trampoline,
				 struct code *report, int attach_type, int *ret)
{
	autofree(code) main_code = code__new();
	autofree(code) pass = code__new();
	g_autoptr(GArray) instructions = array__new(struct bpf_insn);
	g_autoptr(GArray) functions = array__new(struct bpf_func_info);
	g_autoptr(GArray) lines = array__new(struct bpf_line_info);
	g_autofree char *log = g_malloc0(VERIFIER_LOG_SIZE);
	struct linked_program linked = { instructions, functions, lines, { 0 } };

	emit_main(main_code);
	code__return(pass, 1);
	TRY(linked__append(&linked, PART_MAIN, main_code));
	TRY(linked__append(&linked, PART_TRAMPOLINE, trampoline));
	TRY(linked__append(&linked, PART_REPORT, report ?: pass));
	g_array_append_vals(instructions, user_program->instructions,
			    user_program->instruction_count);
	linked__link(&linked);
	linked__describe(&linked, user_program);
	*ret = linked__load(&linked, user_program, attach_type, log);
	if (*ret >= 0)
		return NULL;
	return verifier__explain(error__system(-*ret, "The kernel refused the program"), log);
}

/* The time stands for any number that the verifier cannot know. */
struct error *user_program__verify(const struct user_program *user_program)
{
	autofree(code) code = code__new();
	autoclose int program = -1;

	code__move(code, R6, R2);
	for (int i = 0; i < USER_PROGRAM_WORDS; i++) {
		code__call(code, BPF_FUNC_ktime_get_ns);
		code__store(code, slot__at(R6, i * 8), R0, 8);
	}
	code__call(code, BPF_FUNC_ktime_get_ns);
	code__emit(code, (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT });
	return user_program__load(user_program, code, NULL, 0, &program);
}

struct error *verifier__explain(struct error *err, char *log)
{
	/* Linux 7.3 follows the cause with a long report. */
	char *report = strstr(log, "\nVerification failed: ");
	const char *start;

	if (report)
		*report = '\0';
	start = log + strlen(g_strchomp(log));
	for (int lines = 0; start > log && lines < LOG_TAIL_LINES; lines += *start == '\n')
		start--;
	if (!*log)
		return err;
	return error__hint(err, "The verifier's log ends:\n%s", start + (*start == '\n'));
}
