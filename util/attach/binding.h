/* Ties a BPF object to a live run: its sections to the plan, and its maps to --set and -e. */
#pragma once

#include "util/attach/attachment.h"
#include "util/attach/existing.h"

struct binding;

/* @object and @events must outlive the result. */
struct binding *binding__new(struct user_object *object, struct existing_set *events);
void binding__free(struct binding *binding);

/* These two touch nothing in the kernel. Each of @settings is the value of a --set. */
must_check struct error *binding__configure(struct binding *binding, const GPtrArray *settings);
must_check struct error *binding__resolve(struct binding *binding, struct targets *targets,
					  const struct resolve_options *options, struct plan *plan);

/* Fills the maps, and puts programs on tracepoints. The events are open, and the object is loaded.
 */
must_check struct error *binding__attach(const struct binding *binding,
					 struct attachment *attachment);
