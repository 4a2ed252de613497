/* What a live run has beside its own probes: the events of -e, and the object of --bpf. */
#pragma once

#include "cmd/actions.h"
#include "cmd/live/binaries.h"
#include "util/attach/attachment.h"

struct extras;
struct user_object;

/* Checks them and adds their events to @plan, with nothing done in the kernel yet. */
must_check struct error *extras__new(const struct run *run, const struct query_options *query,
				     const struct resolve_options *options,
				     struct binaries *binaries, struct plan *plan,
				     struct extras **ret);
/* Takes the value of one -e, and appends each struct event that it means to @events, unless that is
 * NULL. */
must_check struct error *extras__add_event(struct extras *extras, const struct run *run,
					   const struct resolve_options *options,
					   const struct query_options *query, const char *text,
					   bool is_for_all_tasks, GPtrArray *events);
/* After the attachment is freed, and before the rings are. */
void extras__free(struct extras *extras);

/* NULL without --bpf. */
const struct user_object *extras__object(const struct extras *extras);

/* Before the plan's probes are placed. From now on they start and stop with @attachment. */
must_check struct error *extras__open(struct extras *extras, struct attachment *attachment);

/* Completes the text of attachment__describe(). */
void extras__describe(const struct extras *extras, GString *text);
