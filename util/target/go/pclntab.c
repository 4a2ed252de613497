/* The layouts are those of pcHeader, moduledata, _func and inlinedCall in Go's runtime package. */
#include "util/target/go/pclntab.h"

#include "util/base/array.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
	WORD = 8,
	/* Words of moduledata: */
	MODULE_FUNCTION_NAMES = 1,
	MODULE_TEXT = 22,
	MODULE_FUNCDATA = 38, /* two later from Go 1.20 */
	INLINED_CALLS_PCDATA = 2,
	INLINE_TREE_FUNCDATA = 3,
	FLAG_TOP_FRAME = 1,
};

static struct cursor cursor__from(struct cursor all, uint64_t offset)
{
	cursor__skip(&all, offset);
	return all;
}

static struct cursor cursor_at(const struct elf_file *file, uint64_t address)
{
	const struct section *section = elf_file__section_at(file, address);

	if (!section || !section->data)
		return (struct cursor){ .overran = true };
	return cursor__from(cursor__over(section->data, section->size),
			    address - section->header.sh_addr);
}

static uint64_t number_at(struct cursor all, uint64_t offset, size_t size)
{
	cursor__skip(&all, offset);
	return cursor__number(&all, size);
}

static const char *string_at(struct cursor all, uint64_t offset)
{
	const char *text;

	cursor__skip(&all, offset);
	text = cursor__string(&all);
	return all.overran || !*text ? NULL : text;
}

/* In a position-independent program, a pointer may be only in its relocation. */
static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
	const uint64_t pointer = number_at(cursor_at(file, address), 0, WORD);

	array_for_each (const struct section, table, file->sections)
		for (size_t at = 0; !pointer && table->header.sh_type == SHT_RELA && table->data &&
				    at + sizeof(Elf64_Rela) <= table->size;
		     at += sizeof(Elf64_Rela))
			if (bytes__number(table->data + at, WORD) == address)
				return bytes__number(
					table->data + at + offsetof(Elf64_Rela, r_addend), WORD);
	return pointer;
}

/* moduledata starts with pointers to the table's header and to its names. Returns 0 if none does.
 */
static uint64_t find_module_data(const struct elf_file *file, uint64_t header, uint64_t names)
{
	array_for_each (const struct section, section, file->sections) {
		const bool is_relocations = section->header.sh_type == SHT_RELA;

		if (!section->data || (!is_relocations && !(section->header.sh_flags & SHF_WRITE)))
			continue;
		for (size_t at = is_relocations ? offsetof(Elf64_Rela, r_addend) : 0;
		     at + WORD <= section->size; at += is_relocations ? sizeof(Elf64_Rela) : WORD) {
			uint64_t address = section->header.sh_addr + at;

			if (bytes__number(section->data + at, WORD) != header)
				continue;
			if (is_relocations)
				address = bytes__number(
					section->data + at - offsetof(Elf64_Rela, r_addend), WORD);
			if (pointer_at(file, address + (uint64_t)MODULE_FUNCTION_NAMES * WORD) ==
			    names)
				return address;
		}
	}
	return 0;
}

static bool open_at(const struct elf_file *file, uint64_t address, struct pclntab *ret)
{
	const struct cursor all = cursor_at(file, address);
	struct cursor in = all;
	const uint64_t magic = cursor__number(&in, 6);
	struct cursor *const parts[] = { &ret->names, &ret->units, &ret->files, &ret->values,
					 &ret->functions };
	uint64_t module;

	*ret = (struct pclntab){ file, magic == MAGIC_1_20, cursor__number(&in, 1) };
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor__number(&in, 1) != WORD)
		return false;
	ret->function_count = cursor__number(&in, WORD);
	cursor__skip(&in, (uint64_t)2 * WORD);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		*parts[i] = cursor__from(all, cursor__number(&in, WORD));
	if (in.overran || ret->names.overran ||
	    ret->function_count >= cursor__left(&ret->functions) / WORD)
		return false;
	module = find_module_data(file, address, address + (uint64_t)(ret->names.at - all.at));
	if (!module)
		return false;
	ret->text = pointer_at(file, module + (uint64_t)MODULE_TEXT * WORD);
	ret->funcdata = pointer_at(
		file, module + (uint64_t)(MODULE_FUNCDATA + 2 * ret->has_start_lines) * WORD);
	return true;
}

