/* Inlined into both units, and long enough for dwz to share. */
struct tally { long calls, sum, low, high; const char *label; };

static inline __attribute__((always_inline)) void note_value(struct tally *tally, long value)
{
	tally->calls++;
	tally->sum += value;
}

/* So short that gcc writes it into .debug_info, not .debug_str. */
static inline __attribute__((always_inline)) long inc(long value)
{
	return value + *(volatile long *)&value;
}

long second_work(struct tally *tally, long value);
long small(long value);
