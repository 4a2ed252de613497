#include "util/report/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static const char *variable(const char *name)
{
	const char *value = g_getenv(name);

	return value && *value ? value : NULL;
}

static bool locale_is_utf8(void)
{
	const char *locale = variable("LC_ALL") ?: variable("LC_CTYPE") ?: variable("LANG") ?: "";

	return strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8");
}

static bool is_same_file(int fd, int other_fd)
{
	struct stat a, b;

	return !fstat(fd, &a) && !fstat(other_fd, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static bool is_terminal(int fd)
{
	return isatty(fd) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool fd__takes_colour(int fd)
{
	return is_terminal(fd) && !variable("NO_COLOR");
}

struct error *output__open(const char *path, struct output **ret)
{
	const int fd = path ? open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666)
			    : STDOUT_FILENO;
	struct output *output;

	if (fd < 0)
		return error__system(errno, "Cannot create %s", path);
	*ret = output = g_new0(struct output, 1);
	output->text = g_string_new(NULL);
	output->fd = fd;
	output->path = g_strdup(path);
	output->is_terminal = is_terminal(fd);
	output->has_messages = is_same_file(fd, STDERR_FILENO);
	output->has_colour = fd__takes_colour(fd);
	output->has_unicode = output->is_terminal && locale_is_utf8();
	output__measure(output);
	return NULL;
}

void output__free(struct output *output)
{
	if (!output)
		return;
	if (output->path)
		close(output->fd);
	g_string_free(output->text, true);
	g_free(output->path);
	g_free(output);
}

void output__measure(struct output *output)
{
	struct winsize size = { 0 };

	if (output->is_terminal)
		ioctl(output->fd, TIOCGWINSZ, &size);
	output->columns = size.ws_col ?: 80;
	output->rows = size.ws_row ?: 24;
}

struct error *output__flush(struct output *output)
{
	GString *text = output->text;
	struct error *err = NULL;

	for (size_t at = 0; at < text->len && !err;) {
		const ssize_t written = write(output->fd, text->str + at, text->len - at);

		if (written >= 0)
			at += written;
		else if (errno == EAGAIN) /* The command shares the descriptor, and its flags. */
			poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			err = error__system(errno, "Cannot write the report to %s",
					    output->path ?: "standard output");
	}
	g_string_truncate(text, 0);
	return err;
}