/* An external linker puts the table of a position-independent program among its other data. */
bool pclntab__open(const struct elf_file *file, struct pclntab *ret)
{
	if (!elf_file__section(file, ".go.buildinfo"))
		return false;
	array_for_each (const struct section, section, file->sections) {
		if (!section->data || !(g_str_has_suffix(section->name, ".gopclntab") ||
					!strcmp(section->name, ".data.rel.ro")))
			continue;
		for (size_t at = 0; at + WORD <= section->size; at += WORD)
			if ((bytes__number(section->data + at, 4) | 1) == MAGIC_1_20 &&
			    open_at(file, section->header.sh_addr + at, ret))
				return true;
	}
	return false;
}

bool pclntab__function(const struct pclntab *table, uint64_t index, struct go_function *ret)
{
	struct cursor in =
		cursor__from(table->functions, number_at(table->functions, index * WORD + 4, 4));
	uint64_t pcdata_count, funcdata_count, tree;

	*ret = (struct go_function){ table->text + cursor__number(&in, 4) };
	ret->end = table->text + number_at(table->functions, (index + 1) * WORD, 4);
	ret->name = string_at(table->names, cursor__number(&in, 4));
	cursor__skip(&in, 8);
	ret->frame_sizes = cursor__number(&in, 4);
	ret->files = cursor__number(&in, 4);
	ret->lines = cursor__number(&in, 4);
	pcdata_count = cursor__number(&in, 4);
	ret->unit = cursor__number(&in, 4);
	ret->start_line = table->has_start_lines ? cursor__number(&in, 4) : 0;
	ret->is_outermost = cursor__number(&in, 3) >> 8 & FLAG_TOP_FRAME;
	funcdata_count = cursor__number(&in, 1);
	tree = number_at(in, (pcdata_count + INLINE_TREE_FUNCDATA) * 4, 4);
	if (pcdata_count > INLINED_CALLS_PCDATA && funcdata_count > INLINE_TREE_FUNCDATA &&
	    tree != UINT32_MAX) {
		ret->inlined_calls = number_at(in, (uint64_t)INLINED_CALLS_PCDATA * 4, 4);
		ret->inline_tree = table->funcdata + tree;
	}
	return !in.overran && ret->name && ret->entry < ret->end;
}

bool pclntab__inlined_call(const struct pclntab *table, const struct go_function *function,
			   int32_t index, struct go_inlined_call *ret)
{
	const uint64_t size = table->has_start_lines ? 16 : 20;
	struct cursor in = cursor_at(table->file, function->inline_tree + (uint64_t)index * size);

	cursor__skip(&in, table->has_start_lines ? 4 : 12);
	ret->name = string_at(table->names, cursor__number(&in, 4));
	ret->parent_pc = function->entry + cursor__number(&in, 4);
	ret->start_line = table->has_start_lines ? cursor__number(&in, 4) : 0;
	return !in.overran && ret->name && ret->parent_pc < function->end;
}

/* Each step is a zigzag change of the value, and the distance for which the result holds. */
void pclntab__values(const struct pclntab *table, const struct go_function *function,
		     uint32_t offset, GArray *values)
{
	struct cursor in = cursor__from(table->values, offset);
	struct pc_value step = { function->entry, -1 };

	g_array_set_size(values, 0);
	while (offset && step.start < function->end) {
		const uint32_t change = cursor__leb128(&in);
		const uint64_t distance = (uint32_t)cursor__leb128(&in) * (uint64_t)table->quantum;

		if (in.overran || !distance || (!change && values->len))
			break;
		step.value = (int32_t)((uint32_t)step.value + (-(change & 1) ^ change >> 1));
		g_array_append_val(values, step);
		step.start = MIN(step.start + distance, function->end);
	}
	step.value = -1;
	g_array_append_val(values, step);
}

const char *pclntab__file(const struct pclntab *table, const struct go_function *function,
			  int32_t number)
{
	const uint64_t offset =
		number_at(table->units, ((uint64_t)function->unit + (uint32_t)number) * 4, 4);

	return string_at(table->files, offset) ?: "?";
}
