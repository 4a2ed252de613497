/* Which options go together, and what they come to. */
#pragma once

#include "cmd/option_table.h"

/* Notes the command or report that the option in hand chooses, unless another was chosen. */
must_check struct error *option_parser__note_choice(struct option_parser *parser);
/* After the last word: settles the action and the defaults, and refuses what makes no sense. */
must_check struct error *option_parser__finish(struct option_parser *parser);
