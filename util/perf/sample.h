/*
 * Parses perf records by the attribute of their event, for live rings and files alike. A record is
 * aligned to 8 bytes and has header.size readable bytes; nothing else in it is trusted.
 */
#pragma once

#include "util/hit/hit.h"
#include "util/hit/records.h"

/* What the attribute did not ask for is zero. The pointers lead into the record. */
struct sample {
	uint64_t id, ip, period;
	struct origin origin;
	const void *raw; /* aligned to 4 bytes only, and with the kernel's padding */
	uint32_t raw_size;
	struct raw_stack stack;
};

/* Each returns false for a record that is too short for what it should hold. */

bool sample__parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		   struct sample *ret);

/*
 * For any other record of the kernel's. After it, @record may be cast to its struct in records.h,
 * and a name at its end is terminated. The origin is zero without attr.sample_id_all.
 */
bool sideband__parse(const struct perf_event_attr *attr, const struct perf_event_header *record,
		     struct sideband *ret);

/* Reads only the time of a sample or another record, for sorting. It is 0 if there is none. */
uint64_t record__time(const struct perf_event_attr *attr, const struct perf_event_header *record);

/* Reads only the event's ID, which all events of a stream keep in one place. 0 if there is none. */
uint64_t record__id(const struct perf_event_attr *attr, const struct perf_event_header *record);

/* Whether sinks take this type of record as a struct sideband. */
bool record__is_sideband(const struct perf_event_header *record);
