/* Whether a run had anything to report. */
#pragma once

#include "util/hit/hit.h"

struct outcome {
	bool has_hits; /* or has lost some */
	bool has_rejected; /* --if did */
};

/* A sink that passes everything on, and keeps @outcome up to date. It belongs after --if. */
struct sink *outcome_sink__new(struct outcome *outcome, struct sink *next);
