/* Messages, and the pager. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes @text and a newline to standard error, with control characters made harmless. */
void terminal__message(const char *text);
/* The same, in the colour of an error. */
void terminal__complain(const char *text);

/*
 * Writes the whole output of an action, which must be safe for a terminal already. A terminal
 * gets it through $PERF_PAGER, $PAGER or less, if it is more than a screenful.
 */
void terminal__page(const GString *text);

/* Appends a formatted line to an action's output, with all control characters made harmless. */
void output__add_line(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
