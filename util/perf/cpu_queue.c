/*
 * A record is stamped a little before it can be read. So the newest are held back for a while, in
 * case another CPU is still writing an older one, unless a queue needs the room.
 */
#include "util/perf/cpu_queue.h"

#include "util/base/array.h"
#include "util/base/proc.h"

/* The queue with the oldest record, and how far it can be read before another has its turn. */
struct merge_step {
	struct cpu_queue *queue;
	uint64_t until;
	const struct cpu_queue *crowded; /* or NULL */
};

static struct merge_step next_step(const GPtrArray *queues, uint64_t limit)
{
	struct merge_step step = { .until = limit };

	ptr_array_for_each (struct cpu_queue, queue, queues) {
		if (!queue->has_record)
			continue;
		if (queue->is_crowded)
			step.crowded = queue;
		if (step.queue)
			step.until = MIN(step.until, MAX(queue->time, step.queue->time));
		if (!step.queue || queue->time < step.queue->time)
			step.queue = queue;
	}
	return step;
}

static bool merge_step__goes_on(const struct merge_step *step, uint64_t horizon)
{
	const struct cpu_queue *queue = step->queue;

	return queue && queue->has_record && queue->time <= step->until &&
	       (queue->time <= horizon || (step->crowded && step->crowded->is_crowded));
}

struct error *cpu_queues__merge(const GPtrArray *queues, uint64_t hold_back_ns, struct sink *sink)
{
	const uint64_t limit = hold_back_ns ? kernel_clock__now_ns() : UINT64_MAX;
	const uint64_t horizon = limit - hold_back_ns;

	ptr_array_for_each (struct cpu_queue, queue, queues)
		queue->ops->refresh(queue);
	for (;;) {
		const struct merge_step step = next_step(queues, limit);

		if (!merge_step__goes_on(&step, horizon))
			return NULL;
		do
			TRY(step.queue->ops->pass(step.queue, sink));
		while (merge_step__goes_on(&step, horizon));
	}
}
