/* Workloads for the manual's one-liners, with answers that are known. The argument names one. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;
static char buffer[8192] __attribute__((aligned(4096)));

static struct sockaddr_in port(int number)
{
	return (struct sockaddr_in){ AF_INET, htons(number), { htonl(INADDR_LOOPBACK) } };
}

static int listen_on(int number)
{
	const struct sockaddr_in address = port(number);
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, (const void *)&address, sizeof(address)) || listen(fd, 0))
		exit(1);
	return fd;
}

static int connect_to(int number, int type)
{
	const struct sockaddr_in address = port(number);
	const int fd = socket(AF_INET, type, 0);

	(void)!connect(fd, (const void *)&address, sizeof(address));
	return fd;
}

/* A connection of 0.3 s, whose client sends 300 bytes and gets 5000. */
static int converse(void)
{
	const int listener = listen_on(4711), client = connect_to(4711, SOCK_STREAM);
	const int server = accept(listener, NULL, NULL);

	if (write(client, buffer, 300) != 300 || read(server, buffer, 300) != 300 ||
	    write(server, buffer, 5000) != 5000 || recv(client, buffer, 5000, MSG_WAITALL) != 5000)
		return 1;
	usleep(300000);
	return close(client) || close(server);
}

/* The queue is full, so the second client sends its SYN again after a second. */
static int retransmit(void)
{
	listen_on(4712);
	connect_to(4712, SOCK_STREAM);
	connect_to(4712, SOCK_STREAM | SOCK_NONBLOCK);
	return usleep(1500000);
}

/* Reads @count pages of a file or a device. */
static int read_pages(const char *path, int flags, int count)
{
	const int fd = open(path, O_RDONLY | flags);

	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	while (count--)
		if (read(fd, buffer, 4096) != 4096)
			return 1;
	return 0;
}

__attribute__((noipa)) static void leak(size_t bytes)
{
	kept = malloc(bytes);
}

__attribute__((noipa)) static void nap(void)
{
	usleep(100000);
	kept = NULL;
}

int main(int argc, char **argv)
{
	const char *job = argc > 1 ? argv[1] : "";
	const int fd = strcmp(job, "setsockopt") ? -1 : socket(AF_INET, SOCK_STREAM, 0);

	for (int i = 0; !strcmp(job, "getppid") && i < 5000; i++)
		syscall(SYS_getppid);
	for (int i = 0; !strcmp(job, "nap") && i < 5; i++)
		nap();
	for (int i = 0; !strcmp(job, "drop") && i < 3; i++)
		send(connect_to(4713, SOCK_DGRAM), "x", 1, 0);
	for (size_t i = 1; !strcmp(job, "malloc") && i <= 10; i++) {
		free(kept = malloc(777));
		leak(1000 + i);
	}
	if (!strcmp(job, "open"))
		return open("/no/such/file", O_RDONLY) >= 0;
	if (!strcmp(job, "exec"))
		execl("/bin/true", "true", "two words", "", NULL);
	if (!strcmp(job, "kill"))
		return !kill(4000000, SIGUSR1);
	if (!strcmp(job, "read") || !strcmp(job, "direct"))
		return read_pages(argv[2], *job == 'd' ? O_DIRECT : 0, atoi(argv[3]));
	if (!strcmp(job, "connect"))
		return listen_on(4710) < 0 || close(connect_to(4710, SOCK_STREAM));
	if (!strcmp(job, "converse"))
		return converse();
	if (!strcmp(job, "retransmit"))
		return retransmit();
	if (fd >= 0)
		return setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) ||
		       !setsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &(int){ 1 }, sizeof(int));
	return 0;
}
