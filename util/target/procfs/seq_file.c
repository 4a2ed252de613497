#include "util/target/procfs/seq_file.h"

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <string.h>

struct seq_file {
	int fd;
	size_t start, end;
	bool has_ended; /* each read past the end would make the kernel walk the whole list */
	char buffer[8192]; /* the kernel gives a page at a time, and its names are much shorter */
};

struct seq_file *seq_file__open(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct seq_file *file = fd < 0 ? NULL : g_new0(struct seq_file, 1);

	if (file)
		file->fd = fd;
	return file;
}

void seq_file__free(struct seq_file *file)
{
	if (file)
		close(file->fd);
	g_free(file);
}

static bool seq_file__refill(struct seq_file *file)
{
	ssize_t size;

	if (file->has_ended)
		return false;
	file->end -= file->start;
	memmove(file->buffer, file->buffer + file->start, file->end);
	file->start = 0;
	size = TEMP_FAILURE_RETRY(
		read(file->fd, file->buffer + file->end, sizeof(file->buffer) - file->end));
	file->end += MAX(size, 0);
	file->has_ended = size <= 0;
	return !file->has_ended;
}

char *seq_file__line(struct seq_file *file)
{
	do {
		char *line = file->buffer + file->start;
		char *newline = memchr(line, '\n', file->end - file->start);

		if (newline) {
			*newline = '\0';
			file->start = newline + 1 - file->buffer;
			return line;
		}
	} while (seq_file__refill(file));
	return NULL;
}

uint64_t seq_file__take_address(char **text)
{
	uint64_t address = 0;
	char *at = *text;

	for (; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++)
		address = address << 4 | ((*at & 15) + 9 * (*at >> 6));
	*text = at;
	return address;
}
