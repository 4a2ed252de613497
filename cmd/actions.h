/* What main() can run: a file each. They print their results, and return their errors. */
#pragma once

#include "cmd/options.h"

struct run {
	const struct options *options;
	struct targets *targets;
	struct plan *plan; /* empty, for an action that resolves definitions */
	int status; /* the exit status if the action succeeds; a traced command's own */
};

must_check struct error *action__add(struct run *run);
must_check struct error *action__definition(struct run *run);
must_check struct error *action__delete(struct run *run);
must_check struct error *action__list(struct run *run);
must_check struct error *action__funcs(struct run *run);
must_check struct error *action__vars(struct run *run);
must_check struct error *action__lines(struct run *run);
must_check struct error *action__live(struct run *run);
must_check struct error *action__replay(struct run *run);
must_check struct error *action__check(struct run *run);
