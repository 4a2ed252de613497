/*
 * Each hit becomes a sample of a trace event that is made up for it (see payload.h), so that perf
 * reads the file too. What only a replay needs goes in records of a type that perf skips.
 */
#include "util/perfdata/recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "util/base/array.h"
#include "util/hit/calls.h"
#include "util/perf/bpf_output.h"
#include "util/perf/comm_table.h"
#include "util/perf/synthesize.h"
#include "util/perfdata/description.h"
#include "util/perfdata/payload.h"
#include "util/perfdata/perf_writer.h"
#include "util/perfdata/stacks.h"
#include "util/perfdata/tracing_data.h"
#include "util/target/file/build_id.h"

#define SAMPLE_FIELDS                                                                   \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)

enum {
	BUILD_ID_CACHE_LIMIT = 1 << 16
};

/* What SAMPLE_FIELDS make of a sample before its call chain, and of the end of other records. */
struct sample_head {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time, cpu, period;
};

struct sample_trailer {
	uint32_t pid, tid;
	uint64_t time, cpu, id;
};

struct recorder {
	struct sink sink;
	struct recorder_options options;
	struct arena *arena;
	struct perf_writer *writer;
	struct comm_table *comms; /* as a reader of the file will know them */
	GHashTable *frame_numbers;
	GHashTable *build_ids; /* in hex or NULL, by inode and path */
	struct origin latest;
	GString *task, *written_task; /* bodies of OWN_TASK */
	bool *is_bpf_output; /* by event */
	bool is_described, has_failed;
};

/* The description is the first record. It waits until attaching has settled what is left out. */
static struct error *recorder__describe(struct recorder *recorder)
{
	g_autofree char *text = NULL;
	const size_t piece = 32 << 10;

	if (recorder->is_described)
		return NULL;
	recorder->is_described = true;
	text = description__write(recorder->options.plan, recorder->options.coverage);
	for (size_t at = 0, size = strlen(text); at < size; at += piece)
		TRY(perf_writer__put_own(recorder->writer, OWN_DESCRIPTION, text + at,
					 MIN(piece, size - at)));
	return synthesize__kernel(&recorder->sink);
}

/* Returns NULL unless @path still names @inode. */
static char *read_build_id(const char *path, uint64_t inode)
{
	struct stat status;
	const bool is_same =
		!stat(path, &status) && S_ISREG(status.st_mode) && status.st_ino == inode;
	autoclose int fd = is_same ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	char *hex = elf ? build_id__of_elf(elf) : NULL;

	elf_end(elf);
	return hex;
}

/*
 * It keeps perf from naming addresses by another build of the file. The kernel's own attr.build_id
 * would drop the inode, which live stacks go by.
 */
static void recorder__add_build_id(struct recorder *recorder, struct mmap2_record *record)
{
	g_autofree char *key = NULL;
	void *hex;

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID || !record->inode)
		return;
	key = g_strdup_printf("%" PRIu64 ":%" PRIu64 "%s", record->inode, record->generation,
			      record->path);
	if (!g_hash_table_lookup_extended(recorder->build_ids, key, NULL, &hex)) {
		g_autofree char *in_container =
			g_strdup_printf("/proc/%u/root%s", record->pid, record->path);

		hex = read_build_id(in_container, record->inode)
			      ?: read_build_id(record->path, record->inode);
		if (g_hash_table_size(recorder->build_ids) == BUILD_ID_CACHE_LIMIT)
			g_hash_table_remove_all(recorder->build_ids);
		g_hash_table_insert(recorder->build_ids, g_steal_pointer(&key), hex);
	}
	mmap2_record__set_build_id(record, hex);
}

static struct error *recorder__put_sideband(struct recorder *recorder,
					    const struct sideband *sideband)
{
	const struct origin *origin = &sideband->origin;
	const struct sample_trailer trailer = { origin->pid, origin->tid, origin->time_ns,
						origin->cpu, 1 };
	struct perf_event_header *record = perf_writer__room(recorder->writer);

	if (sideband->size + sizeof(trailer) > RECORD_SIZE_LIMIT)
		return NULL;
	memcpy(record, sideband->record, sideband->size);
	memcpy((char *)record + sideband->size, &trailer, sizeof(trailer));
	record->size = sideband->size + sizeof(trailer);
	if (record->type == PERF_RECORD_MMAP2)
		recorder__add_build_id(recorder, (struct mmap2_record *)record);
	comm_table__update(recorder->comms, sideband);
	return perf_writer__commit(recorder->writer);
}

/* Live, a name may come from /proc, where no reader of the file can look. */
static struct error *recorder__name_task(struct recorder *recorder, const struct hit *hit)
{
	union {
		struct comm_record record;
		char bytes[sizeof(struct comm_record) + COMM_SIZE];
	} named = { .bytes = "" };

