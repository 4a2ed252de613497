/*
 * Hits added up in the kernel. Counts without keys go to an mmapped array, striped by CPU. All else
 * goes to a hash map with an entry for each probe, keys and histogram bucket. Entries are never
 * reset, which would race with the programs: the reader passes on what each has gained instead.
 * With intervals, each reading starts a generation of new entries, and drops those that have
 * settled.
 *
 * The first half of this file makes and reads the maps, and the second emits the code that adds.
 */
#include "util/bpf/aggregation_map.h"

#include <string.h>

#include "util/bpf/load.h"
#include "util/hit/aggregate.h"
#include "util/hit/value.h"

enum {
	TABLE_ENTRY_LIMIT = 65536,
	TABLE_BYTE_LIMIT = 4 << 20,
	ENTRY_OVERHEAD = 48, /* the kernel's, for each one */
	COUNTS_IN_CACHE_LINE = 8,
	KEY_START = offsetof(struct aggregation_entry, probe),
	/* CPUs share this many rows of counts, so that they seldom fight over a cache line. */
	STRIPES = 16,
	RAISE_ATTEMPTS = 4,
	GENERATION_SHIFT = 16,
};

struct sums {
	uint64_t count, sum;
	uint64_t max, inverted_min; /* so both start at 0 and only rise */
};

struct aggregation_map {
	const struct query *query;
	const struct task_sampler *task_sampler;
	const GArray *numbered;
	/* Within an entry's keys. The last is their end. */
	size_t key_offsets[AGGREGATION_KEY_LIMIT + 1];
	size_t key_size; /* of the table */
	size_t stripe_length;
	bool is_per_cpu; /* the table, where the kernel cannot raise a maximum atomically */
	struct shared_memory counts, generation;
	int table;
	/* What has been passed on: */
	uint64_t *passed_counts;
	GHashTable *passed_sums; /* from a key's GBytes to its struct sums */
};

static void lay_out_keys(struct aggregation_map *map)
{
	for (size_t k = 0; k < map->query->key_count; k++)
		map->key_offsets[k + 1] =
			map->key_offsets[k] + key__width(map->query->keys[k].widest);
	map->key_size = map->query->key_count ? offsetof(struct aggregation_entry, keys) +
							map->key_offsets[map->query->key_count]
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
			wanted += map->query->key_count ? TABLE_ENTRY_LIMIT
							: 2 * DISTRIBUTION_BUCKETS;
	if (map->is_per_cpu)
		wanted *= g_get_num_processors();
	return MIN(wanted, MIN(TABLE_ENTRY_LIMIT, TABLE_BYTE_LIMIT / entry_size));
}

struct error *aggregation_map__new(const struct query *query,
				   const struct task_sampler *task_sampler,
				   const struct probe *probes, size_t count, const GArray *numbered,
				   struct aggregation_map **ret)
{
	autofree(aggregation_map) map = g_new0(struct aggregation_map, 1);
	size_t entries;

	map->query = query;
	map->task_sampler = task_sampler;
	map->numbered = numbered;
	map->table = -1;
	map->is_per_cpu = query->has_value && !running_kernel__has_atomic_exchange();
	map->stripe_length = count + COUNTS_IN_CACHE_LINE;
	map->passed_counts = g_new0(uint64_t, count);
	map->passed_sums = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						 (GDestroyNotify)g_bytes_unref, g_free);
	lay_out_keys(map);
	entries = count_entries(map, probes, count);
	if (!map->query->key_count)
		TRY(shared_memory__init(&map->counts,
					STRIPES * map->stripe_length * sizeof(uint64_t)));
	if (entries && query->has_intervals)
		TRY(shared_memory__init(&map->generation, sizeof(uint16_t)));
	if (entries)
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
	shared_memory__exit(&map->generation);
	fd__close(&map->table);
	g_free(map->passed_counts);
	g_hash_table_unref(map->passed_sums);
	g_free(map);
}

bool aggregation_map__needs_table(const struct aggregation_map *map, const struct event *event)
{
	return map->query->key_count || query__event(map->query, event)->value;
}

