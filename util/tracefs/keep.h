/* Turns a plan into tracefs events that outlive the process. */
#pragma once

#include "util/base/log.h"
#include "util/plan/plan.h"
#include "util/tracefs/tracefs.h"

struct keep_options {
	bool force; /* a name that is taken gets a suffix */
	bool dry_run; /* settle the names as far as tracefs can be read, and write nothing */
	const struct log *log;
};

/*
 * Adds all the events of @plan or none, even if the process is killed on the way. Afterwards @plan
 * has the names that were given, and lacks the sites of globs that the kernel refused.
 */
must_check struct error *plan__keep(struct plan *plan, const struct keep_options *options);

enum probe_kind event__probe_kind(const struct event *event);
/* Appends "p:GROUP/EVENT PLACE ARGS". @path stands for the binary, if the site is in one. */
void site__print_line(const struct site *site, const struct event *event, const char *path,
		      GString *out);
/* Appends " ARG" for each argument. */
void site__print_words(const struct site *site, const struct event *event, GString *out);

/* Makes the names in @plan differ from each other and from those of the struct listed_probes. */
must_check struct error *plan__settle_names(struct plan *plan, const GArray *existing, bool force);
