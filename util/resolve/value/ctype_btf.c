/* A ctype over BTF. */
#include <bpf/btf.h>
#include <string.h>

#include "util/resolve/value/ctype.h"

static const struct ctype_source btf_source;

static const char *name_at(const struct btf *btf, uint32_t offset)
{
	const char *name = btf__name_by_offset(btf, offset);

	return name && *name ? name : NULL;
}

static const struct btf_type *record_of(const struct ctype *type)
{
	return btf__type_by_id(type->btf, type->id);
}

static enum ctype_kind integer_kind(const struct btf_type *record, const char *name)
{
	if (btf_int_encoding(record) & BTF_INT_BOOL)
		return CTYPE_BOOL;
	return g_strcmp0(name, "char") ? CTYPE_INTEGER : CTYPE_CHAR;
}

/* btf__resolve_type() will not end at a struct that is only declared. */
static uint32_t peel(const struct btf *btf, uint32_t id, struct ctype *type)
{
	enum {
		LONGEST_CHAIN = 32
	};
	const struct btf_type *record;

	for (int i = 0; i < LONGEST_CHAIN && (record = btf__type_by_id(btf, id)); i++) {
		if (!btf_is_mod(record) && !btf_is_typedef(record))
			return id;
		type->is_const |= btf_is_const(record);
		type->is_big_endian |= ctype__names_big_endian(name_at(btf, record->name_off));
		id = record->type;
	}
	return 0;
}

struct ctype ctype__from_btf(const struct btf *btf, uint32_t id)
{
	struct ctype type = { .source = &btf_source, .btf = btf };
	const struct btf_type *record;
	int64_t size;

	type.id = peel(btf, id, &type);
	record = record_of(&type);
	size = btf__resolve_size(btf, type.id);
	type.name = name_at(btf, record->name_off);
	type.size = (uint64_t)MAX(size, 0);
	if (btf_is_int(record)) {
		type.kind = integer_kind(record, type.name);
		type.is_signed = btf_int_encoding(record) & BTF_INT_SIGNED;
	} else if (btf_is_any_enum(record)) {
		type.kind = CTYPE_ENUM;
		type.is_signed = btf_kflag(record);
	} else if (btf_is_array(record)) {
		type.kind = CTYPE_ARRAY;
		type.count = btf_array(record)->nelems;
	} else if (btf_is_composite(record) || btf_is_fwd(record)) {
		type.kind = CTYPE_STRUCT;
		type.is_declaration = btf_is_fwd(record);
	} else {
		type.kind = btf_is_ptr(record)		? CTYPE_POINTER
			    : btf_is_float(record)	? CTYPE_FLOAT
			    : btf_is_func_proto(record) ? CTYPE_FUNCTION
							: CTYPE_VOID;
	}
	return type;
}

/* Functions and structs by name, the first with a leading "(". A name that is used twice has 0. */
static GHashTable *index_names(const struct btf *btf)
{
	GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const struct btf *base = btf__base_btf(btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *record = btf__type_by_id(btf, id);
		const char *name = name_at(btf, record->name_off);
		char *key;

		if (!name || (!btf_is_func(record) && !btf_is_composite(record)))
			continue;
		key = g_strconcat(btf_is_func(record) ? "(" : "", name, NULL);
		g_hash_table_replace(index, key,
				     GUINT_TO_POINTER(g_hash_table_contains(index, key) ? 0 : id));
	}
	return index;
}

bool ctype__find_in_btf(struct resolver *resolver, enum ctype_kind kind, const char *name,
			struct ctype *ret)
{
	g_autofree char *key = g_strconcat(kind == CTYPE_FUNCTION ? "(" : "", name, NULL);
	const struct btf *btf = NULL;
	uint32_t id;

	error__free(target__btf(resolver->target, &btf));
	if (!btf)
		return false;
	if (!resolver->btf_names)
		resolver->btf_names =
			arena__own(resolver->scratch, g_hash_table_unref, index_names(btf));
	id = GPOINTER_TO_UINT(g_hash_table_lookup(resolver->btf_names, key));
	/* A module's BTF leaves out the structs that the kernel's has. */
	if (!id && kind == CTYPE_STRUCT && btf__base_btf(btf)) {
		const int shared =
			btf__find_by_name_kind(btf__base_btf(btf), name, BTF_KIND_STRUCT);

		id = (uint32_t)MAX(shared, 0);
	}
	if (id)
		*ret = ctype__from_btf(btf, kind == CTYPE_FUNCTION ? btf__type_by_id(btf, id)->type
								   : id);
	return id;
}

bool ctype__has_btf(struct resolver *resolver)
{
	const struct btf *btf = NULL;

	error__free(target__btf(resolver->target, &btf));
	return btf;
}

