struct session;
struct session *open_session(int id);
extern int opened;

volatile long sink;

__attribute__((noipa)) void use(struct session *s)
{
	sink = (long)s;
}

int main(void)
{
	use(open_session(41));
	use(open_session(42));
	return 0;
}
