#include "util/bpf/cases.h"

void cases__init(struct cases *cases, struct cookie_field field)
{
	cases->field = field;
	cases->pieces = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
	cases->indexes = g_hash_table_new(g_bytes_hash, g_bytes_equal);
}

void cases__exit(struct cases *cases)
{
	g_hash_table_unref(cases->indexes);
	g_ptr_array_unref(cases->pieces);
}

static uint64_t index_of(struct cases *cases, const void *data, size_t size)
{
	GBytes *piece = g_bytes_new(data, size);
	void *index;

	if (g_hash_table_lookup_extended(cases->indexes, piece, NULL, &index)) {
		g_bytes_unref(piece);
		return GPOINTER_TO_UINT(index);
	}
	g_hash_table_insert(cases->indexes, piece, GUINT_TO_POINTER(cases->pieces->len));
	g_ptr_array_add(cases->pieces, piece);
	return cases->pieces->len - 1;
}

struct error *cases__add(struct cases *cases, struct code *case_code, uint64_t *cookie)
{
	const struct bpf_insn *instructions;
	uint64_t index;
	size_t count;

	TRY(code__finish(case_code, &instructions, &count));
	index = index_of(cases, instructions, count * sizeof(*instructions));
	code__clear(case_code);
	if (index >> cases->field.width)
		return error__new(ERROR_TOO_BIG, "The sites differ too much for one BPF program.");
	*cookie |= index << cases->field.shift;
	return NULL;
}

void cases__emit(const struct cases *cases, struct code *code)
{
	const size_t count = cases->pieces->len;
	g_autofree struct label *labels = g_new(struct label, count);
	const struct label done = code__label(code);

	for (size_t i = 0; i < count; i++)
		labels[i] = code__label(code);
	if (count > 1)
		cookie_field__load(cases->field, code, R0);
	code__switch(code, R0, labels, count);
	for (size_t i = 0; i < count; i++) {
		size_t size;
		const void *data = g_bytes_get_data(cases->pieces->pdata[i], &size);

		code__place(code, labels[i]);
		code__append(code, data, size / sizeof(struct bpf_insn));
		code__goto(code, done);
	}
	code__place(code, done);
}
