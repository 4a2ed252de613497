#include "util/base/log.h"

#include "util/base/text.h"

void log__write(const struct log *log, enum log_level level, const char *format, ...)
{
	g_autofree char *text = NULL;

	if (!log || (int)level > log->level)
		return;
	text = text__from_varargs(format);
	log->write(text);
}
