extern "C" int apply(int (*step)(int), int n);

static int step(int n)
{
	if (n == 2)
		throw n;
	return n;
}

int main()
{
	for (int n = 1; n <= 3; n++) {
		try {
			apply(step, n);
		} catch (int) {
		}
	}
}
