/* Ties a BPF object to a live run: its sections to the plan, and its maps to --set and -e. */
#pragma once

#include "util/attach/existing.h"
#include "util/object/object.h"

struct hookup;

/* @object and @events must outlive the result, which must outlive the attachment of the plan. */
struct hookup *hookup__new(struct user_object *object, struct existing_set *events);
void hookup__free(struct hookup *hookup);

/* These two touch nothing in the kernel. Each of @settings is the value of a --set. */
must_check struct error *hookup__configure(struct hookup *hookup, const GPtrArray *settings);
must_check struct error *hookup__resolve(struct hookup *hookup, struct targets *targets,
					 const struct resolve_options *options, struct plan *plan);

/* Once the events are open and the object is loaded, and before the plan is attached. */
must_check struct error *hookup__prepare(struct hookup *hookup, const struct traced_tasks *traced);

/* The programs run only between these two. */
must_check struct error *hookup__start(struct hookup *hookup);
void hookup__stop(struct hookup *hookup);
