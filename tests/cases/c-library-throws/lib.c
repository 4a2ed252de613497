int step(int n);

int apply(int n)
{
	return step(n) + 100;
}
