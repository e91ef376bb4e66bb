/* The menus of sort orders and of keys, under the names that --sort and --by take. Each starts on
 * the value passed, and returns false, leaving that alone, if the user cancels. */
#pragma once

#include "attrib/views/tui/browser.h"

bool menu_choose_order(struct browser *browser, bool is_for_tree, enum sort_order *order);
bool menu_choose_key(struct browser *browser, const char *title, enum group_key *key);
