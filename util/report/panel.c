#include "util/report/panel.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define LINE_DOWN "\033D" /* scrolls if need be, and keeps the column */
#define LINES_UP "\033[%uA"
#define GO_TO_LINE "\033[%uH"
#define ERASE_LINE "\033[2K"
#define ERASE_BELOW "\033[J"
#define SCROLL_DOWN_TO "\033[1;%ur"
#define SCROLL_ALL "\033[r"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

unsigned int panel__room(struct panel *panel)
{
	const struct output *output = panel->output;

	output__measure(panel->output);
	return panel->is_docked ? output->rows / 2 : MAX(output->rows, 2) - 2;
}

void panel__erase(struct panel *panel)
{
	if (panel->height && panel->is_docked)
		format__text(panel->output->text, SAVE_CURSOR SCROLL_ALL RESTORE_CURSOR);
	if (panel->height)
		format__text(panel->output->text, ERASE_BELOW);
	panel->height = 0;
}

/* Scrolls until the bottom lines are free, and goes to the line above them. */
static void make_room(const struct panel *panel)
{
	GString *out = panel->output->text;

	for (unsigned int i = 0; i < panel->height; i++)
		format__text(out, LINE_DOWN);
	g_string_append_printf(out, LINES_UP SAVE_CURSOR GO_TO_LINE, panel->height,
			       panel->output->rows - panel->height);
}

/* The cursor ends above the panel, where the next text belongs. */
void panel__draw(struct panel *panel, const char *lines)
{
	g_auto(GStrv) split = g_strsplit(lines, "\n", -1);
	const unsigned int room = panel__room(panel), count = g_strv_length(split);
	GString *out = panel->output->text;

	panel__erase(panel);
	panel->height = count ? MIN(room, count - 1) : 0;
	if (!panel->height)
		return;
	if (panel->is_docked)
		make_room(panel);
	format__text(out, WRAP_OFF);
	for (unsigned int i = 0; i < panel->height; i++)
		g_string_append_printf(out, "\r\n" ERASE_LINE "%s", split[i]);
	format__text(out, WRAP_ON);
	if (panel->is_docked)
		g_string_append_printf(out, SCROLL_DOWN_TO RESTORE_CURSOR,
				       panel->output->rows - panel->height);
	else
		g_string_append_printf(out, "\r" LINES_UP, panel->height);
}
