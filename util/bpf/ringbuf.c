/*
 * The kernel moves a buffer's producer position, and the reader its consumer position. The data is
 * mapped twice in a row, so no record wraps around. CPUs share the buffers if they are many, since
 * a program can name only so many maps.
 */
#include "util/bpf/ringbuf.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/base/array.h"
#include "util/bpf/load.h"
#include "util/perf/cpus.h"
#include "util/perf/ring.h"

enum {
	BUFFER_LIMIT = 32
};

struct header {
	uint64_t time_ns, pid_tgid;
	uint32_t cpu;
	uint32_t lost; /* by then, in all buffers; it wraps around */
};

G_STATIC_ASSERT(sizeof(struct header) == RINGBUF_HEADER_SIZE);

struct ringbuf {
	struct cpu_queue queue;
	struct ringbufs *owner;
	int map;
	unsigned long *consumer, *producer; /* each on a page of its own, and the data follows */
	uint64_t head, tail;
	const struct header *record; /* at the tail */
	uint32_t record_size;
};

struct ringbufs {
	struct rings *rings;
	struct sample_decoder *decoder;
	size_t count, size;
	struct shared_memory lost;
	uint64_t lost_reported;
	struct ringbuf buffers[BUFFER_LIMIT];
};

static size_t ringbufs__mapped_size(const struct ringbufs *ringbufs)
{
	return getpagesize() + ringbufs->size + RINGBUF_RECORD_LIMIT;
}

/* A writer may be preempted in mid-record. The others wait too, or a thread's hits could cross. */
static void ringbuf__peek(struct ringbuf *ringbuf)
{
	const size_t size = ringbuf->owner->size;
	const char *at =
		(const char *)ringbuf->producer + getpagesize() + (ringbuf->tail & (size - 1));

	ringbuf->queue.has_record = ringbuf->tail != ringbuf->head;
	ringbuf->queue.is_crowded = ringbuf->head - ringbuf->tail > size / RING_WAKE_SHARE;
	if (!ringbuf->queue.has_record)
		return;
	while ((ringbuf->record_size = __atomic_load_n((const uint32_t *)at, __ATOMIC_ACQUIRE)) &
	       BPF_RINGBUF_BUSY_BIT)
		g_usleep(1);
	ringbuf->record = (const struct header *)(at + BPF_RINGBUF_HDR_SZ);
	ringbuf->queue.time = ringbuf->record->time_ns;
	ringbuf->queue.cpu = ringbuf->record->cpu;
}

static void ringbuf__refresh(struct cpu_queue *queue)
{
	struct ringbuf *ringbuf = (struct ringbuf *)queue;

	ringbuf->head = __atomic_load_n(ringbuf->producer, __ATOMIC_ACQUIRE);
	ringbuf__peek(ringbuf);
}

static struct error *ringbufs__report(struct ringbufs *ringbufs, int64_t count, struct sink *sink)
{
	if (count <= 0)
		return NULL;
	ringbufs->lost_reported += count;
	return sink__lost(sink, count, LOST_RING_FULL);
}

static struct error *ringbuf__pass(struct cpu_queue *queue, struct sink *sink)
{
	struct ringbuf *ringbuf = (struct ringbuf *)queue;
	struct ringbufs *owner = ringbuf->owner;
	const struct header *header = ringbuf->record;
	struct hit hit = { .origin = { .pid = header->pid_tgid >> 32, .tid = header->pid_tgid } };
	const uint64_t before = ringbuf->tail;

	TRY(ringbufs__report(owner, (int32_t)(header->lost - owner->lost_reported), sink));
	rings__complete(owner->rings, queue, &hit);
	TRY(owner->decoder->decode(owner->decoder, header + 1,
				   ringbuf->record_size - sizeof(*header), &hit, sink));
	ringbuf->tail += (BPF_RINGBUF_HDR_SZ + ringbuf->record_size + 7) / 8 * 8;
	if (before / RING_TAIL_STEP != ringbuf->tail / RING_TAIL_STEP)
		__atomic_store_n(ringbuf->consumer, ringbuf->tail, __ATOMIC_RELEASE);
	ringbuf__peek(ringbuf);
	return NULL;
}

struct error *ringbufs__pass_lost(struct ringbufs *ringbufs, struct sink *sink)
{
	const uint64_t lost = __atomic_load_n((uint64_t *)ringbufs->lost.data, __ATOMIC_RELAXED);

	return ringbufs__report(ringbufs, (int64_t)(lost - ringbufs->lost_reported), sink);
}

static struct error *ringbufs__add(struct ringbufs *ringbufs)
{
	static const struct cpu_queue_ops ops = { ringbuf__refresh, ringbuf__pass };
	struct ringbuf *ringbuf = &ringbufs->buffers[ringbufs->count];
	int map;

