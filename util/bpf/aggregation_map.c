/* Makes the array and the table that programs add to, and reads them as totals. */
#include <string.h>

#include "util/bpf/aggregation_map_private.h"

enum {
	TABLE_ENTRY_LIMIT = 65536,
	TABLE_BYTE_LIMIT = 4 << 20,
	ENTRY_OVERHEAD = 48, /* the kernel's, for each one */
	COUNTS_IN_CACHE_LINE = 8,
};

static size_t key_count(const struct aggregation_map *map)
{
	return MIN(policy__key_count(map->policy), AGGREGATION_KEY_LIMIT);
}

/* A name may mean a string in one event and a number in another. */
static void lay_out_keys(struct aggregation_map *map, const struct probe *probes, size_t count)
{
	for (size_t k = 0; k < key_count(map); k++) {
		const char *name = map->policy->by->pdata[k];
		size_t width = 0;

		for (size_t i = 0; i < count; i++)
			width = MAX(width, key__width(key__find(probes[i].event, name)));
		map->key_offsets[k + 1] = map->key_offsets[k] + width;
	}
	map->key_size = key_count(map) ? offsetof(struct aggregation_entry, keys) +
						 map->key_offsets[key_count(map)]
				       : offsetof(struct aggregation_entry, states);
	map->key_size -= KEY_START;
}

static size_t count_entries(const struct aggregation_map *map, const struct probe *probes,
			    size_t count)
{
	const size_t entry_size = ENTRY_OVERHEAD + map->key_size + sizeof(struct sums);
	size_t wanted = 0;

	for (size_t i = 0; i < count; i++)
		if (aggregation_map__needs_table(map, probes[i].event) &&
		    probes[i].site->role != SITE_CALL)
			wanted += key_count(map) ? TABLE_ENTRY_LIMIT : LATENCY_BUCKETS;
	return MIN(wanted, MIN(TABLE_ENTRY_LIMIT, TABLE_BYTE_LIMIT / entry_size));
}

struct error *aggregation_map__new(const struct policy *policy, const struct probe *probes,
				   size_t count, const GArray *numbered,
				   struct aggregation_map **ret)
{
	autofree(aggregation_map) map = g_new0(struct aggregation_map, 1);
	size_t entries;

	map->policy = policy;
	map->numbered = numbered;
	map->table = -1;
	map->stripe_length = count + COUNTS_IN_CACHE_LINE;
	map->passed_counts = g_new0(uint64_t, count);
	map->passed_sums = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						 (GDestroyNotify)g_bytes_unref, g_free);
	lay_out_keys(map, probes, count);
	entries = count_entries(map, probes, count);
	if (!key_count(map))
		TRY(shared_memory__init(&map->counts,
					STRIPES * map->stripe_length * sizeof(uint64_t)));
	if (entries && aggregation_map__has_room(map))
		TRY(kernel_map__create(BPF_MAP_TYPE_HASH, map->key_size, sizeof(struct sums),
				       entries, &map->table));
	*ret = g_steal_pointer(&map);
	return NULL;
}

void aggregation_map__free(struct aggregation_map *map)
{
	if (!map)
		return;
	shared_memory__exit(&map->counts);
	fd__close(&map->table);
	g_free(map->passed_counts);
	g_hash_table_unref(map->passed_sums);
	g_free(map);
}

bool aggregation_map__has_room(const struct aggregation_map *map)
{
	return map->key_offsets[key_count(map)] <= AGGREGATION_KEY_BYTES;
}

bool aggregation_map__needs_table(const struct aggregation_map *map, const struct event *event)
{
	return key_count(map) || aggregation_map__times(map, event);
}

size_t aggregation_map__entry_size(const struct aggregation_map *map)
{
	return KEY_START + map->key_size;
}

static const struct event *event_of(const struct aggregation_map *map, size_t probe)
{
	return g_array_index(map->numbered, struct probe, probe).event;
}

