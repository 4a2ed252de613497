extern "C" int step(int n)
{
	if (n == 2)
		throw n;
	return n;
}
