/* Tasks and memory that are easy to lose track of, for tests/live/edges.bats. See main(). */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, noclone, used))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static char **words;
static long rounds;

PROBED void work(long number)
{
	syscall(SYS_getpgid, number);
	KEEP(number);
}

PROBED void peek(const unsigned char *bytes, const char *text)
{
	KEEP(bytes);
	KEEP(text);
}

static void *calls(void *unused)
{
	for (long i = 0; i < rounds; i++)
		work(i);
	return unused;
}

static void in_thread(void *(*run)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, run, NULL);
	pthread_join(thread, NULL);
}

/* As `busy serve` does, it waits for a line on standard input. */
static void wait_for_word(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
}

/* On one CPU, the kernel swaps the events of this thread and the first as they take turns. */
static void *execs(void *unused)
{
	usleep(20 * 1000);
	execv(words[0], words);
	return unused;
}

static void *outlives_main(void *unused)
{
	while (!access("/proc/self/exe", F_OK))
		usleep(1000);
	wait_for_word();
	return calls(unused);
}

static void peeks(void)
{
	const long page = getpagesize();
	char *zeros = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *text = memset(calloc(1, 6001), 'x', 6000);

	munmap(zeros + page, page);
	peek((void *)zeros, "");
	peek((void *)(zeros + page + 64), "");
	peek((void *)(text + 4500), "");
	peek((void *)text, text + 5800);
}

/* Each request runs in a worker thread, for which the kernel itself forks. */
static void submits(void)
{
	struct io_uring_params params = { 0 };
	const int fd = syscall(SYS_io_uring_setup, 1, &params);
	char *ring = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);

	*request = (struct io_uring_sqe){ IORING_OP_NOP, IOSQE_ASYNC };
	for (long i = 0; i < rounds; i++) {
		++*(unsigned int *)(ring + params.sq_off.tail);
		syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0);
		++*(unsigned int *)(ring + params.cq_off.head);
		usleep(1000);
	}
}

/* The kernel runs no program at a kprobe inside such a call. */
static void updates(void)
{
	union bpf_attr map = { .map_type = BPF_MAP_TYPE_HASH, .key_size = 8, .value_size = 8, .max_entries = 1 };
	union bpf_attr entry = { .map_fd = syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof(map)),
				 .key = (unsigned long)&rounds, .value = (unsigned long)&rounds };

	for (long i = 0; i < rounds; i++)
		syscall(SYS_bpf, BPF_MAP_UPDATE_ELEM, &entry, sizeof(entry));
}

static void listens(void)
{
	const struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(fd, (const void *)&address, sizeof(address)) || listen(fd, 1))
		exit(1);
}

/* Its new names fill the CPU's ring, which then has no room for the thread's fork. */
static void floods(void)
{
	for (int i = 0; i < 160 * 1000; i++)
		prctl(PR_SET_NAME, "a_long_name_too");
	in_thread(calls);
}

/* edges [serve] MODE ROUNDS, or edges [serve] exec COMMAND... */
int main(int argc, char **argv)
{
	const char *mode;

	if (argc > 2 && !strcmp(argv[1], "serve")) {
		wait_for_word();
		argv++;
	}
	mode = argc > 1 ? argv[1] : "";
	words = argv + 2;
	rounds = *mode && *words ? strtol(*words, NULL, 10) : 1;
	if (!strcmp(mode, "calls")) {
		calls(NULL);
	} else if (!strcmp(mode, "exec")) {
		work(0);
		in_thread(execs);
	} else if (!strcmp(mode, "headless")) {
		pthread_create(&(pthread_t){ 0 }, NULL, outlives_main, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(mode, "peeks")) {
		peeks();
	} else if (!strcmp(mode, "submits")) {
		submits();
	} else if (!strcmp(mode, "updates")) {
		updates();
	} else if (!strcmp(mode, "listens")) {
		listens();
	} else if (!strcmp(mode, "floods")) {
		floods();
	} else {
		return 2;
	}
	return 0;
}
