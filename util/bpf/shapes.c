#include "util/bpf/shapes.h"

void shapes__init(struct shapes *shapes, struct tag_field field)
{
	shapes->field = field;
	shapes->pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	shapes->indexes = g_hash_table_new(g_bytes_hash, g_bytes_equal);
}

void shapes__exit(struct shapes *shapes)
{
	g_hash_table_unref(shapes->indexes);
	g_ptr_array_unref(shapes->pieces);
}

static uint64_t index_of(struct shapes *shapes, const void *data, size_t size)
{
	GBytes *piece = g_bytes_new(data, size);
	void *index;

	if (g_hash_table_lookup_extended(shapes->indexes, piece, NULL, &index)) {
		g_bytes_unref(piece);
		return GPOINTER_TO_UINT(index);
	}
	g_hash_table_insert(shapes->indexes, piece, GUINT_TO_POINTER(shapes->pieces->len));
	g_ptr_array_add(shapes->pieces, piece);
	return shapes->pieces->len - 1;
}

struct error *shapes__add(struct shapes *shapes, struct code *draft, uint64_t *tag)
{
	const struct bpf_insn *instructions;
	uint64_t index;
	size_t count;

	TRY(code__finish(draft, &instructions, &count));
	index = index_of(shapes, instructions, count * sizeof(*instructions));
	code__clear(draft);
	if (index >> shapes->field.width)
		return error__new(ERROR_TOO_BIG, "The sites differ too much for one BPF program.");
	*tag |= index << shapes->field.shift;
	return NULL;
}

void shapes__emit(const struct shapes *shapes, struct code *code)
{
	const size_t count = shapes->pieces->len;
	g_autofree struct label *cases = g_new(struct label, count);
	const struct label done = code__label(code);

	for (size_t i = 0; i < count; i++)
		cases[i] = code__label(code);
	if (count > 1)
		tag_field__load(shapes->field, code, R0);
	code__switch(code, R0, cases, count);
	for (size_t i = 0; i < count; i++) {
		size_t size;
		const void *data = g_bytes_get_data(shapes->pieces->pdata[i], &size);

		code__place(code, cases[i]);
		code__append(code, data, size / sizeof(struct bpf_insn));
		code__goto(code, done);
	}
	code__place(code, done);
}
