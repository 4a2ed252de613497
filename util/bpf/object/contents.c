#include "util/bpf/object/contents.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <string.h>

#include "util/resolve/value/ctype.h"

enum {
	SHORT_ARRAY = 16
};

struct walk {
	const struct entry_visitor *visitor;
	const struct btf *btf;
	struct resolver converter; /* of types, which takes only its arena and its table */
};

/* How to read one map. */
struct table {
	const struct bpf_map *map;
	const struct type *key_type, *value_type;
	size_t key_size, value_size; /* the second with the copies of all CPUs */
	bool is_per_cpu, hides_zeros;
};

static struct type *walk__array_of(struct walk *walk, const struct type *element, size_t count)
{
	const struct type array = { TYPE_ARRAY, element->size * count, .count = count,
				    .element = element };

	return arena__copy(walk->converter.arena, &array, sizeof(array));
}

/* A map that gives only a size holds plain numbers or bytes. */
static const struct type *walk__type(struct walk *walk, uint32_t id, uint32_t size)
{
	static const struct type byte = { .size = 1, .is_hex = true };

	if (walk->btf && id) {
		const struct ctype source = ctype__from_btf(walk->btf, id);

		if (source.size == size)
			return ctype__to_plan(&walk->converter, &source);
	}
	if (size == 1 || size == 2 || size == 4 || size == 8)
		return arena__copy(walk->converter.arena, &(struct type){ .size = size },
				   sizeof(struct type));
	return walk__array_of(walk, &byte, size);
}

static struct typed_value typed_value__at(const void *bytes, const struct type *type)
{
	struct typed_value typed = { { .bytes = bytes, .size = type->size }, type };

	if (type__is_scalar(type)) {
		memcpy(&typed.value.number, bytes, type->size);
		typed.value.number = type__normalize(type, typed.value.number);
	}
	return typed;
}

/* The kernel pads each CPU's copy to 8 bytes. This closes the gaps, and adds up integers. */
static struct typed_value table__value(const struct table *table, uint8_t *bytes)
{
	const struct type *each = table->value_type->element;
	struct typed_value sum = { .type = each };

	if (!table->is_per_cpu)
		return typed_value__at(bytes, table->value_type);
	for (size_t cpu = 0, count = table->value_type->count; cpu < count; cpu++) {
		memmove(bytes + cpu * each->size, bytes + cpu * (table->value_size / count),
			each->size);
		sum.value.number += typed_value__at(bytes + cpu * each->size, each).value.number;
	}
	return each->kind == TYPE_INTEGER ? sum : typed_value__at(bytes, table->value_type);
}

static int table__compare_keys(const void *a, const void *b, void *context)
{
	const struct type *type = ((const struct table *)context)->key_type;
	const uint64_t sign = type->is_signed ? 1ULL << 63 : 0;

	if (!type__is_scalar(type))
		return memcmp(a, b, type->size);
	return COMPARE(typed_value__at(a, type).value.number ^ sign,
		       typed_value__at(b, type).value.number ^ sign);
}

static GArray *table__keys(const struct table *table)
{
	GArray *keys = g_array_new(FALSE, FALSE, table->key_size);
	g_autofree void *key = g_malloc(table->key_size);

	while (keys->len < bpf_map__max_entries(table->map) &&
	       !bpf_map_get_next_key(bpf_map__fd(table->map), keys->len ? key : NULL, key))
		g_array_append_vals(keys, key, 1);
	g_array_sort_with_data(keys, table__compare_keys, (void *)table);
	return keys;
}

static bool is_all_zero(const uint8_t *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

static struct error *walk__table(const struct walk *walk, const struct table *table)
{
	g_autoptr(GArray) keys = table__keys(table);
	g_autofree uint8_t *value = g_malloc(table->value_size);

	for (size_t i = 0; i < keys->len; i++) {
		const char *key_bytes = keys->data + i * table->key_size;
		const struct typed_value key = typed_value__at(key_bytes, table->key_type);

		if (bpf_map_lookup_elem(bpf_map__fd(table->map), key_bytes, value) ||
		    (table->hides_zeros && is_all_zero(value, table->value_size)))
			continue;
		TRY(walk->visitor->visit(walk->visitor->context,
					 &(struct map_entry){ bpf_map__name(table->map), &key,
							      table__value(table, value) }));
	}
	return NULL;
}

static struct error *walk__map(struct walk *walk, const struct bpf_map *map)
{
	const enum bpf_map_type type = bpf_map__type(map);
	const bool is_array = type == BPF_MAP_TYPE_ARRAY || type == BPF_MAP_TYPE_PERCPU_ARRAY;
	struct table table = {
		.map = map,
		.key_size = bpf_map__key_size(map),
		.value_size = bpf_map__value_size(map),
		.is_per_cpu = type == BPF_MAP_TYPE_PERCPU_ARRAY ||
			      type == BPF_MAP_TYPE_PERCPU_HASH ||
			      type == BPF_MAP_TYPE_LRU_PERCPU_HASH,
		.hides_zeros = is_array && bpf_map__max_entries(map) > SHORT_ARRAY,
	};

	if (!is_array && !table.is_per_cpu && type != BPF_MAP_TYPE_HASH &&
	    type != BPF_MAP_TYPE_LRU_HASH && type != BPF_MAP_TYPE_LPM_TRIE)
		return NULL;
	table.key_type = walk__type(walk, bpf_map__btf_key_type_id(map), table.key_size);
	table.value_type = walk__type(walk, bpf_map__btf_value_type_id(map), table.value_size);
	if (table.is_per_cpu) {
		table.value_type =
			walk__array_of(walk, table.value_type, libbpf_num_possible_cpus());
		table.value_size = (table.value_size + 7) / 8 * 8 * table.value_type->count;
	}
	return walk__table(walk, &table);
}

static struct error *walk__variables(struct walk *walk, const struct bpf_map *map,
				     const struct btf_type *section)
{
	const size_t size = bpf_map__value_size(map);
	g_autofree uint8_t *data = g_malloc(size);

	if (bpf_map_lookup_elem(bpf_map__fd(map), &(uint32_t){ 0 }, data))
		return error__system(errno, "Cannot read the BPF map %s", bpf_map__name(map));
	for (size_t i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(walk->btf, place->type);
		struct map_entry entry = { 0 };

		if (!variable || !place->size || (uint64_t)place->offset + place->size > size)
			continue;
		entry.name = btf__name_by_offset(walk->btf, variable->name_off) ?: "";
		entry.value = typed_value__at(data + place->offset,
					      walk__type(walk, variable->type, place->size));
		TRY(walk->visitor->visit(walk->visitor->context, &entry));
	}
	return NULL;
}

struct error *user_object__for_each_entry(const struct user_object *object,
					  const struct entry_visitor *visitor)
{
	autofree(arena) arena = arena__new();
	g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
	struct walk walk = { visitor,
			     bpf_object__btf(object->bpf),
			     { .arena = arena, .types = types } };
	struct bpf_map *map;

	bpf_object__for_each_map (map, object->bpf) {
		const struct btf_type *type =
			walk.btf ? btf__type_by_id(walk.btf, bpf_map__btf_value_type_id(map))
				 : NULL;

		if (bpf_map__fd(map) < 0 || bpf_map__map_flags(map) & BPF_F_RDONLY_PROG)
			continue;
		TRY(type && btf_is_datasec(type) ? walk__variables(&walk, map, type)
						 : walk__map(&walk, map));
	}
	return NULL;
}
