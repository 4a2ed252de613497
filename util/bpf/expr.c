/*
 * Compiles a query's bound expressions to BPF. A bound condition holds no negation, so taking a
 * comparison that a program cannot make for true only lets more hits through to the sinks.
 */
#include <string.h>

#include "util/bpf/locals.h"

static void load_operand(const struct site_code *site, const struct expr *operand,
			 struct slot spare, struct label fails);

/* Leaves the left operand in R0 and the right one in R1. */
static void load_both(const struct site_code *site, const struct expr *node, struct slot spare,
		      struct label fails)
{
	struct code *code = site->locals->code;

	load_operand(site, node->left, spare, fails);
	code__store(code, spare, R0, 8);
	load_operand(site, node->right, slot__plus(spare, 8), fails);
	code__move(code, R1, R0);
	code__load(code, R0, spare, 8);
}

static void widen(struct code *code)
{
	const struct label done = code__label(code);

	code__set(code, R1, UINT32_MAX);
	code__if_reg(code, R0, BPF_JGT, R1, done);
	code__extract(code, R0, 0, 32, true);
	code__place(code, done);
}

static void load_operand(const struct site_code *site, const struct expr *operand,
			 struct slot spare, struct label fails)
{
	struct code *code = site->locals->code;

	switch (operand->op) {
	case EXPR_MASK:
		load_both(site, operand, spare, fails);
		code__alu_reg(code, R0, BPF_AND, R1);
		break;
	case EXPR_ARGUMENT:
		site_code__number(site, operand->number, fails);
		if (operand->is_widened)
			widen(code);
		break;
	case EXPR_PID:
	case EXPR_TID:
		code__call(code, BPF_FUNC_get_current_pid_tgid);
		code__extract(code, R0, operand->op == EXPR_PID ? 32 : 0, 32, false);
		break;
	case EXPR_CPU:
		code__call(code, BPF_FUNC_get_smp_processor_id);
		break;
	case EXPR_UID:
	case EXPR_PPID:
	case EXPR_CGROUP:
		task_sampler__emit_load(site->locals->task_sampler, operand->op, code, spare);
		break;
	case EXPR_DURATION:
		code__move(code, R0, REG_DURATION);
		break;
	default:
		code__set(code, R0, operand->number);
	}
}

void site_code__evaluate(const struct site_code *site, const struct expr *operand,
			 struct label absent)
{
	load_operand(site, operand, site->locals->buffer, absent);
}

static void compare_integers(const struct site_code *site, const struct expr *comparison,
			     struct label fails)
{
	/* The jump for when each does not hold: unsigned, then signed. */
	static const uint8_t opposites[][2] = {
		[EXPR_EQUAL] = { BPF_JNE, BPF_JNE },	[EXPR_UNEQUAL] = { BPF_JEQ, BPF_JEQ },
		[EXPR_LESS] = { BPF_JGE, BPF_JSGE },	[EXPR_AT_MOST] = { BPF_JGT, BPF_JSGT },
		[EXPR_GREATER] = { BPF_JLE, BPF_JSLE }, [EXPR_AT_LEAST] = { BPF_JLT, BPF_JSLT },
	};

	load_both(site, comparison, site->locals->buffer, fails);
	code__if_reg(site->locals->code, R0, opposites[comparison->op][comparison->is_signed], R1,
		     fails);
}

/* Leaves 0 in R0 if the @size bytes at @string are those of @text. */
static void load_difference(struct code *code, struct slot string, const char *text, size_t size)
{
	code__set(code, R0, 0);
	for (size_t at = 0; at < size; at += 8) {
		const size_t width = MIN(size - at, 8);
		uint64_t word = 0;

		memcpy(&word, text + at, width);
		code__load(code, R1, slot__plus(string, at), 8);
		code__extract(code, R1, 0, 8 * width, false);
		code__alu(code, R1, BPF_XOR, word);
		code__alu_reg(code, R0, BPF_OR, R1);
	}
}

/* The start of a string is enough: a whole text is compared with its NUL, and a prefix without. */
static void compare_strings(const struct site_code *site, const struct expr *comparison,
			    struct label fails)
{
	const bool text_is_left = comparison->left->op == EXPR_STRING;
	const struct expr *string = text_is_left ? comparison->right : comparison->left;
	const char *text = (text_is_left ? comparison->left : comparison->right)->text;
	const enum expr_op op = comparison->op;
	const bool is_glob = op == EXPR_MATCHES || op == EXPR_MISMATCHES;
	const size_t length = is_glob ? (size_t)glob__plain_prefix(text) : strlen(text);
	const size_t size = text[length] ? length : length + 1;
	const struct locals *locals = site->locals;

	code__zero(locals->code, locals->buffer, size);
	if (string->op == EXPR_COMM)
		locals__comm(locals, locals->buffer);
	else
		site_code__string(site, string->number, locals->buffer, size + 1, fails);
	load_difference(locals->code, locals->buffer, text, size);
	code__if(locals->code, R0, op == EXPR_EQUAL || op == EXPR_MATCHES ? BPF_JNE : BPF_JEQ, 0,
		 fails);
}

static void emit_test(const struct site_code *site, const struct expr *test, struct label fails);

static void emit_either(const struct site_code *site, const struct expr *test, struct label fails)
{
	struct code *code = site->locals->code;
	const struct label second = code__label(code), holds = code__label(code);

	emit_test(site, test->left, second);
	code__goto(code, holds);
	code__place(code, second);
	emit_test(site, test->right, fails);
	code__place(code, holds);
}

static void emit_test(const struct site_code *site, const struct expr *test, struct label fails)
{
	if (test->op == EXPR_NEVER) {
		code__goto(site->locals->code, fails);
	} else if (test->op == EXPR_OR) {
		emit_either(site, test, fails);
	} else if (test->op == EXPR_AND) {
		emit_test(site, test->left, fails);
		emit_test(site, test->right, fails);
	} else if (offload__can_compare(site->offload, test)) {
		if (test->domain == EXPR_STRINGS)
			compare_strings(site, test, fails);
		else
			compare_integers(site, test, fails);
	}
}

void site_code__test(const struct site_code *site, struct label fails)
{
	if (site->offload->test)
		emit_test(site, site->offload->test, fails);
}
