/* For the commands that make a profile, once it is in its place. */
#pragma once

/* If the profile is so large that it has a memo, finds its steps and keeps them there, so that no
 * report need read all its events. The profile is whole without them, so nothing is an error. */
void store_steps(const char *path);
