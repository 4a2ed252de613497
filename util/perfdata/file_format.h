/*
 * The structures of a perf.data file, and what probe adds to them.
 *
 * Each event is a tracepoint with an attribute and a format of its own, whichever way it was
 * attached. A bpf-output event is stored as perf stores it. A sample's raw data is packed and
 * little-endian, with these sizes:
 *
 *	8, 8, 4		a trace event's common fields; the address; the depth in --graph
 *	8, 8, 8, 4	in a paired event: duration in ns, frame, goroutine, inlined copy
 *	4 or 8		for each argument: a number, or the __data_loc of a string, array or struct
 *	1		after each: 0 if read, 1 after a fault, 2 if unavailable; plus 0x80 if cut
 *
 * The rest is in records of enum own_record_kind, each padded with zeros to 8 bytes.
 *
 * The description has "version", "types" and "events". The events are in the order of the
 * attributes, and name their arguments' types by position, from 1. "spans" name events by position,
 * from 0, and "realtime_offset_ns" leads from a sample's time to the wall clock. A Rust enum's
 * members have a "role" and a "tag". Every release must read the files in tests/recordings.
 */
#pragma once

#include <glib.h>

#include "util/base/cursor.h"
#include "util/hit/records.h"

#define PERF_FILE_MAGIC "PERFILE2"

struct file_section {
	uint64_t offset, size;
};

/* In the pipe form, the header ends after @size and records follow. */
struct file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* of an entry in @attrs: an attribute, and the section of its IDs */
	struct file_section attrs, data, event_types;
	uint64_t features[4]; /* for each set bit, a section follows the data */
};

enum {
	PIPE_HEADER_SIZE = 16,
	RECORD_SIZE_LIMIT = UINT16_MAX & ~7,
};

enum file_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OS_RELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_CPU_COUNT = 7,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
};

/* The types of record that perf makes, and not the kernel. They have no sample ID. */
enum file_record_type {
	RECORD_FIRST_OF_PERF = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65, /* obsolete, and skipped by every perf: it holds probe's own */
	RECORD_TRACING_DATA = 66, /* a u32 size; that many bytes follow the record */
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71, /* a u64 size; that many bytes follow the record */
	RECORD_FEATURE = 80, /* a u64 feature, and its section */
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83, /* the same, after a u64 size */
};

/* What header.misc makes of a RECORD_EVENT_TYPE. A reader skips kinds that it does not know. */
enum own_record_kind {
	OWN_DESCRIPTION = 0x7001, /* a piece of the JSON text that opens the data */
	OWN_CALL, /* the start of a call, laid out as a sample; there are none with --if */
	OWN_LOST, /* a u64 count and a reason */
	OWN_FRAME, /* names the next frame number, from 0, as JSON */
	OWN_STACK, /* a u32 count, and the u32 frame numbers of the next sample */
	/* For the samples that follow: a u32 uid, a u32 ppid and a cgroup, "" if unknown. Or
	 * nothing. */
	OWN_TASK,
};

/* An entry of FEATURE_BUILD_ID. */
struct build_id_record {
	struct perf_event_header header;
	uint32_t pid;
	uint8_t build_id[20];
	uint8_t build_id_size, reserved[3]; /* with MISC_BUILD_ID_SIZE; otherwise it is 20 */
	char path[];
};

enum {
	MISC_BUILD_ID_SIZE = 1 << 15,
	/* On PERF_RECORD_LOST_SAMPLES: the BPF filter of `perf record --filter` dropped them. */
	MISC_FILTERED_SAMPLES = 1 << 15,
};

static inline struct cursor record__body(const struct perf_event_header *record)
{
	return cursor__over(record + 1, record->size - sizeof(*record));
}

static inline void bytes__put(GString *out, uint64_t number, size_t size)
{
	g_string_append_len(out, (const char *)&number, size);
}

static inline void bytes__put_string(GString *out, const char *text)
{
	g_string_append_len(out, text, strlen(text) + 1);
}

static inline size_t round_to_word(size_t size)
{
	return (size + 7) & ~(size_t)7;
}
