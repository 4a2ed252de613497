/* ticker COUNT [wait | fork]: calls beat() and the library's tick(), after SIGUSR1 or in a child. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int tick(int n);

__attribute__((noipa)) int beat(int n)
{
	return tick(n) + 1;
}

/* The kernel has a function of this name. */
__attribute__((noipa)) int vfs_rename(const char *count)
{
	return atoi(count);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	const int count = vfs_rename(argv[1]);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	if (!strcmp(mode, "wait")) {
		puts("ready");
		fflush(stdout);
		sigwaitinfo(&set, NULL);
	}
	if (!strcmp(mode, "fork") && fork())
		return wait(NULL) < 0;
	for (int i = 0; i < count; i++)
		beat(i);
	return 0;
}
