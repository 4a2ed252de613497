/* Finds unwind rules. */
#include "util/target/dwarf/debug_info.h"

struct frames {
	Dwarf_CFI *eh_frame; /* or NULL */
};

void frames__free(struct frames *frames)
{
	if (!frames)
		return;
	dwarf_cfi_end(frames->eh_frame);
	g_free(frames);
}

static Dwarf_Frame *look_up(Dwarf_CFI *rules, uint64_t address)
{
	Dwarf_Frame *frame;

	return rules && !dwarf_cfi_addrframe(rules, address, &frame) ? frame : NULL;
}

Dwarf_Frame *target__frame_at(struct target *target, uint64_t address)
{
	struct debug_info *info;
	Dwarf_Frame *frame;

	if (!target->file)
		return NULL;
	if (!target->frames) {
		target->frames = g_new0(struct frames, 1);
		target->frames->eh_frame = dwarf_getcfi_elf(target->file->elf);
	}
	frame = look_up(target->frames->eh_frame, address);
	info = frame ? NULL : target__debug_info(target);
	return info ? look_up(dwarf_getcfi(info->main.dwarf), address) : frame;
}
