struct session {
	long serial;
	int id;
};

int opened;
static struct session only;

struct session *open_session(int id)
{
	opened++;
	only.id = id;
	return &only;
}
