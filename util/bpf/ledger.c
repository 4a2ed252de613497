/* Makes the array and the table that programs add to, and reads them as totals. */
#include <string.h>

#include "util/bpf/ledger_private.h"

enum {
	TABLE_ENTRY_LIMIT = 65536,
	TABLE_BYTE_LIMIT = 4 << 20,
	ENTRY_OVERHEAD = 48, /* the kernel's, for each one */
	COUNTS_IN_CACHE_LINE = 8,
};

static size_t key_count(const struct ledger *ledger)
{
	return MIN(policy__key_count(ledger->policy), LEDGER_KEY_LIMIT);
}

/* A name may mean a string in one event and a number in another. */
static void lay_out_keys(struct ledger *ledger, const struct probe *probes, size_t count)
{
	for (size_t k = 0; k < key_count(ledger); k++) {
		const char *name = ledger->policy->by->pdata[k];
		size_t width = 0;

		for (size_t i = 0; i < count; i++)
			width = MAX(width, key__width(key__find(probes[i].event, name)));
		ledger->key_offsets[k + 1] = ledger->key_offsets[k] + width;
	}
	ledger->key_size = key_count(ledger) ? offsetof(struct ledger_entry, keys) +
						       ledger->key_offsets[key_count(ledger)]
					     : offsetof(struct ledger_entry, states);
	ledger->key_size -= KEY_START;
}

static size_t count_entries(const struct ledger *ledger, const struct probe *probes, size_t count)
{
	const size_t entry_size = ENTRY_OVERHEAD + ledger->key_size + sizeof(struct sums);
	size_t wanted = 0;

	for (size_t i = 0; i < count; i++)
		if (ledger__needs_table(ledger, probes[i].event) &&
		    probes[i].site->role != SITE_CALL)
			wanted += key_count(ledger) ? TABLE_ENTRY_LIMIT : LATENCY_BUCKETS;
	return MIN(wanted, MIN(TABLE_ENTRY_LIMIT, TABLE_BYTE_LIMIT / entry_size));
}

struct error *ledger__new(const struct policy *policy, const struct probe *probes, size_t count,
			  const GArray *numbered, struct ledger **ret)
{
	autofree(ledger) ledger = g_new0(struct ledger, 1);
	size_t entries;

	ledger->policy = policy;
	ledger->numbered = numbered;
	ledger->table = -1;
	ledger->stripe_length = count + COUNTS_IN_CACHE_LINE;
	ledger->passed_counts = g_new0(uint64_t, count);
	ledger->passed_sums = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						    (GDestroyNotify)g_bytes_unref, g_free);
	lay_out_keys(ledger, probes, count);
	entries = count_entries(ledger, probes, count);
	if (!key_count(ledger))
		TRY(shared_memory__init(&ledger->counts,
					STRIPES * ledger->stripe_length * sizeof(uint64_t)));
	if (entries && ledger__has_room(ledger))
		TRY(kernel_map__create(BPF_MAP_TYPE_HASH, ledger->key_size, sizeof(struct sums),
				       entries, &ledger->table));
	*ret = g_steal_pointer(&ledger);
	return NULL;
}

void ledger__free(struct ledger *ledger)
{
	if (!ledger)
		return;
	shared_memory__exit(&ledger->counts);
	fd__close(&ledger->table);
	g_free(ledger->passed_counts);
	g_hash_table_unref(ledger->passed_sums);
	g_free(ledger);
}

bool ledger__has_room(const struct ledger *ledger)
{
	return ledger->key_offsets[key_count(ledger)] <= LEDGER_KEY_BYTES;
}

bool ledger__needs_table(const struct ledger *ledger, const struct event *event)
{
	return key_count(ledger) || ledger__times(ledger, event);
}

size_t ledger__entry_size(const struct ledger *ledger)
{
	return KEY_START + ledger->key_size;
}

static const struct event *event_of(const struct ledger *ledger, size_t probe)
{
	return g_array_index(ledger->numbered, struct probe, probe).event;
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

static struct error *pass_entry(const struct ledger *ledger, const struct ledger_entry *entry,
				const struct sums *sums, struct sink *sink)
{
	struct value keys[LEDGER_KEY_LIMIT];
	struct totals totals = { event_of(ledger, entry->probe), keys, sums->count, NULL };
	struct latency latency;

	for (size_t k = 0; k < key_count(ledger); k++)
		keys[k] = decode_key(key__find(totals.event, ledger->policy->by->pdata[k]),
				     entry->keys + ledger->key_offsets[k], entry->states[k]);
	if (ledger__times(ledger, totals.event)) {
		latency = (struct latency){ sums->sum_ns, ~sums->inverted_min_ns, sums->max_ns,
					    .buckets = { 0 } };
		latency.buckets[entry->bucket] = sums->count;
		totals.latency = &latency;
	}
	return sink__totals(sink, &totals);
}

struct error *ledger__decode(const struct ledger *ledger, const void *raw, size_t size,
			     struct sink *sink)
{
	struct ledger_entry entry = { 0 };

	memcpy(&entry, raw, MIN(size, ledger__entry_size(ledger)));
	return pass_entry(
		ledger, &entry,
		&(struct sums){ 1, entry.duration_ns, entry.duration_ns, ~entry.duration_ns },
		sink);
}

struct collection {
	struct ledger *ledger;
	struct sink *sink;
};

static struct sums *passed_sums_of(struct ledger *ledger, const void *key)
{
	g_autoptr(GBytes) bytes = g_bytes_new(key, ledger->key_size);
	struct sums *passed = g_hash_table_lookup(ledger->passed_sums, bytes);

	if (!passed) {
		passed = g_new0(struct sums, 1);
		g_hash_table_insert(ledger->passed_sums, g_steal_pointer(&bytes), passed);
	}
	return passed;
}

static struct error *collect_entry(void *context, const void *key, const void *value)
{
	const struct collection *collection = context;
	struct sums *passed = passed_sums_of(collection->ledger, key);
	struct sums news = *(const struct sums *)value;
	struct ledger_entry entry = { 0 };

	if (news.count == passed->count)
		return NULL;
	news.count -= passed->count;
	news.sum_ns -= passed->sum_ns;
	*passed = *(const struct sums *)value;
	memcpy((char *)&entry + KEY_START, key, collection->ledger->key_size);
	return pass_entry(collection->ledger, &entry, &news, collection->sink);
}

static struct error *collect_count(struct ledger *ledger, size_t probe, struct sink *sink)
{
	const uint64_t *counts = ledger->counts.data;
	struct totals totals = { .event = event_of(ledger, probe) };

	for (size_t i = 0; i < STRIPES; i++)
		totals.count += __atomic_load_n(&counts[i * ledger->stripe_length + probe],
						__ATOMIC_RELAXED);
	totals.count -= ledger->passed_counts[probe];
	ledger->passed_counts[probe] += totals.count;
	return totals.count ? sink__totals(sink, &totals) : NULL;
}

struct error *ledger__collect(struct ledger *ledger, struct sink *sink)
{
	struct collection collection = { ledger, sink };
	const struct map_visitor visitor = { ledger->key_size, sizeof(struct sums), collect_entry,
					     &collection };

	for (size_t i = 0; ledger->counts.data && i < ledger->numbered->len; i++)
		TRY(collect_count(ledger, i, sink));
	return ledger->table >= 0 ? kernel_map__walk(ledger->table, &visitor) : NULL;
}
