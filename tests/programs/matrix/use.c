/* Built without link-time optimisation, so that the calls stay. */
volatile long used;

void use(long value)
{
	used = value;
}

void touch(int *value)
{
	*value += 100;
}
