extern "C" int apply(int n);

int main()
{
	for (int n = 1; n <= 3; n++) {
		try {
			apply(n);
		} catch (int) {
		}
	}
}