size_t aggregation_map__entry_size(const struct aggregation_map *map)
{
	return KEY_START + map->key_size;
}

static const struct event *event_of(const struct aggregation_map *map, size_t probe)
{
	return g_array_index(map->numbered, struct probe, probe).event;
}

static struct value decode_key(const struct aggregation_map *map, const struct expr *key,
			       const uint8_t *bytes, enum value_state state)
{
	struct value value = { .state = state };

	if (state != VALUE_OK)
		return value;
	if (key->domain == EXPR_STRINGS && key->op != EXPR_CGROUP)
		return (struct value){ .bytes = bytes,
				       .size = strnlen((const char *)bytes, key__width(key)) };
	memcpy(&value.number, bytes, sizeof(value.number));
	return key->op == EXPR_CGROUP
		       ? value__of_text(task_sampler__cgroup(map->task_sampler, value.number))
		       : value;
}

static struct error *pass_entry(const struct aggregation_map *map,
				const struct aggregation_entry *entry, const struct sums *sums,
				struct sink *sink)
{
	struct value keys[AGGREGATION_KEY_LIMIT];
	struct totals totals = { event_of(map, entry->probe % (1U << COOKIE_PROBE.width)), keys,
				 sums->count, NULL };
	const struct event_query *query = query__event(map->query, totals.event);
	struct distribution distribution;

	for (size_t k = 0; k < map->query->key_count; k++)
		keys[k] = decode_key(map, &query->keys[k], entry->keys + map->key_offsets[k],
				     entry->states[k]);
	if (query->value) {
		distribution = (struct distribution){
			.min = int128__from(~sums->inverted_min, query->value->is_signed),
			.max = int128__from(sums->max, query->value->is_signed)
		};
		/* The kernel's sum may have wrapped around, but it is near this. */
		distribution.sum = distribution.min * sums->count;
		distribution.sum += (int64_t)(sums->sum - (uint64_t)distribution.sum);
		totals.distribution = &distribution;
	}
	return sink__totals(sink, &totals);
}

struct error *aggregation_map__decode(const struct aggregation_map *map, const void *raw,
				      size_t size, struct sink *sink)
{
	struct aggregation_entry entry = { 0 };

	memcpy(&entry, raw, MIN(size, aggregation_map__entry_size(map)));
	return pass_entry(map, &entry, &(struct sums){ 1, entry.value, entry.value, ~entry.value },
			  sink);
}

struct collection {
	struct aggregation_map *aggregation;
	struct sink *sink;
	uint16_t generation; /* the one that has just ended */
	GByteArray *settled; /* keys */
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

	memcpy((char *)&entry + KEY_START, key, collection->aggregation->key_size);
	if (news.count == passed->count &&
	    (int16_t)(collection->generation - (entry.bucket >> GENERATION_SHIFT)) > 0)
		g_byte_array_append(collection->settled, key, collection->aggregation->key_size);
	if (news.count == passed->count)
		return NULL;
	news.count -= passed->count;
	news.sum -= passed->sum;
	*passed = *(const struct sums *)value;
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

static struct error *drop_entries(struct aggregation_map *map, const GByteArray *keys)
{
	for (size_t at = 0; at < keys->len; at += map->key_size) {
		g_autoptr(GBytes) key = g_bytes_new_static(keys->data + at, map->key_size);

		g_hash_table_remove(map->passed_sums, key);
	}
	return keys->len ? kernel_map__delete(map->table, keys->data, keys->len / map->key_size)
			 : NULL;
}

struct error *aggregation_map__collect(struct aggregation_map *map, struct sink *sink)
{
	g_autoptr(GByteArray) settled = g_byte_array_new();
	uint16_t *generation = map->generation.data;
	struct collection collection = {
		map, sink, generation ? __atomic_fetch_add(generation, 1, __ATOMIC_SEQ_CST) : 0,
		settled
	};
	const struct map_visitor visitor = { map->key_size, sizeof(struct sums), collect_entry,
					     &collection };

