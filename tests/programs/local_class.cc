// A method of a local class is declared before the later lines of the function around it.
#include <cstdio>

int main(int argc, char **)
{
	struct Log {
		static void write(int n) { printf("%d\n", n); }
	};
	int sum = 0;

	Log::write(argc);
	for (int i = 0; i < 3 * argc; i++) {
		sum += getchar();
		Log::write(sum);
	}
	return 0;
}
