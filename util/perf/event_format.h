/* The `format` file of a trace event: what its fields are, and where its raw data holds them. */
#pragma once

#include "util/hit/hit.h"
#include "util/plan/trace_field.h"

struct event_format {
	uint32_t id; /* what perf_event_attr.config takes */
	struct event *event; /* without sites; an argument per field, apart from the kernel's own */
	bool is_probe; /* a kernel or user probe, and not a tracepoint */
	const struct trace_field *fields;
	uint32_t fixed_size; /* of the raw data, before its strings */
	uint32_t ip_offset; /* of __probe_ip or __probe_func, or 0 */
};

/*
 * Adds the event that @text describes to @plan, where the result lives too. Text that is no format
 * is an ERROR_DAMAGED.
 */
must_check struct error *event_format__parse(struct plan *plan, const char *group, const char *text,
					     size_t size, const struct event_format **ret);

/*
 * Some fields only point to their strings. Gives those that tracefs's printk_formats has in @text
 * to such fields, as their enumerators.
 */
void event_format__name_strings(const struct event_format *format, const char *text,
				struct arena *arena);

/*
 * Fills a value per argument from a sample's @raw data, into which they point. A probe also sets
 * *@ip. Returns false if the data is too short for the format.
 */
bool event_format__decode(const struct event_format *format, const void *raw, size_t size,
			  struct value *values, uint64_t *ip);
