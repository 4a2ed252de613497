/* Ties a BPF object to a live run: its sections to the plan, and its maps to --set and -e. */
#pragma once

#include "util/attach/existing.h"
#include "util/bpf/object/object.h"

struct binding;

/* @object and @events must outlive the result, which must outlive the attachment of the plan. */
struct binding *binding__new(struct user_object *object, struct existing_set *events);
void binding__free(struct binding *binding);

/* These two touch nothing in the kernel. Each of @settings is the value of a --set. */
must_check struct error *binding__configure(struct binding *binding, const GPtrArray *settings);
must_check struct error *binding__resolve(struct binding *binding, struct targets *targets,
					  const struct resolve_options *options, struct plan *plan);

/* Once the events are open and the object is loaded, and before the plan is attached. */
must_check struct error *binding__prepare(struct binding *binding,
					  const struct traced_tasks *traced);

/* The programs run only between these two. */
must_check struct error *binding__start(struct binding *binding);
void binding__stop(struct binding *binding);
