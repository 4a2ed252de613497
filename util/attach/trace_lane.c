#include "util/attach/trace_lane.h"

#include <kbuffer.h>
#include <poll.h>

struct trace_lane {
	struct lane lane;
	int fd;
	trace_record_handler *handle;
	void *context;
	struct kbuffer *reader;
	void *page, *record;
};

static void trace_lane__settle(struct trace_lane *own)
{
	while (!own->record && read(own->fd, own->page, getpagesize()) > 0) {
		kbuffer_load_subbuffer(own->reader, own->page);
		own->record = kbuffer_read_event(own->reader, NULL);
	}
	own->lane.has_record = own->record;
	own->lane.time = kbuffer_timestamp(own->reader);
}

static void trace_lane__refresh(struct lane *lane)
{
	struct trace_lane *own = (struct trace_lane *)lane;
	struct pollfd filling = { own->fd, POLLIN, 0 };

	lane->is_crowded = poll(&filling, 1, 0) > 0 && filling.revents & POLLIN;
	trace_lane__settle(own);
}

static struct error *trace_lane__pass(struct lane *lane, struct sink *sink)
{
	struct trace_lane *own = (struct trace_lane *)lane;

	TRY(own->handle(own->context, lane, own->record, kbuffer_event_size(own->reader), sink));
	own->record = kbuffer_next_event(own->reader, NULL);
	trace_lane__settle(own);
	return NULL;
}

struct lane *trace_lane__new(int fd, int cpu, trace_record_handler *handle, void *context)
{
	static const struct lane_ops ops = { trace_lane__refresh, trace_lane__pass };
	struct trace_lane *own = g_new(struct trace_lane, 1);

	*own = (struct trace_lane){ .lane = { &ops, .cpu = cpu },
				    .fd = fd,
				    .handle = handle,
				    .context = context,
				    .reader = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE),
				    .page = g_malloc0(getpagesize()) };
	return &own->lane;
}

void trace_lane__free(struct lane *lane)
{
	struct trace_lane *own = (struct trace_lane *)lane;

	close(own->fd);
	kbuffer_free(own->reader);
	g_free(own->page);
	g_free(own);
}
