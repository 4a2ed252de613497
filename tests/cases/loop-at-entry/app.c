volatile int sink;

static void drain(int left)
{
	do {
		sink = left;
	} while (--left);
}

int main(void)
{
	drain(3);
	drain(2);
	return 0;
}
