/* The live view on a terminal: its keys, and drawing with ncurses. One thread does all of it. */
#pragma once

#include "analysis/top/layout.h"

struct display;

/* Whether standard error is a terminal that we may take, and can draw on. */
bool display_is_possible(void);

/* NULL if the terminal is of no known type. */
struct display *display_open(int terminal, const char *title);
void display_close(struct display *display);

/* Can be read when a key has been pressed. Negative once the terminal has hung up. */
int display_keyboard(const struct display *display);

/* Obeys the keys that have come. Returns whether the screen has to be drawn again. */
bool display_poll(struct display *display);

bool display_is_paused(const struct display *display);
bool display_was_quit(const struct display *display);

/* `last_output` is the command's latest line, or "". */
void display_draw(struct display *display, const struct period *period, int64_t elapsed,
                  const char *last_output);
