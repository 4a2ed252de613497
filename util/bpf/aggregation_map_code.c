/* The BPF code that adds hits up. */
#include "util/bpf/aggregation_map_private.h"

enum {
	RAISE_ATTEMPTS = 4
};

#define ENTRY_SLOT(frame, member) SLOT_OF((frame)->entry, struct aggregation_entry, member)
#define SUMS_SLOT(member) slot__at(REG_PACKET, offsetof(struct sums, member))

void aggregation_map__emit_count(const struct aggregation_map *map, const struct frame *frame)
{
	struct code *code = frame->code;
	const struct label done = code__label(code);

	code__call(code, BPF_FUNC_get_smp_processor_id);
	code__alu(code, R0, BPF_AND, STRIPES - 1);
	code__alu(code, R0, BPF_MUL, map->stripe_length);
	tag_field__load(TAG_PROBE, code, R1);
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
	const bool is_available = site->treatment->site->fetches[index]->op != FETCH_UNAVAILABLE;
	struct code *code = site->frame->code;
	const struct label absent = code__label(code);

	code__store_number(code, state, is_available ? VALUE_FAULT : VALUE_UNAVAILABLE, 1);
	site_code__string(site, index, value, SHORT_STRING_SIZE, absent);
	code__if(code, R0, BPF_JEQ, SHORT_STRING_SIZE, site->unsure);
	code__store_number(code, state, VALUE_OK, 1);
	code__place(code, absent);
}

static void emit_key(const struct site_code *site, struct key key, struct slot value,
		     struct slot state)
{
	const struct frame *frame = site->frame;

	if (key.kind == KEY_MISSING) {
		code__store_number(frame->code, state, VALUE_UNAVAILABLE, 1);
	} else if (key.kind == KEY_COMM) {
		frame__comm(frame, value);
	} else if (key.kind != KEY_ARGUMENT) {
		frame__task_number(frame, key.kind);
		code__store(frame->code, value, R0, 8);
	} else if (key.type->kind == TYPE_STRING) {
		emit_string_key(site, key.argument, value, state);
	} else {
		site_code__store_number(site, key.argument, value, state);
	}
}

void aggregation_map__emit_entry(const struct aggregation_map *map, const struct site_code *site)
{
	const struct frame *frame = site->frame;

	code__zero(frame->code, frame->entry, aggregation_map__entry_size(map));
	if (aggregation_map__times(map, site->treatment->event))
		code__store(frame->code, ENTRY_SLOT(frame, duration_ns), REG_DURATION, 8);
	for (size_t i = 0; i < policy__key_count(map->policy); i++)
		emit_key(site, site->treatment->keys[i],
			 slot__plus(ENTRY_SLOT(frame, keys), map->key_offsets[i]),
			 slot__plus(ENTRY_SLOT(frame, states), i));
}

/* latency__bucket() of REG_DURATION, in R0. The highest bit is found without a branch. */
static void emit_bucket(struct code *code)
{
	const struct label done = code__label(code);

	code__set(code, R0, 0);
	code__move(code, R1, REG_DURATION);
	for (int log = 5; log >= 0; log--) {
		/* R2 becomes 2^log if R1 can lose that many bits and keep LATENCY_STEPS. */
		code__set(code, R2, ((int64_t)LATENCY_STEPS << (1 << log)) - 1);
		code__alu_reg(code, R2, BPF_SUB, R1);
		code__alu(code, R2, BPF_RSH, 63);
		code__alu(code, R2, BPF_LSH, log);
		code__alu_reg(code, R1, BPF_RSH, R2);
		code__alu_reg(code, R0, BPF_ADD, R2);
	}
	code__alu(code, R0, BPF_LSH, LATENCY_STEP_BITS);
	code__alu_reg(code, R0, BPF_ADD, R1);
	code__if(code, R0, BPF_JLT, LATENCY_BUCKETS, done);
	code__set(code, R0, LATENCY_BUCKETS - 1);
	code__place(code, done);
}

/* Makes @slot at least R1. An attempt fails only if another CPU raises it in that moment. */
static void emit_raise(struct code *code, struct slot slot)
{
	const struct label done = code__label(code);

	for (int i = 0; i < RAISE_ATTEMPTS; i++) {
		code__load(code, R0, slot, 8);
		code__if_reg(code, R0, BPF_JGE, R1, done);
		code__atomic(code, slot, BPF_CMPXCHG, R1);
	}
	code__place(code, done);
}

static void emit_time(struct code *code)
{
	code__atomic(code, SUMS_SLOT(sum_ns), BPF_ADD, REG_DURATION);
	code__move(code, R1, REG_DURATION);
	emit_raise(code, SUMS_SLOT(max_ns));
	code__alu(code, R1, BPF_XOR, -1);
	emit_raise(code, SUMS_SLOT(inverted_min_ns));
}

static void emit_find_sums(const struct aggregation_map *map, const struct frame *frame,
			   struct label full)
{
	struct code *code = frame->code;
	const struct label absent = code__label(code), found = code__label(code);
	const struct slot key = slot__plus(frame->entry, KEY_START);

	code__lookup(code, map->table, key, absent);
	code__goto(code, found);
	code__place(code, absent);
	code__zero(code, frame->buffer, sizeof(struct sums));
	code__update(code, map->table, key, frame->buffer, BPF_NOEXIST);
	code__lookup(code, map->table, key, full);
	code__place(code, found);
	code__move(code, REG_PACKET, R0);
}

/* The count rises last, so that a reader who sees it has the times too. */
void aggregation_map__emit_add(const struct aggregation_map *map, const struct frame *frame,
			       struct label full)
{
	const bool has_times = map->policy->need == NEED_LATENCIES;
	struct code *code = frame->code;

	code__store_number(code, ENTRY_SLOT(frame, mark), AGGREGATION_MARK, 4);
	tag_field__load(TAG_PROBE, code, R0);
	code__store(code, ENTRY_SLOT(frame, probe), R0, 4);
	if (has_times) {
		code__load(code, REG_DURATION, ENTRY_SLOT(frame, duration_ns), 8);
		emit_bucket(code);
		code__store(code, ENTRY_SLOT(frame, bucket), R0, 4);
	}
	emit_find_sums(map, frame, full);
	if (has_times)
		emit_time(code);
	code__set(code, R1, 1);
	code__atomic(code, SUMS_SLOT(count), BPF_ADD, R1);
}
