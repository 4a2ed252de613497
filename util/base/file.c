#include "util/base/file.h"

#include <errno.h>
#include <unistd.h>

struct error *fd__read_all(int fd, const char *name, size_t limit, GString *out)
{
	char buffer[16384];
	size_t total = 0;
	ssize_t size;

	while ((size = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)))) > 0) {
		total += (size_t)size;
		if (total > limit)
			return error__new(ERROR_TOO_BIG, "%s is larger than the limit of %zu MiB.",
					  name, limit >> 20);
		g_string_append_len(out, buffer, size);
	}
	return size < 0 ? error__system(errno, "Failed to read %s", name) : NULL;
}
