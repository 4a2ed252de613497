/* The client library and its dependencies take 3 ms to load, so it is loaded only when used. */
#include "util/target/find/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

struct client;

/* As in <elfutils/debuginfod.h>. A build ID of size 0 is in hex. */
struct client_calls {
	struct client *(*begin)(void);
	int (*find_debuginfo)(struct client *, const char *id, int id_size, char **path);
	int (*find_source)(struct client *, const char *id, int id_size, const char *source,
			   char **path);
	void (*end)(struct client *);
};

static bool load(struct client_calls *calls)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY);

	if (!library)
		return false;
	calls->begin = dlsym(library, "debuginfod_begin");
	calls->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	calls->find_source = dlsym(library, "debuginfod_find_source");
	calls->end = dlsym(library, "debuginfod_end");
	return calls->begin && calls->find_debuginfo && calls->find_source && calls->end;
}

bool debuginfod__is_set_up(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

struct error *debuginfod__fetch(const char *build_id, const char *source, const struct log *log,
				char **ret)
{
	struct client_calls calls;
	struct client *client;
	int fd;

	if (!debuginfod__is_set_up())
		return error__new(ERROR_ABSENT, "DEBUGINFOD_URLS is not set.");
	client = load(&calls) ? calls.begin() : NULL;
	if (!client)
		return error__new(ERROR_UNSUPPORTED, "DEBUGINFOD_URLS is set, but " LIBRARY
						     " is missing. Install libdebuginfod1.");
	log__verbose(log, "Asking debuginfod for %s", source ?: build_id);
	fd = source ? calls.find_source(client, build_id, 0, source, ret)
		    : calls.find_debuginfo(client, build_id, 0, ret);
	calls.end(client);
	if (fd == -ENOENT)
		return error__new(ERROR_NOT_FOUND, "No server in DEBUGINFOD_URLS has it.");
	if (fd < 0)
		return error__system(-fd, "Failed to ask the servers in DEBUGINFOD_URLS");
	close(fd);
	return NULL;
}
