static int (*hook)(int);

void set_hook(int (*step)(int))
{
	hook = step;
}

int apply(int n)
{
	return hook(n) + 100;
}
