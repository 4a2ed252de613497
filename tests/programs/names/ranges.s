# A function as BOLT describes it: DW_AT_low_pc is 0, and DW_AT_ranges has the code.
	.text
	.globl main
	.type main, @function
main:	.cfi_startproc
	xorl %eax, %eax
	ret
	.cfi_endproc
.Lend:	.size main, . - main

	.section .debug_abbrev
	.byte 1, 0x11, 1	# compile_unit: language, low_pc, ranges
	.byte 0x13, 0x0b, 0x11, 0x01, 0x55, 0x17, 0, 0
	.byte 2, 0x2e, 0	# subprogram: name, low_pc, ranges
	.byte 0x03, 0x08, 0x11, 0x01, 0x55, 0x17, 0, 0
	.byte 0

	.section .debug_info
	.long 2f - 1f
1:	.short 4
	.long .debug_abbrev
	.byte 8
	.byte 1, 0x0c
	.quad 0
	.long .debug_ranges
	.byte 2
	.string "main"
	.quad 0
	.long .debug_ranges
	.byte 0
2:
	.section .debug_ranges
	.quad main, .Lend, 0, 0

	.section .note.GNU-stack, "", @progbits
