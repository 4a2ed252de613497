__attribute__((noipa)) static int setup(int n) { return n + 2; }
#include "../common.h"
int net(int n) { return setup(n) + setup(n) + clamp(n); }
