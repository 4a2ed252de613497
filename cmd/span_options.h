/* --until and --key. */
#pragma once

#include "cmd/option_table.h"

must_check struct error *span_options__take_end(struct option_parser *parser, const char *value);
must_check struct error *span_options__take_keys(struct option_parser *parser, const char *value);
