/* No-ops of five bytes. Each label names where a probe belongs. */
#include <sys/sdt.h>

#define NOP5 ".byte 0x0f, 0x1f, 0x44, 0, 0\n"
#define KEEP __attribute__((noipa))

KEEP int in_line(volatile int n)
{
	n++;
	__asm__ volatile(NOP5 "past_line:");
	return n;
}

#undef _SDT_NOP
#define _SDT_NOP nopw 1(%%rax)
KEEP int in_marker(volatile int n)
{
	STAP_PROBE(nops, marker);
	__asm__ volatile("past_marker:");
	return n;
}

__asm__(".text\n.type at_entry,@function\nat_entry:" NOP5 "past_entry: ret\n.size at_entry,.-at_entry\n"
	".type before_loop,@function\nbefore_loop:" NOP5 "1: dec %edi\njnz 1b\nret\n"
	".size before_loop,.-before_loop\n"
	".type hemmed_in,@function\nhemmed_in: mov %edi,-8(%rsp)\n1:" NOP5 "2: dec %edi\njz 1b\njs 2b\nret\n"
	".size hemmed_in,.-hemmed_in");

int main(void) { return 0; }
