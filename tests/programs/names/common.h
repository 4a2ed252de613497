/* One function, although each file has a copy. */
__attribute__((noipa)) static int clamp(int n) { return n > 9 ? 9 : n; }
