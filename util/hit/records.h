/* The layouts of perf records, which <linux/perf_event.h> gives only in comments. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

enum {
	COMM_SIZE = 16 /* of a task's name, with its NUL */
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct task_record {
	struct perf_event_header header;
	uint32_t pid, ppid, tid, ptid;
	uint64_t time;
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	char path[];
};

struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			uint8_t build_id_size, reserved[3];
			uint8_t build_id[20];
		};
	};
	uint32_t protection, flags;
	char path[];
};

struct ksymbol_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t length;
	uint16_t type, flags;
	char name[];
};

struct bpf_event_record {
	struct perf_event_header header;
	uint16_t type, flags;
	uint32_t id;
	uint8_t tag[8];
};

struct lost_record {
	struct perf_event_header header;
	uint64_t id, count;
};

struct lost_samples_record {
	struct perf_event_header header;
	uint64_t count;
};

/* A reason for sink__lost(). */
#define LOST_RING_FULL "ring buffer full"

/*
 * The kernel's own mapping has pid -1, this path, and the address of _text as its offset. perf
 * may end the path with another symbol's name.
 */
#define KERNEL_MAPPING_PREFIX "[kernel.kallsyms]"
#define KERNEL_MAPPING_PATH KERNEL_MAPPING_PREFIX "_text"
