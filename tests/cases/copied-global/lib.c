int level = 1;

int current(void)
{
	return level;
}