static bool has_enumerator(const struct btf *btf, const struct btf_type *record, const char *name)
{
	for (uint32_t i = 0; btf_is_any_enum(record) && i < btf_vlen(record); i++)
		if (!g_strcmp0(name,
			       name_at(btf, btf_is_enum64(record) ? btf_enum64(record)[i].name_off
								  : btf_enum(record)[i].name_off)))
			return true;
	return false;
}

/* Returns the type that the record @id gives to @name, or 0. */
static uint32_t type_named(const struct btf *btf, uint32_t id, enum name_space space,
			   const char *name)
{
	const struct btf_type *record = btf__type_by_id(btf, id);
	const bool is_in_space =
		space == NAMES_OF_TAGS
			? btf_is_composite(record) || (btf_is_any_enum(record) && btf_vlen(record))
		: space == NAMES_OF_TYPES
			? btf_is_typedef(record) || btf_is_int(record) || btf_is_float(record)
			: btf_is_var(record);

	if (space == NAMES_OF_ENUMERATORS)
		return has_enumerator(btf, record, name) ? id : 0;
	if (!is_in_space || g_strcmp0(name, name_at(btf, record->name_off)))
		return 0;
	return btf_is_var(record) ? record->type : id;
}

/* A module's own meaning of a name hides the kernel's. */
static uint32_t search(const struct btf *btf, enum name_space space, const char *name)
{
	const struct btf *base = btf__base_btf(btf);
	uint32_t found = 0;

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const uint32_t type = type_named(btf, id, space, name);

		if (type && found &&
		    ctype__from_btf(btf, type).id != ctype__from_btf(btf, found).id)
			return 0;
		found = type ?: found;
	}
	return found || !base ? found : search(base, space, name);
}

bool ctype__find_named_in_btf(struct resolver *resolver, enum name_space space, const char *name,
			      struct ctype *ret)
{
	char *key = arena__printf(resolver->scratch, "btf %d %s", space, name);
	const struct btf *btf = NULL;
	void *id;

	error__free(target__btf(resolver->target, &btf));
	if (!btf)
		return false;
	if (!g_hash_table_lookup_extended(resolver->definitions, key, NULL, &id)) {
		id = GUINT_TO_POINTER(search(btf, space, name));
		g_hash_table_insert(resolver->definitions, key, id);
	}
	if (id)
		*ret = ctype__from_btf(btf, GPOINTER_TO_UINT(id));
	return id;
}

bool resolver__find_per_cpu(struct resolver *resolver, const char *name, uint64_t *ret)
{
	const struct btf_type *section;
	const struct btf *btf = NULL;
	int id;

	error__free(target__btf(resolver->target, &btf));
	id = btf ? btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC) : -1;
	section = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;
	for (uint32_t i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *entry = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, entry->type);

		if (variable && !g_strcmp0(name_at(btf, variable->name_off), name)) {
			*ret = entry->offset;
			return true;
		}
	}
	return false;
}

static struct ctype inner(const struct ctype *type)
{
	const struct btf_type *record = record_of(type);

	if (btf_is_array(record))
		return ctype__from_btf(type->btf, btf_array(record)->type);
	return ctype__from_btf(type->btf,
			       btf_is_ptr(record) || btf_is_func_proto(record) ? record->type : 0);
}

static struct ctype_field read_field(const struct btf *btf, const struct btf_type *record,
				     uint32_t index)
{
	if (btf_is_func_proto(record))
		return (struct ctype_field){ name_at(btf, btf_params(record)[index].name_off),
					     ctype__from_btf(btf, btf_params(record)[index].type) };
	return (struct ctype_field){ name_at(btf, btf_members(record)[index].name_off),
				     ctype__from_btf(btf, btf_members(record)[index].type),
				     btf_member_bit_offset(record, index),
				     btf_member_bitfield_size(record, index) };
}

static void list_fields(const struct ctype *type, GArray *fields)
{
	const struct btf_type *record = record_of(type);

	for (uint32_t i = 0; i < btf_vlen(record) && !btf_is_fwd(record); i++) {
		const struct ctype_field field = read_field(type->btf, record, i);

		g_array_append_val(fields, field);
	}
}

static void list_enumerators(const struct ctype *type, GArray *enumerators)
{
	const struct btf_type *record = record_of(type);

	for (uint32_t i = 0; i < btf_vlen(record); i++) {
		const bool is_wide = btf_is_enum64(record);
		const struct enumerator enumerator = {
			name_at(type->btf, is_wide ? btf_enum64(record)[i].name_off
						   : btf_enum(record)[i].name_off),
			is_wide ? (int64_t)btf_enum64_value(&btf_enum64(record)[i])
				: btf_enum(record)[i].val
		};

		if (enumerator.name)
			g_array_append_val(enumerators, enumerator);
	}
}

static const void *identity(const struct ctype *type)
{
	return record_of(type);
}

static const struct ctype_source btf_source = { inner, list_fields, list_enumerators, identity };