	if (!strcmp(comm_table__lookup(recorder->comms, hit->origin.tid), hit->comm))
		return NULL;
	named.record.header.type = PERF_RECORD_COMM;
	named.record.pid = hit->origin.pid;
	named.record.tid = hit->origin.tid;
	g_strlcpy(named.bytes + sizeof(named.record), hit->comm, COMM_SIZE);
	return recorder__put_sideband(
		recorder, &(struct sideband){ hit->origin, &named.record.header, sizeof(named) });
}

static struct error *recorder__put_task(struct recorder *recorder, const struct task_info *task)
{
	GString *body = g_string_truncate(recorder->task, 0);

	if (task) {
		bytes__put(body, task->uid, 4);
		bytes__put(body, task->ppid, 4);
		bytes__put_string(
			body, task->cgroup && strlen(task->cgroup) < PATH_MAX ? task->cgroup : "");
	}
	if (g_string_equal(body, recorder->written_task))
		return NULL;
	recorder->task = recorder->written_task;
	recorder->written_task = body;
	return perf_writer__put_own(recorder->writer, OWN_TASK, body->str, body->len);
}

static size_t recorder__put_raw(const struct recorder *recorder, const struct hit *hit,
				uint8_t *raw)
{
	size_t size;

	if (!recorder->is_bpf_output[hit->event->index])
		return payload__encode(hit, raw);
	size = MIN(hit->values->size, PAYLOAD_LIMIT);
	memcpy(raw, hit->values->bytes, size);
	return size;
}

static struct error *recorder__put_sample(struct recorder *recorder, const struct hit *hit)
{
	struct sample_head *head = perf_writer__room(recorder->writer);
	uint64_t *chain = (uint64_t *)(head + 1);
	uint32_t *raw_size =
		(uint32_t *)(chain + (recorder->options.stacks ? stack__put_chain(hit, chain) : 0));
	const size_t size = recorder__put_raw(recorder, hit, (uint8_t *)(raw_size + 1));
	const bool in_user = hit->ip && hit->ip <= INT64_MAX;

	memset((char *)(raw_size + 1) + size, 0, 8);
	*raw_size = round_to_word(size + 4) - 4;
	*head = (struct sample_head){
		.header = { PERF_RECORD_SAMPLE,
			    in_user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL,
			    (char *)(raw_size + 1) + *raw_size - (char *)head },
		.id = payload__id(hit->event),
		.ip = hit->ip,
		.pid = hit->origin.pid,
		.tid = hit->origin.tid,
		.time = hit->origin.time_ns,
		.cpu = hit->origin.cpu,
		.period = 1,
	};
	if (hit->role == SITE_CALL) {
		head->header.type = RECORD_EVENT_TYPE;
		head->header.misc = OWN_CALL;
	}
	return perf_writer__commit(recorder->writer);
}

static struct error *recorder__put_hit(struct recorder *recorder, const struct hit *hit)
{
	recorder->latest = hit->origin;
	TRY(recorder__name_task(recorder, hit));
	if (hit->task || recorder->written_task->len)
		TRY(recorder__put_task(recorder, hit->task));
	if (recorder->options.stacks)
		TRY(stack__write(hit->stack, recorder->frame_numbers, recorder->writer));
	return recorder__put_sample(recorder, hit);
}

/* Returns @err, with what became of the file if that was writing it. */
static struct error *recorder__explain(struct recorder *recorder, struct error *err)
{
	if (!err)
		return NULL;
	recorder->has_failed = true;
	return error__hint(err, "The recording is valid, and holds the first %" PRIu64 " hits.",
			   perf_writer__sample_count(recorder->writer));
}

static struct error *recorder__hit(struct sink *sink, const struct hit *hit)
{
	struct recorder *recorder = (struct recorder *)sink;
	const bool is_call = hit->role == SITE_CALL;

	TRY(recorder__describe(recorder));
	if (!recorder->has_failed && !hit->is_rejected &&
	    (!is_call || recorder->options.keeps_calls))
		TRY(recorder__explain(recorder, recorder__put_hit(recorder, hit)));
	return !is_call || recorder->options.passes_calls ? sink__hit(sink->next, hit) : NULL;
}

static struct error *recorder__sideband(struct sink *sink, const struct sideband *sideband)
{
	struct recorder *recorder = (struct recorder *)sink;

	TRY(recorder__describe(recorder));
	if (!recorder->has_failed)
		TRY(recorder__explain(recorder, recorder__put_sideband(recorder, sideband)));
	return sink__sideband(sink->next, sideband);
}

static struct error *recorder__put_lost(struct recorder *recorder, uint64_t count,
					const char *reason)
{
	const struct lost_record record = { { .type = PERF_RECORD_LOST }, 1, count };
	g_autoptr(GString) body = g_string_new(NULL);

	bytes__put(body, count, 8);
	bytes__put_string(body, reason);
	TRY(perf_writer__put_own(recorder->writer, OWN_LOST, body->str, body->len));
	/* perf would blame these on an overloaded machine. */
	if (loss__is_of_returns(reason))
		return NULL;
	return recorder__put_sideband(
		recorder, &(struct sideband){ recorder->latest, &record.header, sizeof(record) });
}

