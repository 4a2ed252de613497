extern "C" void set_hook(int (*step)(int));
extern "C" int apply(int n);

static int step(int n)
{
	if (n == 2)
		throw n;
	return n;
}

int main()
{
	set_hook(step);
	for (int n = 1; n <= 3; n++) {
		try {
			apply(n);
		} catch (int) {
		}
	}
}
