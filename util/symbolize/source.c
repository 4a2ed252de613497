#include "util/symbolize/source.h"

#include <string.h>

#include "util/resolve/dwarf/die.h"
#include "util/target/debug.h"
#include "util/target/symbols.h"

static const char *function_name(Dwarf_Die *die, struct arena *arena)
{
	const char *linkage_name = die__names(die).linkage_name;

	return (linkage_name ? arena__adopt(arena, symbol__demangle(linkage_name, false)) : NULL)
		       ?: dwarf_diename(die);
}

/* Whether @symbol is the compiler's own copy or part of @name, such as NAME.isra.0 or NAME.cold. */
static bool is_clone_of(const char *symbol, const char *name)
{
	return name && g_str_has_prefix(symbol, name) && symbol[strlen(name)] == '.';
}

/* Each function's line is where the next one is inlined, and the last has the address's own. */
static void add_inlined(Dwarf_Die scope, uint64_t address, struct arena *arena, struct frame *frame,
			GArray *inlined)
{
	struct frame inner = *frame;

	inner.is_inlined = true;
	for (Dwarf_Die copy; die__inlined_at(&scope, address, &copy); scope = copy) {
		frame->file = die__file(&copy, DW_AT_call_file);
		frame->line = die__number(&copy, DW_AT_call_line);
		inner.function = function_name(&copy, arena);
		g_array_prepend_val(inlined, inner);
		frame = &g_array_index(inlined, struct frame, 0);
	}
}

void source__locate(struct target *target, uint64_t address, struct arena *arena,
		    struct frame *frame, GArray *inlined)
{
	struct error *err = target__need_dwarf(target);
	Dwarf_Die unit, host;
	Dwarf_Line *line;
	int number = 0;

	if (err || !target__unit_at(target, address, &unit)) {
		error__free(err);
		return;
	}
	line = dwarf_getsrc_die(&unit, address);
	if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
		frame->file = dwarf_linesrc(line, NULL, NULL);
		frame->line = number;
	}
	if (!target__function_in(target, &unit, address, &host))
		return;
	if (!frame->function || is_clone_of(frame->function, dwarf_diename(&host)))
		frame->function = function_name(&host, arena);
	add_inlined(host, address, arena, frame, inlined);
}
