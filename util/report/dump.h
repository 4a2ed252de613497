/* --dump: every record of a recording, in file order. */
#pragma once

#include "util/perfdata/replay.h"
#include "util/report/report.h"

must_check struct error *replay__dump(struct replay *replay, const struct report_options *options);
