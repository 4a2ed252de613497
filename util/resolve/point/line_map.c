#include "util/resolve/point/line_map.h"

#include "util/base/source_path.h"

static void set_lines(struct line_map *map, uint64_t start, uint64_t end, const char *file,
		      unsigned int line)
{
	const struct body *body = map->cfg->body;

	if (line && !source_path__same(file, map->file))
		line = LINE_FOREIGN;
	for (size_t i = body__find_from(body, start);
	     i < body->instructions->len && body__at(body, i)->address < end; i++)
		map->lines[i] = line;
}

static void add_rows(struct line_map *map)
{
	const struct line_rows *rows = &map->rows;

	die_for_each_range (start, end, &map->function) {
		for (size_t i = MAX(line_rows__find(rows, start + 1), 1) - 1; i + 1 < rows->count;
		     i++) {
			const struct line_row row = line_rows__get(rows, i);

			if (row.address >= end)
				break;
			if (!row.ends_sequence)
				set_lines(map, MAX(row.address, start),
					  MIN(line_rows__get(rows, i + 1).address, end), row.file,
					  row.line);
		}
	}
}

/* What is inlined into the function belongs to the line of its call. */
static void add_inlined(struct line_map *map, Dwarf_Die *scope, int depth)
{
	die_for_each_child (child, scope) {
		if (dwarf_tag(child) == DW_TAG_lexical_block && depth)
			add_inlined(map, child, depth - 1);
		if (dwarf_tag(child) != DW_TAG_inlined_subroutine)
			continue;
		die_for_each_range (start, end, child)
			set_lines(map, start, end, die__file(child, DW_AT_call_file),
				  die__number(child, DW_AT_call_line));
	}
}

static void add_headings(struct line_map *map)
{
	g_autoptr(GArray) instances = array__new(Dwarf_Die);

	die__list_instances(&map->function, instances);
	array_for_each (Dwarf_Die, instance, instances) {
		const unsigned int line = die__number(instance, DW_AT_decl_line);

		if (source_path__same(die__file(instance, DW_AT_decl_file), map->file))
			g_array_append_val(map->headings, line);
	}
}

struct line_map *line_map__new(struct resolver *resolver, const struct srcloc *srcloc,
			       const char *file)
{
	struct line_map *map = g_new(struct line_map, 1);
	const struct body *body = body__of(resolver, srcloc);

	*map = (struct line_map){ cfg__of(resolver, body),
				  srcloc->function,
				  srcloc->subprogram,
				  file,
				  .lines = g_new(unsigned int, body->instructions->len),
				  .headings = array__new(unsigned int) };
	map->rows = line_rows__of(&map->function);
	for (guint i = 0; i < body->instructions->len; i++)
		map->lines[i] = LINE_FOREIGN;
	add_rows(map);
	add_inlined(map, &map->function, DIE_DEPTH_LIMIT);
	add_headings(map);
	return map;
}

void line_map__free(struct line_map *map)
{
	if (!map)
		return;
	g_clear_pointer(&map->starts, g_array_unref);
	g_array_unref(map->headings);
	g_free(map->lines);
	g_free(map);
}

unsigned int line_map__bottom(const struct line_map *map, unsigned int line)
{
	unsigned int bottom = LINE_FOREIGN;

	array_for_each (const unsigned int, heading, map->headings)
		if (*heading > line)
			bottom = MIN(bottom, *heading);
	return bottom;
}

const GArray *line_map__starts(struct line_map *map)
{
	const struct line_rows *rows = &map->rows;

	if (map->starts)
		return map->starts;
	map->starts = array__new(struct line_start);
	die_for_each_range (start, end, &map->subprogram) {
		for (size_t i = line_rows__find(rows, start), last = line_rows__find(rows, end);
		     i < last; i++) {
			const struct line_row row = line_rows__get(rows, i);
			const int block =
				row.is_statement ? cfg__block_at(map->cfg, row.address) : -1;

			if (block >= 0 && source_path__same(row.file, map->file))
				array__push(map->starts, line_start, row.address,
					    line_rows__view(rows, i), row.line, row.column, block);
		}
	}
	return map->starts;
}
