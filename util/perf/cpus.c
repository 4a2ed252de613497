#include "util/perf/cpus.h"

#include <linux/netlink.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/base/array.h"
#include "util/base/scope.h"

#define CPU_FOLDER "/devices/system/cpu/"

static GArray *cpus__read(const char *path)
{
	GArray *cpus = array__new(int);
	g_autofree char *list = NULL;

	if (!g_file_get_contents(path, &list, NULL, NULL))
		list = g_strdup_printf("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
	for (char *at = list; g_ascii_isdigit(*at); at += *at == ',') {
		const int first = strtol(at, &at, 10);
		const int last = *at == '-' ? strtol(at + 1, &at, 10) : first;

		for (int cpu = first; cpu <= last; cpu++)
			g_array_append_val(cpus, cpu);
	}
	return cpus;
}

GArray *cpus__online(void)
{
	return cpus__read("/sys" CPU_FOLDER "online");
}

GArray *cpus__present(void)
{
	return cpus__read("/sys" CPU_FOLDER "present");
}

GArray *cpus__possible(void)
{
	return cpus__read("/sys" CPU_FOLDER "possible");
}

int cpu_uevents__open(void)
{
	const struct sockaddr_nl kernel = { AF_NETLINK, .nl_groups = 1 };
	autoclose int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
				  NETLINK_KOBJECT_UEVENT);

	return fd < 0 || bind(fd, (const void *)&kernel, sizeof(kernel)) ? -1 : g_steal_fd(&fd);
}

int cpu_uevents__next(int fd)
{
	static const char prefix[] = "online@" CPU_FOLDER "cpu";
	char header[64] = "";

	while (recv(fd, header, sizeof(header) - 1, 0) > 0)
		if (g_str_has_prefix(header, prefix))
			return strtol(header + sizeof(prefix) - 1, NULL, 10);
	return -1;
}
