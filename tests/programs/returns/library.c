#include <unistd.h>

int in_library(int n) { usleep(20000); return n + 300; }
int library_dispatch(int (*handler)(int), int n) { return handler(n); }
