/*
 * Runs a live probe command around the workload, and prints the seconds from its start to its line
 * "Attached", and from the workload's last line to its exit.
 */
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const gint64 start = g_get_monotonic_time();
	gint64 attached = start, finished = start;
	int ends[2], status;
	char line[512];
	FILE *output;
	GPid child;

	if (argc < 2 || pipe(ends) ||
	    !g_spawn_async_with_fds(NULL, argv + 1, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
				    &child, -1, ends[1], ends[1], NULL))
		return 2;
	close(ends[1]);
	output = fdopen(ends[0], "r");
	while (output && fgets(line, sizeof(line), output)) {
		if (g_str_has_prefix(line, "Attached"))
			attached = g_get_monotonic_time();
		if (strstr(line, "ns a call"))
			finished = g_get_monotonic_time();
		fputs(line, stdout);
	}
	waitpid(child, &status, 0);
	printf("phases: %f %f\n", (double)(attached - start) / 1e6,
	       (double)(g_get_monotonic_time() - finished) / 1e6);
	return status != 0;
}
