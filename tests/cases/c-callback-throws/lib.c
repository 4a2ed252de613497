int apply(int (*step)(int), int n)
{
	return step(n) + 100;
}
