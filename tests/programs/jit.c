/*
 * jit MODE: calls leaf() through code that it makes, and names that in its perf map as JITs do.
 * It reads a character after each call. With "late" the map is written at the exit,
 * and with "stale" it is older than the process.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

long table[4];

__attribute__((noipa)) void leaf(void (*function)(), long *variable) { (void)function, (void)variable; }

int main(int argc, char **argv)
{
	/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
	static const char *const names[] = { "JS:*first app.js:1", "odd;\033[2J\"name", "reused" };
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int late = !strcmp(argv[argc - 1], "late");
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	for (int i = 0; i < 3; i++) {
		char *at = memcpy(page + i % 2 * 16, code, sizeof(code));

		if (!late)
			fprintf(map, "no entry\n%lx %zx %s\n", (long)at, sizeof(code), names[i]);
		fflush(map);
		if (!strcmp(argv[argc - 1], "stale"))
			utimes(path, (struct timeval[2]){ { 1, 0 }, { 1, 0 } });
		((void (*)(void (*)(), long *))at)(leaf, table + 1);
		getchar();
	}
	if (late)
		fprintf(map, "0x%016lx 0x%016x void App.run()\n", (long)page, 32);
	return fclose(map);
}
