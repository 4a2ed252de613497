/* The parts of a line that several reports share. */
#pragma once

#include "util/report/report.h"
#include "util/report/value.h"

/* GROUP:EVENT, safe for a terminal or as a JSON string. */
void event__print_name(const struct event *event, bool json, GString *out);
/* The same for a person, with the function or the point where other events have the name too. */
void event__print_label(const struct event *event, GString *out);
/* The JSON member `event` and those that qualify it, each after a comma. */
void event__print_json(const struct event *event, bool with_function, GString *out);
/* The wall-clock time for a hit's @time_ns: bare, or as a JSON member after a comma. */
void time__print(uint64_t time_ns, const struct report_options *options, GString *out);
/* The command's name and its PID, or PID/TID in any thread but the first. */
void hit__print_task(const struct hit *hit, GString *out);
/* NAME=VALUE, in colour if something went wrong. With @is_bare, only the value. */
void hit__print_argument(const struct hit *hit, size_t index, bool is_bare,
			 const struct report_options *options, GString *out);
/* FUNCTION(ARGUMENTS) = RESULT, or with @is_end, "end of FUNCTION = RESULT". */
void hit__print_call(const struct hit *hit, bool is_end, const struct report_options *options,
		     GString *out);
/* The JSON members from `event` on, each after a comma. */
void hit__print_json(const struct hit *hit, const struct report_options *options, GString *out);

/* The members NAME:VALUE of a JSON object. */
void values__print_json(const struct argument *arguments, const struct value *values, size_t count,
			const struct report_options *options, GString *out);
/* Appends `,"notes":{...}` if any value needs one. */
void values__print_notes(const struct argument *arguments, const struct value *values, size_t count,
			 GString *out);
