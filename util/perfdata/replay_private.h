/* What the readers of the two kinds of recording share. */
#pragma once

#include "util/perf/event_format.h"
#include "util/perfdata/perf_file.h"
#include "util/perfdata/replay.h"

/* What the samples of one attribute mean. */
struct recorded_event {
	struct event *event; /* NULL if they are not hits */
	const struct event_format
		*format; /* NULL for a payload of probe's own, and for bpf-output */
	bool is_bpf_output;
};

struct replay {
	const char *path;
	const struct log *log;
	struct perf_file *file;
	bool is_own;
	bool has_passed_calls;
	struct recorded_event *events; /* one per attribute */
	struct value *values;
	struct comm_table *comms;
	struct stack_reader *stacks;
	const struct replay_options *options;
	struct sink *sink;
	uint64_t lost_in_gaps, lost_in_all; /* perf's two accounts of the same losses */
};

/* What a sample means. The hit's event is NULL if it is no hit. */
must_check struct error *replay__decode(struct replay *replay,
					const struct perf_event_header *record, struct hit *ret);
/* Returns @err, which may be NULL, fit to show. Without one, it notes a cut. */
must_check struct error *replay__end(const struct replay *replay, struct error *err);

must_check struct error *replay__pass_hit(struct replay *replay,
					  const struct perf_event_header *record, uint32_t event);
must_check struct error *replay__pass_sideband(struct replay *replay,
					       const struct perf_event_header *record,
					       uint32_t event);

/* An ERROR_ABSENT if probe did not write the file. */
must_check struct error *replay__read_own_events(struct replay *replay, struct plan *plan);
must_check struct error *replay__run_own(struct replay *replay);
/* As perf_file__event_of(), for a sample or a call. */
int replay__own_event_of(const struct replay *replay, const struct perf_event_header *record);

must_check struct error *replay__read_perf_events(struct replay *replay, struct plan *plan);
must_check struct error *replay__run_perf(struct replay *replay);

#define replay__unknown_id() error__new(ERROR_DAMAGED, "a record belongs to none of its events.")
#define replay__short_record() error__new(ERROR_DAMAGED, "a record is too short for its content.")
