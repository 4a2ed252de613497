int check(int n);

int apply(int n)
{
	return check(n) + 100;
}
