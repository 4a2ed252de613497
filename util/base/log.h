/* How util/ remarks on its work without printing: cmd/ supplies the writer. */
#pragma once

#include <glib.h>

enum log_level {
	LOG_LEVEL_NOTE, /* shown unless -q */
	LOG_LEVEL_VERBOSE, /* -v */
	LOG_LEVEL_DEBUG, /* -vv */
};

struct log {
	int level; /* the highest log_level shown, or -1 */
	void (*write)(const char *text); /* @text has no final newline */
};

/* @log may be NULL. */
void log__write(const struct log *log, enum log_level level, const char *format, ...)
	G_GNUC_PRINTF(3, 4);

#define log__note(log, ...) log__write(log, LOG_LEVEL_NOTE, __VA_ARGS__)
#define log__verbose(log, ...) log__write(log, LOG_LEVEL_VERBOSE, __VA_ARGS__)
#define log__debug(log, ...) log__write(log, LOG_LEVEL_DEBUG, __VA_ARGS__)
