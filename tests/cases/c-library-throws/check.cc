extern "C" int check(int n)
{
	if (n == 2)
		throw n;
	return n;
}
