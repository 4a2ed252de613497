/*
 * A record is stamped a little before it can be read. So the newest are held back for a while, in
 * case another CPU is still writing an older one, unless a queue needs the room.
 */
#include "util/perf/cpu_queue.h"

#include "util/base/array.h"

/* The queue with the oldest record, and how far it can be read before another has its turn. */
struct turn {
	struct cpu_queue *queue;
	uint64_t until;
	const struct cpu_queue *crowded; /* or NULL */
};

static struct turn next_turn(const GPtrArray *queues, uint64_t limit)
{
	struct turn turn = { .until = limit };

	ptr_array_for_each (struct cpu_queue, queue, queues) {
		if (!queue->has_record)
			continue;
		if (queue->is_crowded)
			turn.crowded = queue;
		if (turn.queue)
			turn.until = MIN(turn.until, MAX(queue->time, turn.queue->time));
		if (!turn.queue || queue->time < turn.queue->time)
			turn.queue = queue;
	}
	return turn;
}

static bool turn__goes_on(const struct turn *turn, uint64_t horizon)
{
	const struct cpu_queue *queue = turn->queue;

	return queue && queue->has_record && queue->time <= turn->until &&
	       (queue->time <= horizon || (turn->crowded && turn->crowded->is_crowded));
}

struct error *cpu_queues__merge(const GPtrArray *queues, uint64_t hold_back_ns, struct sink *sink)
{
	const uint64_t limit = hold_back_ns ? (uint64_t)g_get_monotonic_time() * 1000 : UINT64_MAX;
	const uint64_t horizon = limit - hold_back_ns;

	ptr_array_for_each (struct cpu_queue, queue, queues)
		queue->ops->refresh(queue);
	for (;;) {
		const struct turn turn = next_turn(queues, limit);

		if (!turn__goes_on(&turn, horizon))
			return NULL;
		do
			TRY(turn.queue->ops->pass(turn.queue, sink));
		while (turn__goes_on(&turn, horizon));
	}
}
