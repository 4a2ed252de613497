/* Opens, calls and closes a library twice, so that its module's number is used again. */
#include <dlfcn.h>
#include <pthread.h>

static void *reopen(void *path)
{
	for (int n = 1; n <= 2; n++) {
		void *library = dlopen(path, RTLD_NOW);
		int (*call)(int) = dlsym(library, "library_call");

		call(n);
		dlclose(library);
	}
	return 0;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	return pthread_create(&thread, 0, reopen, argv[1]) || pthread_join(thread, 0);
}