	TRY(kernel_map__create(BPF_MAP_TYPE_RINGBUF, 0, 0, ringbufs->size, &map));
	ringbufs->count++;
	*ringbuf = (struct ringbuf){
		{ &ops },
		ringbufs,
		map,
		mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0),
		mmap(NULL, ringbufs__mapped_size(ringbufs), PROT_READ, MAP_SHARED, map,
		     getpagesize()),
	};
	if (ringbuf->consumer == MAP_FAILED || ringbuf->producer == MAP_FAILED)
		return error__system(errno, "Cannot map a BPF ring buffer");
	return rings__add_queue(ringbufs->rings, &ringbuf->queue, map);
}

struct error *ringbufs__new(struct rings *rings, struct sample_decoder *decoder,
			    struct ringbufs **ret)
{
	g_autoptr(GArray) online = cpus__online();
	const size_t count = CLAMP(online->len, 1, BUFFER_LIMIT);
	autofree(ringbufs) ringbufs = g_new(struct ringbufs, 1);

	*ringbufs = (struct ringbufs){ rings, decoder, .size = rings__size_among(rings, count) };
	TRY(shared_memory__init(&ringbufs->lost, sizeof(uint64_t)));
	while (ringbufs->count < count)
		TRY(ringbufs__add(ringbufs));
	*ret = g_steal_pointer(&ringbufs);
	return NULL;
}

void ringbufs__free(struct ringbufs *ringbufs)
{
	if (!ringbufs)
		return;
	for (size_t i = 0; i < ringbufs->count; i++) {
		struct ringbuf *ringbuf = &ringbufs->buffers[i];

		rings__remove_queue(ringbufs->rings, &ringbuf->queue);
		if (ringbuf->consumer != MAP_FAILED)
			munmap(ringbuf->consumer, getpagesize());
		if (ringbuf->producer != MAP_FAILED)
			munmap(ringbuf->producer, ringbufs__mapped_size(ringbufs));
		close(ringbuf->map);
	}
	shared_memory__exit(&ringbufs->lost);
	g_free(ringbufs);
}

#define REG_SIZE R8
#define REG_BUFFER R9
#define HEADER_SLOT(member) slot__plus(header, offsetof(struct header, member))

/* Picks the buffer of the CPU whose number is in R0. */
static void emit_buffer(const struct ringbufs *ringbufs, struct code *code)
{
	const struct label picked = code__label(code);
	struct label cases[BUFFER_LIMIT];

	for (size_t i = 0; i < ringbufs->count; i++)
		cases[i] = code__label(code);
	code__alu(code, R0, BPF_MOD, (int64_t)ringbufs->count);
	code__switch(code, R0, cases, ringbufs->count);
	for (size_t i = 0; i < ringbufs->count; i++) {
		code__place(code, cases[i]);
		code__map(code, REG_BUFFER, ringbufs->buffers[i].map);
		code__goto(code, picked);
	}
	code__place(code, picked);
}

/* Leaves the flags in R4. A wake-up is dear, so it comes once for each share of the buffer. */
static void emit_flags(const struct ringbufs *ringbufs, struct code *code)
{
	const int32_t share = (int32_t)(ringbufs->size / RING_WAKE_SHARE);
	const struct label done = code__label(code);

	code__move(code, R1, REG_BUFFER);
	code__set(code, R2, BPF_RB_PROD_POS);
	code__call(code, BPF_FUNC_ringbuf_query);
	code__alu(code, R0, BPF_AND, share - 1);
	code__alu_reg(code, R0, BPF_ADD, REG_SIZE);
	code__set(code, R4, BPF_RB_NO_WAKEUP);
	code__if(code, R0, BPF_JLE, share - BPF_RINGBUF_HDR_SZ - 8, done);
	code__set(code, R4, BPF_RB_FORCE_WAKEUP);
	code__place(code, done);
}

void ringbufs__emit_send(const struct ringbufs *ringbufs, struct code *code, struct slot record)
{
	const struct slot header = slot__plus(record, -RINGBUF_HEADER_SIZE);
	const struct label done = code__label(code);

	code__move(code, REG_SIZE, R5);
	code__alu(code, REG_SIZE, BPF_ADD, RINGBUF_HEADER_SIZE);
	code__map_value(code, R1, ringbufs->lost.map, 0);
	code__load(code, R0, slot__at(R1, 0), 8);
	code__store(code, HEADER_SLOT(lost), R0, 4);
	code__call(code, BPF_FUNC_get_current_pid_tgid);
	code__store(code, HEADER_SLOT(pid_tgid), R0, 8);
	code__call(code, BPF_FUNC_ktime_get_ns);
	code__store(code, HEADER_SLOT(time_ns), R0, 8);
	code__call(code, BPF_FUNC_get_smp_processor_id);
	code__store(code, HEADER_SLOT(cpu), R0, 4);
	emit_buffer(ringbufs, code);
	emit_flags(ringbufs, code);
	code__move(code, R1, REG_BUFFER);
	code__address(code, R2, header);
	code__move(code, R3, REG_SIZE);
	code__call(code, BPF_FUNC_ringbuf_output);
	code__if(code, R0, BPF_JEQ, 0, done);
	shared_memory__emit_increment(&ringbufs->lost, code, 0);
	code__place(code, done);
}
