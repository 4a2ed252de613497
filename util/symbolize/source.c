#include "util/symbolize/source.h"

#include "util/target/debug.h"

void source__locate(struct target *target, uint64_t address, struct arena *arena G_GNUC_UNUSED,
		    struct frame *frame, GArray *inlined G_GNUC_UNUSED)
{
	struct error *err = target__need_dwarf(target);
	Dwarf_Line *line = NULL;
	Dwarf_Die unit;
	int number = 0;

	if (!err && target__unit_at(target, address, &unit))
		line = dwarf_getsrc_die(&unit, address);
	error__free(err);
	if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
		frame->file = dwarf_linesrc(line, NULL, NULL);
		frame->line = number;
	}
}
