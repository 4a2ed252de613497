/* A record is a run of 64-bit words, and attr.sample_type says which fields are among them. */
#include "util/perf/sample.h"

#include "util/base/cursor.h"

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIELDS_BEFORE_ID (FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define TRAILER_FIELDS_FROM_ID (TRAILER_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME))

enum {
	BRANCH_COUNTERS = 1 << 19, /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */
};

static struct cursor record__words(const struct perf_event_header *record)
{
	const uint8_t *first = (const uint8_t *)record;

	return (struct cursor){ first + sizeof(*record), first + MAX(record->size & ~7U, 8),
				false };
}

static inline const uint64_t *take_words(struct cursor *in, uint64_t count)
{
	return cursor__take(in, MIN(count, UINT16_MAX) * 8);
}

static inline uint64_t word_if(struct cursor *in, bool present)
{
	return present ? cursor__number(in, 8) : 0;
}

static inline unsigned int count_bits(uint64_t bits)
{
	unsigned int count = 0;

	for (; bits; bits &= bits - 1)
		count++;
	return count;
}

/* Two 32-bit fields share a word; all supported CPUs are little-endian. */
static inline void read_task(struct cursor *in, uint64_t fields, struct origin *origin)
{
	uint64_t ids = word_if(in, fields & PERF_SAMPLE_TID);

	origin->pid = (uint32_t)ids;
	origin->tid = ids >> 32;
	origin->time_ns = word_if(in, fields & PERF_SAMPLE_TIME);
}

static void skip_counts(struct cursor *in, uint64_t format)
{
	uint64_t members = format & PERF_FORMAT_GROUP ? cursor__number(in, 8) : 1;

	take_words(in, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					    PERF_FORMAT_TOTAL_TIME_RUNNING)));
	take_words(in, MIN(members, UINT16_MAX) *
			       (1 + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))));
}

static void skip_branches(struct cursor *in, uint64_t type)
{
	uint64_t count = cursor__number(in, 8);

	word_if(in, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	take_words(in, MIN(count, UINT16_MAX) * (type & BRANCH_COUNTERS ? 4 : 3));
}

static inline void read_raw(struct cursor *in, struct sample *sample)
{
	const uint32_t *size = (const uint32_t *)take_words(in, 1);

	if (!size)
		return;
	sample->raw = size + 1;
	sample->raw_size = *size;
	take_words(in, ((uint64_t)*size + 3) / 8);
}

static void read_registers(struct cursor *in, uint64_t mask, struct raw_stack *stack)
{
	const uint64_t abi = cursor__number(in, 8);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	stack->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	stack->register_mask = mask;
	stack->registers = take_words(in, count_bits(mask));
}

static void read_stack_memory(struct cursor *in, struct raw_stack *stack)
{
	uint64_t room = cursor__number(in, 8);
	const uint64_t *memory = take_words(in, room / 8);
	uint64_t used = word_if(in, room);

	stack->memory = (const uint8_t *)memory;
	stack->memory_size = MIN(used, room & ~7ULL);
}

bool sample__parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		   struct sample *ret)
{
	const uint64_t fields = attr->sample_type;
	struct cursor in = record__words(record);

	ret->id = word_if(&in, fields & PERF_SAMPLE_IDENTIFIER);
	ret->ip = word_if(&in, fields & PERF_SAMPLE_IP);
	read_task(&in, fields, &ret->origin);
	word_if(&in, fields & PERF_SAMPLE_ADDR);
	ret->id |= word_if(&in, fields & PERF_SAMPLE_ID);
	word_if(&in, fields & PERF_SAMPLE_STREAM_ID);
	ret->origin.cpu = (uint32_t)word_if(&in, fields & PERF_SAMPLE_CPU);
	ret->period = word_if(&in, fields & PERF_SAMPLE_PERIOD);
	ret->raw = NULL;
	ret->raw_size = 0;
	ret->stack = (struct raw_stack){ 0 };

	if (fields & PERF_SAMPLE_READ)
		skip_counts(&in, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		ret->stack.chain_length = cursor__number(&in, 8);
		ret->stack.chain = take_words(&in, ret->stack.chain_length);
	}
	if (fields & PERF_SAMPLE_RAW)
		read_raw(&in, ret);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&in, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		read_registers(&in, attr->sample_regs_user, &ret->stack);
	if (fields & PERF_SAMPLE_STACK_USER)
		read_stack_memory(&in, &ret->stack);
	return !in.overran;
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
static struct cursor trailer__words(const struct perf_event_attr *attr,
				    const struct perf_event_header *record, uint64_t fields)
{
	struct cursor in = record__words(record);
	unsigned int count = attr->sample_id_all ? count_bits(attr->sample_type & fields) : 0;

	take_words(&in, cursor__left(&in) / 8 - count);
	return in;
}

bool sideband__parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		     struct sideband *ret)
{
	const uint64_t fields = attr->sample_id_all ? attr->sample_type : 0;
	struct cursor in = trailer__words(attr, record, TRAILER_FIELDS);

	ret->record = record;
	ret->size = (const char *)in.at - (const char *)record;
	read_task(&in, fields, &ret->origin);
	take_words(&in, count_bits(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	ret->origin.cpu = (uint32_t)word_if(&in, fields & PERF_SAMPLE_CPU);
	return !in.overran && record__is_whole(record, ret->size);
}

static uint64_t sample__word_after(const struct perf_event_header *record, uint64_t earlier_fields)
{
	struct cursor in = record__words(record);

	take_words(&in, count_bits(earlier_fields));
	return cursor__number(&in, 8);
}

static uint64_t trailer__first_word(const struct perf_event_attr *attr,
				    const struct perf_event_header *record, uint64_t fields)
{
	struct cursor in = trailer__words(attr, record, fields);

	return cursor__number(&in, 8);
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
