#include "cmd/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/text.h"
#include "util/report/output.h"

static void write_message(const char *text, bool in_red)
{
	g_autoptr(GString) line = g_string_new(in_red ? COLOUR_BAD : "");

	text__append_safe(line, text, strlen(text), "\n\t");
	g_string_append(line, in_red ? COLOUR_PLAIN "\n" : "\n");
	fwrite(line->str, 1, line->len, stderr);
}

void terminal__message(const char *text)
{
	write_message(text, false);
}

void terminal__complain(const char *text)
{
	write_message(text, fd__takes_colour(STDERR_FILENO));
}

static bool overflows_screen(const GString *text)
{
	struct winsize size;
	unsigned int lines = 0;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return false;
	for (const char *at = text->str; (at = strchr(at, '\n')); at++)
		lines++;
	return lines >= (size.ws_row ? size.ws_row : 24);
}

/* Returns NULL if the user wants no pager, or has none. */
static const char *pager_command(void)
{
	const char *command = getenv("PERF_PAGER");
	g_autofree char *less = NULL;

	if (!command)
		command = getenv("PAGER");
	if (command)
		return *command ? command : NULL;
	less = g_find_program_in_path("less");
	return less ? "less" : NULL;
}

static bool run_pager(const char *command, const GString *text)
{
	sighandler_t on_pipe, on_interrupt;
	FILE *pager;
	int status;

	setenv("LESS", "FRSX", false);
	pager = popen(command, "we"); /* NOLINT(cert-env33-c): $PAGER is a shell command */
	if (!pager)
		return false;
	/* The pager may quit early, and Ctrl-C is its to handle. */
	on_pipe = signal(SIGPIPE, SIG_IGN);
	on_interrupt = signal(SIGINT, SIG_IGN);
	fwrite(text->str, 1, text->len, pager);
	status = pclose(pager);
	signal(SIGPIPE, on_pipe);
	signal(SIGINT, on_interrupt);
	return !WIFEXITED(status) || WEXITSTATUS(status) != 127;
}

void terminal__page(const GString *text)
{
	const char *command = overflows_screen(text) ? pager_command() : NULL;

	if (!command || !run_pager(command, text))
		fwrite(text->str, 1, text->len, stdout);
}

void output__add_line(GString *out, const char *format, ...)
{
	g_autofree char *line = text__from_varargs(format);

	text__append_safe(out, line, strlen(line), "");
	g_string_append_c(out, '\n');
}
