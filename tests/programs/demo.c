/* The demo's ./app: reaches icmp_rcv in the kernel and pcspkr_event in the speaker's module. */
#include <fcntl.h>
#include <linux/input.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static bool ping_loopback(void)
{
	const struct sockaddr_in to = { .sin_family = AF_INET,
					.sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const struct icmphdr echo = { .type = ICMP_ECHO, .checksum = htons(0xf7ff) };
	int fd = socket(AF_INET, SOCK_RAW, IPPROTO_ICMP);

	return fd >= 0 &&
	       sendto(fd, &echo, sizeof(echo), 0, (const struct sockaddr *)&to, sizeof(to)) > 0;
}

static bool beep(void)
{
	const struct input_event tone[] = { { .type = EV_SND, .code = SND_TONE, .value = 440 },
					    { .type = EV_SND, .code = SND_TONE, .value = 0 } };
	int fd = open("/dev/speaker", O_WRONLY);

	return fd >= 0 && write(fd, tone, sizeof(tone)) > 0;
}

int main(void)
{
	if (ping_loopback() && beep())
		return 0;
	perror("app");
	return 1;
}
