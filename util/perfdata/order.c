#include "util/perfdata/order.h"

#include "util/perfdata/bytes.h"

enum {
	BLOCK_SIZE = 256 << 10,
	/* Only a file without rounds gets this far; then the older half goes out as it is. */
	HELD_LIMIT = 1 << 30,
};

/* Copies of records. Blocks are used again, which spares the page faults of fresh memory. */
struct block {
	struct block *next_free;
	size_t used, users;
	uint64_t words[BLOCK_SIZE / 8];
};

struct entry {
	uint64_t time;
	struct block *block;
	uint32_t offset, event;
};

struct order {
	order_deliver *deliver;
	void *context;
	struct entry *entries, *spare;
	size_t count, room;
	bool is_sorted;
	uint64_t previous_time, newest_time, safe_time;
	GPtrArray *blocks;
	struct block *filling, *first_free;
};

struct order *order__new(order_deliver *deliver, void *context)
{
	struct order *order = g_new(struct order, 1);

	*order = (struct order){ .deliver = deliver,
				 .context = context,
				 .is_sorted = true,
				 .blocks = g_ptr_array_new_with_free_func(g_free) };
	return order;
}

void order__free(struct order *order)
{
	if (!order)
		return;
	g_ptr_array_unref(order->blocks);
	g_free(order->entries);
	g_free(order->spare);
	g_free(order);
}

static void order__release(struct order *order, struct block *block)
{
	if (--block->users)
		return;
	block->next_free = order->first_free;
	order->first_free = block;
}

static void order__start_block(struct order *order)
{
	struct block *block;

	if (order->filling)
		order__release(order, order->filling);
	block = order->first_free;
	if (block) {
		order->first_free = block->next_free;
	} else {
		block = g_new(struct block, 1);
		g_ptr_array_add(order->blocks, block);
	}
	block->used = 0;
	block->users = 1; /* for being filled */
	order->filling = block;
}

static size_t run_end(const struct entry *entries, size_t start, size_t count)
{
	size_t end = MIN(start + 1, count);

	while (end < count && entries[end - 1].time <= entries[end].time)
		end++;
	return end;
}

/* Merges each two runs of rising times into one, and returns how many are left. */
static size_t merge_runs(const struct entry *from, struct entry *to, size_t count)
{
	size_t runs = 0;

	for (size_t at = 0; at < count; runs++) {
		const size_t middle = run_end(from, at, count), end = run_end(from, middle, count);

		for (size_t left = at, right = middle; at < end; at++) {
			const bool takes_left =
				right == end ||
				(left < middle && from[left].time <= from[right].time);

			to[at] = from[takes_left ? left++ : right++];
		}
	}
	return runs;
}

/* A round is a sorted run for each ring, which a general sort would make no use of. */
static void order__sort(struct order *order)
{
	while (!order->is_sorted) {
		struct entry *merged = order->spare;

		order->is_sorted = merge_runs(order->entries, merged, order->count) <= 1;
		order->spare = order->entries;
		order->entries = merged;
	}
}

/* Delivers the oldest records: at most @count, and none after @time. */
static struct error *order__flush(struct order *order, uint64_t time, size_t count)
{
	size_t done = 0;

	order__sort(order);
	for (; done < count && order->entries[done].time <= time; done++) {
		const struct entry *entry = &order->entries[done];

		TRY(order->deliver(order->context, (void *)&entry->block->words[entry->offset],
				   entry->event));
		order__release(order, entry->block);
	}
	order->count -= done;
	if (done)
		memmove(order->entries, order->entries + done, order->count * sizeof(struct entry));
	return NULL;
}

struct error *order__add(struct order *order, const struct perf_event_header *record, uint64_t time,
			 uint32_t event)
{
	const size_t words = round_to_word(record->size) / 8;
	struct block *block;

	if (!order->filling || order->filling->used + words > G_N_ELEMENTS(block->words))
		order__start_block(order);
	if (order->count == order->room) {
		order->room = MAX(order->room * 2, 1024);
		order->entries = g_renew(struct entry, order->entries, order->room);
		order->spare = g_renew(struct entry, order->spare, order->room);
	}
	time = order->previous_time = time ?: order->previous_time;
	order->is_sorted &= time >= order->newest_time;
	order->newest_time = MAX(order->newest_time, time);
	block = order->filling;
	order->entries[order->count++] = (struct entry){ time, block, block->used, event };
	memcpy(&block->words[block->used], record, record->size);
	block->used += words;
	block->users++;
	if (!order->first_free && order->blocks->len > HELD_LIMIT / BLOCK_SIZE)
		return order__flush(order, UINT64_MAX, (order->count + 1) / 2);
	return NULL;
}

struct error *order__end_round(struct order *order)
{
	const uint64_t time = order->safe_time;

	order->safe_time = order->newest_time;
	return order__flush(order, time, order->count);
}

struct error *order__finish(struct order *order)
{
	return order__flush(order, UINT64_MAX, order->count);
}
