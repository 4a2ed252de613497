volatile int sink;

static __attribute__((noipa)) void hidden(int n)
{
	sink = n;
}

int main(void)
{
	hidden(6);
	return 0;
}
