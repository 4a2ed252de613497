/* What a run without hits says: whom it followed, and what it knows of the cause. */
#pragma once

#include "cmd/actions.h"
#include "cmd/live/subjects.h"
#include "util/hit/outcome.h"
#include "util/target/find/traced_files.h"

/* @files are those of the run's start, or NULL. Call it before a command is reaped. */
void no_hits__explain(const struct run *run, const struct subjects *subjects,
		      struct traced_files *files, const struct outcome *outcome);