static struct error *recorder__lost(struct sink *sink, uint64_t count, const char *reason)
{
	struct recorder *recorder = (struct recorder *)sink;

	TRY(recorder__describe(recorder));
	if (count && !recorder->has_failed)
		TRY(recorder__explain(recorder, recorder__put_lost(recorder, count, reason)));
	return sink__lost(sink->next, count, reason);
}

static struct error *recorder__flush(struct recorder *recorder)
{
	TRY(recorder__describe(recorder));
	perf_writer__begin(recorder->writer);
	return recorder->has_failed
		       ? NULL
		       : recorder__explain(recorder, perf_writer__flush(recorder->writer));
}

static struct error *recorder__idle(struct sink *sink)
{
	TRY(recorder__flush((struct recorder *)sink));
	return sink__idle(sink->next);
}

static struct error *recorder__close(struct recorder *recorder)
{
	if (!recorder->has_failed)
		TRY(recorder__explain(recorder, stacks__write_jit_names(recorder->frame_numbers,
									recorder->writer)));
	return recorder__flush(recorder);
}

static struct error *recorder__finish(struct sink *sink)
{
	struct recorder *recorder = (struct recorder *)sink;
	struct error *err = recorder__close(recorder), *report_err = sink__finish(sink->next);
	g_autofree char *size = g_format_size(perf_writer__size(recorder->writer));
	const uint64_t count = perf_writer__sample_count(recorder->writer);

	if (!recorder->has_failed)
		log__note(recorder->options.log, "Recorded %" PRIu64 " hit%s in %s (%s)", count,
			  count == 1 ? "" : "s", recorder->options.path, size);
	if (err)
		error__free(g_steal_pointer(&report_err));
	return err ?: report_err;
}

static void recorder__free(struct sink *sink)
{
	struct recorder *recorder = (struct recorder *)sink;

	/* What came before a failure elsewhere is kept. */
	if (recorder->latest.time_ns)
		error__free(recorder__flush(recorder));
	perf_writer__free(recorder->writer);
	g_string_free(recorder->task, true);
	g_string_free(recorder->written_task, true);
	arena__free(recorder->arena);
}

static struct perf_event_attr attr_of(const struct event *event, bool stacks)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = event ? PERF_COUNT_SW_BPF_OUTPUT : PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = SAMPLE_FIELDS | (stacks ? PERF_SAMPLE_CALLCHAIN : 0),
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	if (event && !event__is_bpf_output(event)) {
		attr.type = PERF_TYPE_TRACEPOINT;
		attr.config = payload__id(event);
	}
	return attr;
}

static struct error *recorder__create(struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	autofree(arena) arena = arena__new();
	g_autoptr(GArray) attrs = array__new(struct perf_event_attr);
	g_autoptr(GArray) formats = array__new(struct format_text);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) tracing_data = g_string_new(NULL);

	ptr_array_for_each (const struct event, event, options->plan->events) {
		const struct perf_event_attr attr = attr_of(event, options->stacks);
		const char *text = arena__adopt(arena, payload__format(event));
		const struct format_text format = { event->group, text, strlen(text) };

		recorder->is_bpf_output[event->index] = attr__is_bpf_output(&attr);
		g_array_append_val(attrs, attr);
		g_array_append_val(formats, format);
		g_ptr_array_add(names, arena__printf(arena, "%s:%s", event->group, event->name));
	}
	/* Sideband needs an event even where there is no probe. */
	if (!attrs->len) {
		const struct perf_event_attr attr = attr_of(NULL, options->stacks);

		g_array_append_val(attrs, attr);
		g_ptr_array_add(names, arena__strdup(arena, "dummy"));
	}
	tracing_data__write(formats, tracing_data);
	return perf_writer__create(options->path,
				   &(struct perf_writer_header){ attrs, names, tracing_data },
				   &recorder->writer);
}

struct error *recorder__new(const struct recorder_options *options, struct sink **ret)
{
	static const struct sink_ops ops = {
		.hit = recorder__hit,
		.sideband = recorder__sideband,
		.lost = recorder__lost,
		.idle = recorder__idle,
		.finish = recorder__finish,
		.free = recorder__free,
	};
	struct arena *arena = arena__new();
	struct recorder *recorder =
		arena__struct(arena, recorder, { .ops = &ops }, *options, .arena = arena);
	autofree(sink) sink = &recorder->sink;

	recorder->task = g_string_new(NULL);
	recorder->written_task = g_string_new(NULL);
	recorder->comms = comm_table__new(arena, false);
	recorder->frame_numbers = arena__table(arena);
	recorder->build_ids =
		arena__own(arena, g_hash_table_unref,
			   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free));
	recorder->is_bpf_output = arena__make(arena, bool, options->plan->events->len);
	elf_version(EV_CURRENT);
	TRY(recorder__create(recorder));
	*ret = g_steal_pointer(&sink);
	return NULL;
}
