#include "util/target/kernel_btf.h"

#include <bpf/btf.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

struct btf *kernel_btf__parse(const char *name, struct btf *base)
{
	g_autofree char *path = g_strconcat(KERNEL_BTF_FOLDER, name, NULL);

	return access(path, R_OK) ? NULL : btf__parse_raw_split(path, base);
}

static int find_member(const struct btf *btf, const struct btf_type *type, const char *name)
{
	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *own = btf__name_by_offset(btf, member->name_off);
		int inner = *own ? (strcmp(own, name) ? -1 : 0)
				 : find_member(btf, btf__type_by_id(btf, member->type), name);

		if (inner >= 0)
			return btf_member_bit_offset(type, i) / 8 + inner;
	}
	return -1;
}

bool kernel_btf__find_offsets(const char *const names[][2], size_t count, int *offsets)
{
	struct btf *btf = kernel_btf__parse("vmlinux", NULL);
	bool has_all = btf;

	for (size_t i = 0; i < count && has_all; i++) {
		const int id = btf__find_by_name_kind(btf, names[i][0], BTF_KIND_STRUCT);

		offsets[i] = find_member(btf, btf__type_by_id(btf, id), names[i][1]);
		has_all = offsets[i] >= 0;
	}
	btf__free(btf);
	return has_all;
}
