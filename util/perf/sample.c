#include "util/perf/sample.h"

#include <string.h>

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIELDS_BEFORE_ID (FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define TRAILER_FIELDS_FROM_ID (TRAILER_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME))

enum {
	BRANCH_COUNTERS = 1 << 19, /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */
};

/* Reads 64-bit words. Past the end it gives zeros, and remembers. */
struct words {
	const uint64_t *at, *end;
	bool overran;
};

static struct words words__of(const struct perf_event_header *record)
{
	const uint64_t *first = (const uint64_t *)record;

	return (struct words){ .at = first + 1, .end = first + MAX(record->size / 8, 1) };
}

static inline const uint64_t *words__take(struct words *words, uint64_t count)
{
	const uint64_t *first = words->at;

	if (G_UNLIKELY(count > (uint64_t)(words->end - first))) {
		words->overran = true;
		words->at = words->end;
		return NULL;
	}
	words->at += count;
	return first;
}

static inline uint64_t words__next_if(struct words *words, bool present)
{
	const uint64_t *word = present ? words__take(words, 1) : NULL;

	return word ? *word : 0;
}

static inline unsigned int count_bits(uint64_t bits)
{
	unsigned int count = 0;

	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

/* Two 32-bit fields share a word; all supported CPUs are little-endian. */
static inline void read_task(struct words *words, uint64_t fields, struct origin *origin)
{
	uint64_t ids = words__next_if(words, fields & PERF_SAMPLE_TID);

	origin->pid = (uint32_t)ids;
	origin->tid = ids >> 32;
	origin->time_ns = words__next_if(words, fields & PERF_SAMPLE_TIME);
}

static void skip_counts(struct words *words, uint64_t format)
{
	uint64_t members = format & PERF_FORMAT_GROUP ? words__next_if(words, true) : 1;

	words__take(words, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						PERF_FORMAT_TOTAL_TIME_RUNNING)));
	words__take(words, MIN(members, UINT16_MAX) *
				   (1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static void skip_branches(struct words *words, uint64_t type)
{
	uint64_t count = words__next_if(words, true);

	words__next_if(words, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	words__take(words, MIN(count, UINT16_MAX) * (type & BRANCH_COUNTERS ? 4 : 3));
}

static inline void read_raw(struct words *words, struct sample *sample)
{
	const uint32_t *size = (const uint32_t *)words__take(words, 1);

	if (!size)
		return;
	sample->raw = size + 1;
	sample->raw_size = *size;
	words__take(words, ((uint64_t)*size + 3) / 8);
}

static void read_registers(struct words *words, uint64_t mask, struct raw_stack *stack)
{
	if (words__next_if(words, true) == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	stack->register_mask = mask;
	stack->registers = words__take(words, count_bits(mask));
}

static void read_stack_memory(struct words *words, struct raw_stack *stack)
{
	uint64_t room = words__next_if(words, true);
	const uint64_t *memory = words__take(words, room / 8);
	uint64_t used = words__next_if(words, room);

	stack->memory = (const uint8_t *)memory;
	stack->memory_size = MIN(used, room & ~7ULL);
}

bool sample__parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		   struct sample *ret)
{
	const uint64_t fields = attr->sample_type;
	struct words words = words__of(record);

	ret->id = words__next_if(&words, fields & PERF_SAMPLE_IDENTIFIER);
	ret->ip = words__next_if(&words, fields & PERF_SAMPLE_IP);
	read_task(&words, fields, &ret->origin);
	words__next_if(&words, fields & PERF_SAMPLE_ADDR);
	ret->id |= words__next_if(&words, fields & PERF_SAMPLE_ID);
	words__next_if(&words, fields & PERF_SAMPLE_STREAM_ID);
	ret->origin.cpu = (uint32_t)words__next_if(&words, fields & PERF_SAMPLE_CPU);
	ret->period = words__next_if(&words, fields & PERF_SAMPLE_PERIOD);
	ret->raw = NULL;
	ret->raw_size = 0;
	ret->stack = (struct raw_stack){ 0 };

	if (fields & PERF_SAMPLE_READ)
		skip_counts(&words, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		ret->stack.chain_length = words__next_if(&words, true);
		ret->stack.chain = words__take(&words, ret->stack.chain_length);
	}
	if (fields & PERF_SAMPLE_RAW)
		read_raw(&words, ret);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&words, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		read_registers(&words, attr->sample_regs_user, &ret->stack);
	if (fields & PERF_SAMPLE_STACK_USER)
		read_stack_memory(&words, &ret->stack);
	return !words.overran;
}

static const struct record_shape {
	uint8_t size;
	bool ends_with_name, is_sideband;
} shapes[] = {
	[PERF_RECORD_MMAP] = { sizeof(struct mmap_record), true, true },
	[PERF_RECORD_MMAP2] = { sizeof(struct mmap2_record), true, true },
	[PERF_RECORD_COMM] = { sizeof(struct comm_record), true, true },
	[PERF_RECORD_FORK] = { sizeof(struct task_record), false, true },
	[PERF_RECORD_EXIT] = { sizeof(struct task_record), false, true },
	[PERF_RECORD_KSYMBOL] = { sizeof(struct ksymbol_record), true, true },
	[PERF_RECORD_BPF_EVENT] = { sizeof(struct bpf_event_record), false, true },
	[PERF_RECORD_LOST] = { sizeof(struct lost_record), false, false },
	[PERF_RECORD_LOST_SAMPLES] = { sizeof(struct lost_samples_record), false, false },
};

static struct record_shape record__shape(const struct perf_event_header *record)
{
	return record->type < G_N_ELEMENTS(shapes) ? shapes[record->type]
						   : (struct record_shape){ 0 };
}

bool record__is_sideband(const struct perf_event_header *record)
{
	return record__shape(record).is_sideband;
}

static bool record__is_whole(const struct perf_event_header *record, size_t size)
{
	struct record_shape shape = record__shape(record);

	return size >= shape.size &&
	       (!shape.ends_with_name ||
		memchr((const char *)record + shape.size, 0, size - shape.size));
}

/* The words from the first of @fields in the sample ID that trails @record. */
static struct words trailer__words(const struct perf_event_attr *attr,
				   const struct perf_event_header *record, uint64_t fields)
{
	struct words words = words__of(record);
	unsigned int count = attr->sample_id_all ? count_bits(attr->sample_type & fields) : 0;

	words__take(&words, (words.end - words.at) - count);
	return words;
}

bool sideband__parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		     struct sideband *ret)
{
	const uint64_t fields = attr->sample_id_all ? attr->sample_type : 0;
	struct words words = trailer__words(attr, record, TRAILER_FIELDS);

	ret->record = record;
	ret->size = (const char *)words.at - (const char *)record;
	read_task(&words, fields, &ret->origin);
	words__take(&words, count_bits(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	ret->origin.cpu = (uint32_t)words__next_if(&words, fields & PERF_SAMPLE_CPU);
	return !words.overran && record__is_whole(record, ret->size);
}

static uint64_t sample__word_after(const struct perf_event_header *record, uint64_t earlier_fields)
{
	struct words words = words__of(record);

	words__take(&words, count_bits(earlier_fields));
	return words__next_if(&words, true);
}

static uint64_t trailer__first_word(const struct perf_event_attr *attr,
				    const struct perf_event_header *record, uint64_t fields)
{
	struct words words = trailer__words(attr, record, fields);

	return words__next_if(&words, true);
}

uint64_t record__time(const struct perf_event_attr *attr, const struct perf_event_header *record)
{
	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		return sample__word_after(record, attr->sample_type & FIELDS_BEFORE_TIME);
	return trailer__first_word(attr, record, TRAILER_FIELDS & ~PERF_SAMPLE_TID);
}

uint64_t record__id(const struct perf_event_attr *attr, const struct perf_event_header *record)
{
	const bool is_outermost = attr->sample_type & PERF_SAMPLE_IDENTIFIER;

	if (!is_outermost && !(attr->sample_type & PERF_SAMPLE_ID))
		return 0;
	if (record->type == PERF_RECORD_SAMPLE)
		return sample__word_after(record,
					  is_outermost ? 0 : attr->sample_type & FIELDS_BEFORE_ID);
	return trailer__first_word(attr, record,
				   is_outermost ? PERF_SAMPLE_IDENTIFIER : TRAILER_FIELDS_FROM_ID);
}
