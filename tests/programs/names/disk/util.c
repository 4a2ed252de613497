__attribute__((noipa)) static int setup(int n) { return n + 1; }
#include "../common.h"
int disk(int n) { return setup(n) + clamp(n); }
