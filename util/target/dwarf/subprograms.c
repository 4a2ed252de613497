/* Finds the out-of-line function at an address, through an index of each unit that is asked. */
#include <dwarf.h>

#include "util/base/array.h"
#include "util/target/dwarf/debug_info.h"

enum {
	NESTING_LIMIT = 64
};

struct host {
	uint64_t start, end;
	Dwarf_Die die;
};

struct host_index {
	GArray *hosts; /* by address */
	bool is_deep; /* it has those in namespaces, classes and other functions too */
};

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	       tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block;
}

static void list_hosts(Dwarf_Die *parent, int depth, GArray *hosts)
{
	struct host host;
	Dwarf_Addr base;

	for (int done = dwarf_child(parent, &host.die); !done;
	     done = dwarf_siblingof(&host.die, &host.die)) {
		const int tag = dwarf_tag(&host.die);

		for (ptrdiff_t at = 0;
		     tag == DW_TAG_subprogram &&
		     (at = dwarf_ranges(&host.die, at, &base, &host.start, &host.end)) > 0;)
			if (host.start && host.start < host.end)
				g_array_append_val(hosts, host);
		if (depth && may_hold_functions(tag))
			list_hosts(&host.die, depth - 1, hosts);
	}
}

static int host__compare(const void *a, const void *b)
{
	return COMPARE(((const struct host *)a)->start, ((const struct host *)b)->start);
}

static void host_index__fill(struct host_index *index, Dwarf_Die *unit, bool is_deep)
{
	g_array_set_size(index->hosts, 0);
	list_hosts(unit, is_deep ? NESTING_LIMIT : 0, index->hosts);
	g_array_sort(index->hosts, host__compare);
	index->is_deep = is_deep;
}

static int compare_with_address(const void *element, const void *address)
{
	const struct host *host = element;
	const uint64_t wanted = *(const uint64_t *)address;

	return host->start > wanted ? 1 : -(host->end <= wanted);
}

static bool host_index__find(const struct host_index *index, uint64_t address, Dwarf_Die *ret)
{
	guint at;

	if (!g_array_binary_search(index->hosts, &address, compare_with_address, &at))
		return false;
	*ret = g_array_index(index->hosts, struct host, at).die;
	return true;
}

bool target__function_in(struct target *target, Dwarf_Die *near, uint64_t address, Dwarf_Die *ret)
{
	struct debug_info *info = target__debug_info(target);
	struct host_index *index;
	Dwarf_Die unit;

	if (!info || !dwarf_diecu(near, &unit, NULL, NULL))
		return false;
	if (!info->host_indexes)
		info->host_indexes = arena__table(target->arena);
	index = g_hash_table_lookup(info->host_indexes, unit.addr);
	/* Most functions are at the top level, which is much quicker to read. */
	if (!index) {
		index = arena__struct(target->arena, host_index,
				      arena__array(target->arena, struct host));
		host_index__fill(index, &unit, false);
		g_hash_table_insert(info->host_indexes, unit.addr, index);
	}
	if (!index->is_deep && !host_index__find(index, address, ret))
		host_index__fill(index, &unit, true);
	return host_index__find(index, address, ret);
}

bool target__function_at(struct target *target, uint64_t address, Dwarf_Die *ret)
{
	Dwarf_Die unit;

	return target__unit_at(target, address, &unit) &&
	       target__function_in(target, &unit, address, ret);
}
