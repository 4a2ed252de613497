/* The cookbook's patient. `shop 20` serves twenty orders, and `shop` goes on for ever. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sdt.h>
#include <unistd.h>

/* In a program of real size, these would be too large or too far away to be inlined. */
#define APART __attribute__((noinline))

struct order {
	int id;
	const char *item;
	int quantity;
};

APART int open_journal(void)
{
	int fd = open("/var/lib/shop/journal", O_WRONLY | O_APPEND);

	return fd >= 0 ? fd : open("/dev/null", O_WRONLY);
}

APART void check_stock(const struct order *order)
{
	usleep(order->quantity > 4 ? 200000 : 1000);
}

APART int price(const struct order *order)
{
	int cents = order->quantity * 250;
	int discount = cents / 10;

	if (order->quantity > 3)
		cents -= discount;
	return cents;
}

APART void write_receipt(int journal, const struct order *order, int cents)
{
	size_t size = order->quantity > 4 ? 65536 : 64;
	char *text = malloc(size);

	if (text && write(journal, text, snprintf(text, size, "%s %d\n", order->item, cents)) > 0)
		DTRACE_PROBE2(shop, sold, order->id, cents);
	free(text);
}

APART void serve(int journal, const struct order *order)
{
	check_stock(order);
	write_receipt(journal, order, price(order));
}

int main(int argc, char **argv)
{
	static const char *const items[] = { "tea", "rice", "soap", "salt", "oil" };
	const long count = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
	const int journal = open_journal();

	for (int id = 0; id != count; id++)
		serve(journal, &(struct order){ id, items[id % 5], id % 5 + 1 });
	return 0;
}
