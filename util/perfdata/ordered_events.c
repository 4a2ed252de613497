/* Records are copied into blocks, and an index of them is merge-sorted at the end of each round. */
#include "util/perfdata/ordered_events.h"

enum {
	BLOCK_SIZE = 256 << 10,
	/* Only a file without rounds gets this far; then the older half goes out as it is. */
	HELD_LIMIT = 1 << 30,
};

/* Copies of records. Blocks are used again, which spares the page faults of fresh memory. */
struct record_block {
	struct record_block *next_free;
	size_t used, users;
	uint64_t words[BLOCK_SIZE / 8];
};

struct ordered_event {
	uint64_t time;
	struct record_block *block;
	uint32_t offset, event;
};

struct ordered_events {
	ordered_events_deliver *deliver;
	void *context;
	struct ordered_event *entries, *spare;
	size_t count, room;
	bool is_sorted;
	uint64_t previous_time, newest_time, safe_time;
	GPtrArray *blocks;
	struct record_block *filling, *first_free;
};

struct ordered_events *ordered_events__new(ordered_events_deliver *deliver, void *context)
{
	struct ordered_events *order = g_new(struct ordered_events, 1);

	*order = (struct ordered_events){ .deliver = deliver,
					  .context = context,
					  .is_sorted = true,
					  .blocks = g_ptr_array_new_with_free_func(g_free) };
	return order;
}

void ordered_events__free(struct ordered_events *order)
{
	if (!order)
		return;
	g_ptr_array_unref(order->blocks);
	g_free(order->entries);
	g_free(order->spare);
	g_free(order);
}

static void ordered_events__release(struct ordered_events *order, struct record_block *block)
{
	if (--block->users)
		return;
	block->next_free = order->first_free;
	order->first_free = block;
}

static void ordered_events__start_block(struct ordered_events *order)
{
	struct record_block *block;

	if (order->filling)
		ordered_events__release(order, order->filling);
	block = order->first_free;
	if (block) {
		order->first_free = block->next_free;
	} else {
		block = g_new(struct record_block, 1);
		g_ptr_array_add(order->blocks, block);
	}
	block->used = 0;
	block->users = 1; /* for being filled */
	order->filling = block;
}

static size_t run_end(const struct ordered_event *entries, size_t start, size_t count)
{
	size_t end = MIN(start + 1, count);

	while (end < count && entries[end - 1].time <= entries[end].time)
		end++;
	return end;
}

/* Merges each two runs of rising times into one, and returns how many are left. */
static size_t merge_runs(const struct ordered_event *from, struct ordered_event *to, size_t count)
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
static void ordered_events__sort(struct ordered_events *order)
{
	while (!order->is_sorted) {
		struct ordered_event *merged = order->spare;

		order->is_sorted = merge_runs(order->entries, merged, order->count) <= 1;
		order->spare = order->entries;
		order->entries = merged;
	}
}

/* Delivers the oldest records: at most @count, and none after @time. */
static struct error *ordered_events__flush(struct ordered_events *order, uint64_t time,
					   size_t count)
{
	size_t done = 0;

	ordered_events__sort(order);
	for (; done < count && order->entries[done].time <= time; done++) {
		const struct ordered_event *entry = &order->entries[done];

		TRY(order->deliver(order->context, (void *)&entry->block->words[entry->offset],
				   entry->event));
		ordered_events__release(order, entry->block);
	}
	order->count -= done;
	if (done)
		memmove(order->entries, order->entries + done,
			order->count * sizeof(struct ordered_event));
	return NULL;
}

struct error *ordered_events__add(struct ordered_events *order,
				  const struct perf_event_header *record, uint64_t time,
				  uint32_t event)
{
	const size_t words = round_to_word(record->size) / 8;
	struct record_block *block;

	if (!order->filling || order->filling->used + words > G_N_ELEMENTS(block->words))
		ordered_events__start_block(order);
	if (order->count == order->room) {
		order->room = MAX(order->room * 2, 1024);
		order->entries = g_renew(struct ordered_event, order->entries, order->room);
		order->spare = g_renew(struct ordered_event, order->spare, order->room);
	}
	time = order->previous_time = time ?: order->previous_time;
	order->is_sorted &= time >= order->newest_time;
	order->newest_time = MAX(order->newest_time, time);
	block = order->filling;
	order->entries[order->count++] = (struct ordered_event){ time, block, block->used, event };
	memcpy(&block->words[block->used], record, record->size);
	block->used += words;
	block->users++;
	if (!order->first_free && order->blocks->len > HELD_LIMIT / BLOCK_SIZE)
		return ordered_events__flush(order, UINT64_MAX, (order->count + 1) / 2);
	return NULL;
}

struct error *ordered_events__end_round(struct ordered_events *order)
{
	const uint64_t time = order->safe_time;

	order->safe_time = order->newest_time;
	return ordered_events__flush(order, time, order->count);
}

struct error *ordered_events__finish(struct ordered_events *order)
{
	return ordered_events__flush(order, UINT64_MAX, order->count);
}