	for (size_t i = 0; map->counts.data && i < map->numbered->len; i++)
		TRY(collect_count(map, i, sink));
	return map->table >= 0
		       ? kernel_map__walk(map->table, &visitor) ?: drop_entries(map, settled)
		       : NULL;
}

/* Once the entry is filled, the duration is no longer needed. */
#define REG_VALUE REG_DURATION
#define ENTRY_SLOT(locals, member) SLOT_OF((locals)->entry, struct aggregation_entry, member)
#define SUMS_SLOT(member) slot__at(REG_RECORD, offsetof(struct sums, member))

void aggregation_map__emit_count(const struct aggregation_map *map, const struct locals *locals)
{
	struct code *code = locals->code;
	const struct label done = code__label(code);

	code__call(code, BPF_FUNC_get_smp_processor_id);
	code__alu(code, R0, BPF_AND, STRIPES - 1);
	code__alu(code, R0, BPF_MUL, map->stripe_length);
	cookie_field__load(COOKIE_PROBE, code, R1);
	code__if(code, R1, BPF_JGE, map->stripe_length, done);
	code__alu_reg(code, R0, BPF_ADD, R1);
	code__alu(code, R0, BPF_LSH, 3);
	code__map_value(code, R1, map->counts.map, 0);
	code__alu_reg(code, R1, BPF_ADD, R0);
	code__set(code, R2, 1);
	code__atomic(code, slot__at(R1, 0), BPF_ADD, R2);
	code__place(code, done);
}

static void emit_string_key(const struct site_code *site, uint32_t index, struct slot value,
			    struct slot state)
{
	const bool is_available = site->offload->site->fetches[index]->op != FETCH_UNAVAILABLE;
	struct code *code = site->locals->code;
	const struct label absent = code__label(code);

	code__store_number(code, state, is_available ? VALUE_FAULT : VALUE_UNAVAILABLE, 1);
	site_code__string(site, index, value, SHORT_STRING_SIZE, absent);
	code__if(code, R0, BPF_JEQ, SHORT_STRING_SIZE, site->unsure);
	code__store_number(code, state, VALUE_OK, 1);
	code__place(code, absent);
}

static void emit_key(const struct site_code *site, const struct expr *key, struct slot value,
		     struct slot state)
{
	const struct locals *locals = site->locals;

