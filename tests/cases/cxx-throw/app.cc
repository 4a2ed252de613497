volatile int limit = 3;
const int inputs[] = { 1, 5, 2 };

__attribute__((noipa)) void check(int n)
{
	if (n >= limit)
		throw n;
}

__attribute__((noipa)) int twice(int n)
{
	check(n);
	return 2 * n;
}

int main()
{
	int caught = 0;

	for (int n : inputs) {
		try {
			twice(n);
		} catch (int) {
			caught++;
		}
	}
	return caught != 1;
}
