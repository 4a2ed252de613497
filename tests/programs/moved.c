/* Functions whose probes move to emulated instructions. It prints what they should report. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define PROBED __attribute__((noipa))

long total = 77;
static volatile long sink;

#ifdef __x86_64__
#define FUNCTION(name, code) \
	__asm__(".text; .type " #name ", @function; " #name ": .cfi_startproc; endbr64; " code \
		"; .cfi_endproc; .size " #name ", . - " #name); \
	long name(long a, long b);

/* Each way out has a result of its own, which is known before the branch. */
#define BRANCH(condition) \
	FUNCTION(if_##condition, "mov $1, %ecx; xor %edx, %edx; cmp %rsi, %rdi; nop; j" #condition " 1f; " \
				 "mov %rdx, %rax; ret; 1: mov %rcx, %rax; ret")
#define CONDITIONS(X) X(o) X(no) X(b) X(ae) X(e) X(ne) X(be) X(a) X(s) X(ns) X(p) X(np) X(l) X(ge) X(le) X(g)
CONDITIONS(BRANCH)

/* Its first branch runs once for each round. */
FUNCTION(rounds, "mov %rdi, %rax; 1: dec %rax; jnz 1b; ret")
/* Its first argument survives only in another register, and its second not at all. */
FUNCTION(shuffle, "mov %rdi, %rcx; xor %edi, %edi; imul %rsi, %rsi; test %rsi, %rsi; jz 1f; inc %rdi; 1: mov %rdi, %rax; ret")
/* The second enters the first halfway. */
FUNCTION(outer, "mov %rdi, %rsi; 7: cmp $5, %rsi; jb 1f; inc %rsi; 1: mov %rsi, %rax; ret")
FUNCTION(joiner, "jmp 7b")
/* Its table has two cases. The word after those seems to name a third. */
FUNCTION(cases, "cmp $1, %edi; ja 3f; lea 4f(%rip), %rax; movslq (%rax,%rdi,4), %rcx; add %rax, %rcx; jmp *%rcx; "
		"1: nop; 2: nop; 3: ret; .pushsection .rodata; 4: .long 1b - 4b, 2b - 4b, 3b - 4b; .popsection")

static void branch(const char *name, long (*function)(long, long))
{
	static const long values[] = { LONG_MIN, -1, 0, 1, 3, LONG_MAX };
	long taken = 0;

	for (int i = 0; i < 36; i++)
		taken += function(values[i / 6], values[i % 6]);
	printf("%s %ld\n", name, taken);
}

static void assembler(void)
{
#define RUN(condition) branch("if_" #condition, if_##condition);
	CONDITIONS(RUN)
	rounds(9, 0);
	shuffle(11, 12);
	outer(1, 1);
	joiner(1, 1);
}
#else
static void assembler(void)
{
}
#endif

PROBED long helper(long number)
{
	return number + sink;
}

PROBED long framed(long first, const char *text)
{
	return helper(first) + helper(*text) + total;
}

PROBED long stores(long *slot)
{
	*slot += 100;
	return *slot > 1000 ? helper(*slot) + 1 : 0;
}

PROBED long loads(const long *pointer)
{
	return *pointer > 0 ? helper(1) + 1 : 0;
}

/* Nothing between its last call and its return is emulated. */
PROBED long measures(const char *text, long depth)
{
	if (depth < 0)
		return -1;
	depth = depth ? measures(text, depth - 1) ^ 1 : 0;
	return depth + (long)strlen(text + sink) * 3;
}

PROBED long pointed_at(const char *text)
{
	return (long)strlen(text) + 1;
}

/* The exits that these two share with the functions above must stay there. Nothing calls the first. */
PROBED long idle_jumper(const char *text)
{
	return measures(text, 1);
}

PROBED long busy_jumper(const char *text)
{
	return pointed_at(text + 1);
}

static long (*volatile pointer)(const char *) = pointed_at;

int main(int argc, char **argv)
{
	long slot = 5;

	if (argc > 1)
		return (int)loads((const long *)strchr(argv[1], '?'));
	assembler();
	framed(41, "text");
	stores(&slot);
	sink = measures("four", 2) * measures("", -1) * 0;
	sink = busy_jumper("_a") * pointer("bc") * 0;
	return 0;
}
