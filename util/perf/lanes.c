/*
 * A record is stamped a little before it can be read. So the newest are held back for a while, in
 * case another CPU is still writing an older one, unless a lane needs the room.
 */
#include "util/perf/lanes.h"

#include "util/base/array.h"

/* The lane with the oldest record, and how far it can be read before another has its turn. */
struct turn {
	struct lane *lane;
	uint64_t until;
	const struct lane *crowded; /* or NULL */
};

static struct turn next_turn(const GPtrArray *lanes, uint64_t limit)
{
	struct turn turn = { .until = limit };

	ptr_array_for_each (struct lane, lane, lanes) {
		if (!lane->has_record)
			continue;
		if (lane->is_crowded)
			turn.crowded = lane;
		if (turn.lane)
			turn.until = MIN(turn.until, MAX(lane->time, turn.lane->time));
		if (!turn.lane || lane->time < turn.lane->time)
			turn.lane = lane;
	}
	return turn;
}

static bool turn__goes_on(const struct turn *turn, uint64_t horizon)
{
	const struct lane *lane = turn->lane;

	return lane && lane->has_record && lane->time <= turn->until &&
	       (lane->time <= horizon || (turn->crowded && turn->crowded->is_crowded));
}

struct error *lanes__merge(const GPtrArray *lanes, uint64_t hold_back_ns, struct sink *sink)
{
	const uint64_t limit = hold_back_ns ? (uint64_t)g_get_monotonic_time() * 1000 : UINT64_MAX;
	const uint64_t horizon = limit - hold_back_ns;

	ptr_array_for_each (struct lane, lane, lanes)
		lane->ops->refresh(lane);
	for (;;) {
		const struct turn turn = next_turn(lanes, limit);

		if (!turn__goes_on(&turn, horizon))
			return NULL;
		do
			TRY(turn.lane->ops->pass(turn.lane, sink));
		while (turn__goes_on(&turn, horizon));
	}
}
