/* Sinks that add lines about BPF to the report that comes after them, whose output they borrow. */
#pragma once

#include "util/bpf/object/object.h"
#include "util/report/report.h"

/* After the report, prints what the maps of @object hold. */
struct sink *map_lines__new(const struct user_object *object, const struct report_options *options,
			    struct sink *next);

/* Prints each BPF program that is loaded or unloaded, and its symbols, as it happens. */
struct sink *bpf_event_lines__new(const struct report_options *options, struct sink *next);