	if (key->op == EXPR_NEVER) {
		code__store_number(locals->code, state, VALUE_UNAVAILABLE, 1);
	} else if (key->op == EXPR_COMM) {
		locals__comm(locals, value);
	} else if (key->op != EXPR_ARGUMENT) {
		site_code__evaluate(site, key, site->unsure);
		code__store(locals->code, value, R0, 8);
	} else if (key->domain == EXPR_STRINGS) {
		emit_string_key(site, key->number, value, state);
	} else {
		site_code__store_number(site, key->number, value, state);
	}
}

void aggregation_map__emit_entry(const struct aggregation_map *map, const struct site_code *site)
{
	const struct locals *locals = site->locals;
	const struct event_query *query = site->offload->query;

	code__zero(locals->code, locals->entry, aggregation_map__entry_size(map));
	if (query->value) {
		site_code__evaluate(site, query->value, site->unsure);
		code__store(locals->code, ENTRY_SLOT(locals, value), R0, 8);
		code__alu(locals->code, R0, BPF_RSH, 63);
		code__alu(locals->code, R0, BPF_AND, query->value->is_signed);
		code__store(locals->code, ENTRY_SLOT(locals, bucket), R0, 4);
	}
	for (size_t i = 0; i < map->query->key_count; i++)
		emit_key(site, &query->keys[i],
			 slot__plus(ENTRY_SLOT(locals, keys), map->key_offsets[i]),
			 slot__plus(ENTRY_SLOT(locals, states), i));
}

/* Puts the bucket of REG_VALUE's magnitude above its sign, in R3. It takes no branch. */
static void emit_bucket(struct code *code)
{
	code__set(code, R2, 0);
	code__alu_reg(code, R2, BPF_SUB, R3);
	code__move(code, R1, REG_VALUE);
	code__alu_reg(code, R1, BPF_XOR, R2);
	code__alu_reg(code, R1, BPF_ADD, R3);
	code__move(code, R0, R1);
	code__alu(code, R0, BPF_RSH, 63);
	code__alu_reg(code, R1, BPF_RSH, R0);
	for (int log = 5; log >= 0; log--) {
		/* R2 becomes 2^log if R1 can lose that many bits and keep DISTRIBUTION_STEPS. */
		code__set(code, R2, ((int64_t)DISTRIBUTION_STEPS << (1 << log)) - 1);
		code__alu_reg(code, R2, BPF_SUB, R1);
		code__alu(code, R2, BPF_RSH, 63);
		code__alu(code, R2, BPF_LSH, log);
		code__alu_reg(code, R1, BPF_RSH, R2);
		code__alu_reg(code, R0, BPF_ADD, R2);
	}
	code__alu(code, R0, BPF_LSH, DISTRIBUTION_STEP_BITS);
	code__alu_reg(code, R0, BPF_ADD, R1);
	code__alu(code, R0, BPF_LSH, 1);
	code__alu_reg(code, R3, BPF_OR, R0);
}

/* Makes @slot at least R1. An attempt fails only if another CPU raises it in that moment. */
static void emit_raise(const struct aggregation_map *map, struct code *code, struct slot slot)
{
	const struct label done = code__label(code);

	for (int i = 0; i < (map->is_per_cpu ? 1 : RAISE_ATTEMPTS); i++) {
		code__load(code, R0, slot, 8);
		code__if_reg(code, R0, BPF_JGE, R1, done);
		if (map->is_per_cpu)
			code__store(code, slot, R1, 8);
		else
			code__atomic(code, slot, BPF_CMPXCHG, R1);
	}
	code__place(code, done);
}

static void emit_value(const struct aggregation_map *map, struct code *code)
{
	code__atomic(code, SUMS_SLOT(sum), BPF_ADD, REG_VALUE);
	code__move(code, R1, REG_VALUE);
	emit_raise(map, code, SUMS_SLOT(max));
	code__alu(code, R1, BPF_XOR, -1);
	emit_raise(map, code, SUMS_SLOT(inverted_min));
}

/* The count rises last, so that a reader who sees it has the sums too. */
void aggregation_map__emit_add(const struct aggregation_map *map, const struct locals *locals,
			       struct label full)
{
	const bool has_value = map->query->has_value;
	struct code *code = locals->code;

	code__store_number(code, ENTRY_SLOT(locals, mark), AGGREGATION_MARK, 4);
	if (map->is_per_cpu) {
		code__call(code, BPF_FUNC_get_smp_processor_id);
		code__alu(code, R0, BPF_LSH, COOKIE_PROBE.width);
	}
	cookie_field__load(COOKIE_PROBE, code, R1);
	if (map->is_per_cpu)
		code__alu_reg(code, R1, BPF_OR, R0);
	code__store(code, ENTRY_SLOT(locals, probe), R1, 4);
	code__load(code, REG_VALUE, ENTRY_SLOT(locals, value), 8);
	code__load(code, R3, ENTRY_SLOT(locals, bucket), 4);
	if (map->query->has_buckets)
		emit_bucket(code);
	if (map->generation.data) {
		code__map_value(code, R1, map->generation.map, 0);
		code__load(code, R1, slot__at(R1, 0), sizeof(uint16_t));
		code__alu(code, R1, BPF_LSH, GENERATION_SHIFT);
		code__alu_reg(code, R3, BPF_OR, R1);
	}
	code__store(code, ENTRY_SLOT(locals, bucket), R3, 4);
	code__lookup_or_insert(code, map->table, slot__plus(locals->entry, KEY_START),
			       locals->buffer, sizeof(struct sums), full);
	code__move(code, REG_RECORD, R0);
	if (has_value)
		emit_value(map, code);
	code__set(code, R1, 1);
	code__atomic(code, SUMS_SLOT(count), BPF_ADD, R1);
}
