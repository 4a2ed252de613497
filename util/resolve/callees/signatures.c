#include "util/resolve/callees/signatures.h"

#include <bpf/btf.h>

#include "util/target/kernel_btf.h"

/* What the kernel or one module defines. */
struct btf_index {
	struct btf *btf; /* or NULL */
	GHashTable *prototypes; /* IDs, by their function's name */
	GArray *structs; /* of uint32_t */
};

struct signatures {
	struct arena *arena;
	struct btf_index *kernel;
	GHashTable *modules; /* of struct btf_index */
};

static struct btf_index *btf_index__new(struct arena *arena, const char *name, struct btf *base)
{
	struct btf *btf = arena__own(arena, btf__free, kernel_btf__parse(name, base));
	struct btf_index *index = arena__struct(arena, btf_index, btf, arena__text_table(arena),
						arena__array(arena, uint32_t));

	for (uint32_t id = base ? btf__type_cnt(base) : 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_struct(type))
			g_array_append_val(index->structs, id);
		else if (btf_is_func(type))
			g_hash_table_insert(index->prototypes,
					    (void *)btf__name_by_offset(btf, type->name_off),
					    GUINT_TO_POINTER(type->type));
	}
	return index;
}

struct signatures *signatures__open(struct arena *arena)
{
	struct btf_index *kernel = btf_index__new(arena, "vmlinux", NULL);

	return kernel->btf
		       ? arena__struct(arena, signatures, arena, kernel, arena__text_table(arena))
		       : NULL;
}

static const struct btf_index *signatures__index(struct signatures *signatures, const char *module)
{
	struct btf_index *index;

	if (!module)
		return signatures->kernel;
	index = g_hash_table_lookup(signatures->modules, module);
	if (!index) {
		index = btf_index__new(signatures->arena, module, signatures->kernel->btf);
		g_hash_table_insert(signatures->modules, (void *)module, index);
	}
	return index;
}

struct btf_ref signatures__prototype(struct signatures *signatures, const char *module,
				     const char *name)
{
	const struct btf_index *index = signatures__index(signatures, module);

	return (struct btf_ref){ index->btf,
				 GPOINTER_TO_UINT(g_hash_table_lookup(index->prototypes, name)) };
}

/* The kernel has checked its BTF, so there are no circles. */
static const struct btf_type *peel(const struct btf *btf, uint32_t *id)
{
	const struct btf_type *type = btf__type_by_id(btf, *id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, *id = type->type);
	return type;
}

struct btf_ref prototype__part(struct btf_ref prototype, int index)
{
	const struct btf_type *type =
		prototype.id ? btf__type_by_id(prototype.btf, prototype.id) : NULL;

	if (!type || index >= btf_vlen(type))
		return (struct btf_ref){ 0 };
	return (struct btf_ref){ prototype.btf,
				 index < 0 ? type->type : btf_params(type)[index].type };
}

/* A struct goes by its name, since each module may have its own copy or only a declaration. */
static uint64_t type__hash(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = peel(btf, &id);

	if (btf_is_ptr(type))
		return 31 * type__hash(btf, type->type) + 1;
	return g_str_hash(btf__name_by_offset(btf, type->name_off));
}

uint64_t prototype__hash(struct btf_ref prototype)
{
	const struct btf_type *type = btf__type_by_id(prototype.btf, prototype.id);
	uint64_t hash = type__hash(prototype.btf, type->type);

	for (int i = 0; i < btf_vlen(type); i++)
		hash = 1000003 * hash + type__hash(prototype.btf, btf_params(type)[i].type);
	return hash;
}

/* What @pointer points to, or 0. */
static uint32_t pointee(struct btf_ref pointer)
{
	const struct btf_type *type = pointer.id ? peel(pointer.btf, &pointer.id) : NULL;
	uint32_t id = type && btf_is_ptr(type) ? type->type : 0;

	if (id)
		peel(pointer.btf, &id);
	return id;
}

/* The name of the struct that @pointer points to, or NULL. */
static const char *struct_name(struct btf_ref pointer)
{
	const struct btf_type *type =
		pointer.id ? btf__type_by_id(pointer.btf, pointee(pointer)) : NULL;

	return type && (btf_is_composite(type) || btf_is_fwd(type))
		       ? btf__name_by_offset(pointer.btf, type->name_off)
		       : NULL;
}

bool prototype__is_generic(struct btf_ref prototype)
{
	for (int i = 0; prototype__part(prototype, i).id; i++)
		if (struct_name(prototype__part(prototype, i)))
			return false;
	return true;
}

bool prototype__takes(struct btf_ref prototype, int index, struct btf_ref type)
{
	return !struct_name(type) ||
	       !g_strcmp0(struct_name(type), struct_name(prototype__part(prototype, index)));
}

struct type_walk {
	const struct btf *btf;
	const int32_t *offsets;
	GArray *prototypes;
};

static void walk_pointer(const struct type_walk *walk, uint32_t id, uint32_t loads);

/* Loads what lies at @offset in an object of type @id. @loads more follow. */
static void walk_object(const struct type_walk *walk, uint32_t id, int64_t offset, uint32_t loads)
{
	const struct btf_type *type = peel(walk->btf, &id);

	if (btf_is_ptr(type) && !offset)
		walk_pointer(walk, id, loads);
	if (btf_is_array(type) && offset < btf__resolve_size(walk->btf, id))
		walk_object(walk, btf_array(type)->type,
			    offset % btf__resolve_size(walk->btf, btf_array(type)->type), loads);
	if (!btf_is_composite(type) || offset >= type->size)
		return;
	for (int i = btf_vlen(type); i--;) {
		const int64_t within = offset - btf_member_bit_offset(type, i) / 8;

		if (within < 0)
			continue;
		walk_object(walk, btf_members(type)[i].type, within, loads);
		if (btf_is_struct(type))
			break;
	}
}

static void walk_pointer(const struct type_walk *walk, uint32_t id, uint32_t loads)
{
	id = pointee((struct btf_ref){ walk->btf, id });
	if (loads && walk->offsets[loads - 1] >= 0)
		walk_object(walk, id, walk->offsets[loads - 1], loads - 1);
	else if (!loads && btf_is_func_proto(btf__type_by_id(walk->btf, id)))
		array__push(walk->prototypes, btf_ref, walk->btf, id);
}

void prototypes__follow(struct btf_ref root, const struct pointer_origin *origin,
			GArray *prototypes)
{
	if (root.id)
		walk_pointer(&(struct type_walk){ root.btf, origin->offsets, prototypes }, root.id,
			     origin->load_count);
}

void signatures__guess(struct signatures *signatures, const char *module,
		       const struct pointer_origin *origin, GArray *prototypes)
{
	const struct btf_index *index = signatures__index(signatures, module);
	const struct type_walk walk = { index->btf, origin->offsets, prototypes };
	const uint32_t loads = origin->load_count;

	if (!loads || origin->offsets[loads - 1] < 0)
		return;
	array_for_each (const uint32_t, id, index->structs)
		walk_object(&walk, *id, origin->offsets[loads - 1], loads - 1);
	if (module)
		signatures__guess(signatures, NULL, origin, prototypes);
}
