extern int level;
int current(void);

int main(void)
{
	level = 7;
	return current() != 7;
}
