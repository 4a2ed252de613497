#include "util/resolve/code/cfi.h"

#include <dwarf.h>

struct cfa_rule cfa_rule__at(struct resolver *resolver, uint64_t address)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);
	Dwarf_Op *ops;
	size_t count;

	if (!frame || dwarf_frame_cfa(frame, &ops, &count) || !count)
		return cfa_rule__at_entry(resolver->arch);
	if (count != 1 || ops->atom != DW_OP_bregx)
		return (struct cfa_rule){ ARCH_REGISTER_LIMIT };
	return (struct cfa_rule){ ops->number, (int64_t)ops->number2 };
}

bool frame__has_rules(struct resolver *resolver, uint64_t address)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);

	return frame;
}

bool frame__saves(struct resolver *resolver, uint64_t address, int number)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);
	Dwarf_Op room[3], *ops;
	size_t count;

	return frame && !dwarf_frame_register(frame, number, room, &ops, &count) && count;
}

bool frame__is_bare(struct resolver *resolver, uint64_t address)
{
	return cfa_rule__equal(cfa_rule__at(resolver, address), cfa_rule__at_entry(resolver->arch));
}

/* A program's or a thread's first function says that its return address is undefined. */
bool frame__is_called(struct resolver *resolver, uint64_t address)
{
	g_autoptr(Dwarf_Frame) frame = target__frame_at(resolver->target, address);
	Dwarf_Op room[3], *ops;
	size_t count;

	if (!frame || dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room,
					   &ops, &count))
		return true;
	return (count || !ops) && frame__is_bare(resolver, address);
}