static struct value decode_key(struct key key, const uint8_t *bytes, enum value_state state)
{
	struct value value = { .state = state };

	if (state != VALUE_OK)
		return value;
	if (key.type->kind == TYPE_STRING) {
		value.bytes = bytes;
		value.size = strnlen(value.bytes, key__width(key));
	} else {
		memcpy(&value.number, bytes, sizeof(value.number));
	}
	return value;
}

static struct error *pass_entry(const struct aggregation_map *map,
				const struct aggregation_entry *entry, const struct sums *sums,
				struct sink *sink)
{
	struct value keys[AGGREGATION_KEY_LIMIT];
	struct totals totals = { event_of(map, entry->probe), keys, sums->count, NULL };
	struct latency latency;

	for (size_t k = 0; k < key_count(map); k++)
		keys[k] = decode_key(key__find(totals.event, map->policy->by->pdata[k]),
				     entry->keys + map->key_offsets[k], entry->states[k]);
	if (aggregation_map__times(map, totals.event)) {
		latency = (struct latency){ sums->sum_ns, ~sums->inverted_min_ns, sums->max_ns,
					    .buckets = { 0 } };
		latency.buckets[entry->bucket] = sums->count;
		totals.latency = &latency;
	}
	return sink__totals(sink, &totals);
}

struct error *aggregation_map__decode(const struct aggregation_map *map, const void *raw,
				      size_t size, struct sink *sink)
{
	struct aggregation_entry entry = { 0 };

	memcpy(&entry, raw, MIN(size, aggregation_map__entry_size(map)));
	return pass_entry(
		map, &entry,
		&(struct sums){ 1, entry.duration_ns, entry.duration_ns, ~entry.duration_ns },
		sink);
}

struct collection {
	struct aggregation_map *aggregation;
	struct sink *sink;
};

static struct sums *passed_sums_of(struct aggregation_map *map, const void *key)
{
	g_autoptr(GBytes) bytes = g_bytes_new(key, map->key_size);
	struct sums *passed = g_hash_table_lookup(map->passed_sums, bytes);

	if (!passed) {
		passed = g_new0(struct sums, 1);
		g_hash_table_insert(map->passed_sums, g_steal_pointer(&bytes), passed);
	}
	return passed;
}

static struct error *collect_entry(void *context, const void *key, const void *value)
{
	const struct collection *collection = context;
	struct sums *passed = passed_sums_of(collection->aggregation, key);
	struct sums news = *(const struct sums *)value;
	struct aggregation_entry entry = { 0 };

	if (news.count == passed->count)
		return NULL;
	news.count -= passed->count;
	news.sum_ns -= passed->sum_ns;
	*passed = *(const struct sums *)value;
	memcpy((char *)&entry + KEY_START, key, collection->aggregation->key_size);
	return pass_entry(collection->aggregation, &entry, &news, collection->sink);
}

static struct error *collect_count(struct aggregation_map *map, size_t probe, struct sink *sink)
{
	const uint64_t *counts = map->counts.data;
	struct totals totals = { .event = event_of(map, probe) };

	for (size_t i = 0; i < STRIPES; i++)
		totals.count +=
			__atomic_load_n(&counts[i * map->stripe_length + probe], __ATOMIC_RELAXED);
	totals.count -= map->passed_counts[probe];
	map->passed_counts[probe] += totals.count;
	return totals.count ? sink__totals(sink, &totals) : NULL;
}

struct error *aggregation_map__collect(struct aggregation_map *map, struct sink *sink)
{
	struct collection collection = { map, sink };
	const struct map_visitor visitor = { map->key_size, sizeof(struct sums), collect_entry,
					     &collection };

	for (size_t i = 0; map->counts.data && i < map->numbered->len; i++)
		TRY(collect_count(map, i, sink));
	return map->table >= 0 ? kernel_map__walk(map->table, &visitor) : NULL;
}
