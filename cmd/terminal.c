#include "cmd/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/text.h"

bool terminal__has_colour(FILE *stream)
{
	const char *no_colour = getenv("NO_COLOR");

	return isatty(fileno(stream)) && !(no_colour && *no_colour) &&
	       g_strcmp0(getenv("TERM"), "dumb");
}

const char *colour__code(enum colour colour, bool enabled)
{
	static const char *const codes[] = {
		[COLOUR_PLAIN] = "\033[m",
		[COLOUR_BOLD] = "\033[1m",
		[COLOUR_RED] = "\033[31m",
		[COLOUR_BLUE] = "\033[34m",
	};

	return enabled ? codes[colour] : "";
}

static void write_message(const char *text, bool in_red)
{
	g_autoptr(GString) line = g_string_new(colour__code(COLOUR_RED, in_red));

	text__append_safe(line, text, strlen(text), "\n\t");
	g_string_append_printf(line, "%s\n", colour__code(COLOUR_PLAIN, in_red));
	fwrite(line->str, 1, line->len, stderr);
}

void terminal__message(const char *text)
{
	write_message(text, false);
}

void terminal__complain(const char *text)
{
	write_message(text, terminal__has_colour(stderr));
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
