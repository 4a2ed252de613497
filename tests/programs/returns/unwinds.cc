// All that looks at return addresses: exceptions, a cancelled thread, backtrace() and a signal stack.
#include <csignal>
#include <cstdio>
#include <execinfo.h>
#include <mutex>
#include <pthread.h>
#include <semaphore.h>
#include <stdexcept>
#include <string>

#define APART __attribute__((noipa))

static std::mutex lock;
static sem_t never, locked;
static volatile int ticks;

APART int parse(const std::string &text) { return std::stoi(text); }
APART int forward(const char *text) { return parse(text); }

APART void *wait_locked(void *)
{
	const std::lock_guard<std::mutex> guard(lock);

	sem_post(&locked);
	sem_wait(&never);
	return nullptr;
}

APART int count_frames()
{
	void *frames[64];

	return backtrace(frames, 64);
}

APART int report(int quiet) { return quiet ? puts("quiet") : count_frames() + 1; }
APART void tick(int) { ticks = ticks + 1; }
APART int interrupted() { return raise(SIGUSR1) + 1; }

int main()
{
	char signal_stack[1 << 16]; // above the frames that the signal interrupts
	const stack_t stack = { signal_stack, 0, sizeof(signal_stack) };
	struct sigaction action = {};
	pthread_t thread;

	puts("ready");
	fflush(stdout);
	getchar();
	try {
		printf("%d\n", forward("12"));
		printf("%d\n", forward("twelve"));
	} catch (const std::invalid_argument &) {
		puts("caught");
	}
	sem_init(&never, 0, 0);
	sem_init(&locked, 0, 0);
	pthread_create(&thread, nullptr, wait_locked, nullptr);
	sem_wait(&locked);
	pthread_cancel(thread);
	pthread_join(thread, nullptr);
	puts(lock.try_lock() ? "released" : "still held");
	printf("%d frames\n", report(0));
	action.sa_handler = tick;
	action.sa_flags = SA_ONSTACK;
	sigaltstack(&stack, nullptr);
	sigaction(SIGUSR1, &action, nullptr);
	printf("%d tick\n", interrupted() * ticks);
	return 3;
}
