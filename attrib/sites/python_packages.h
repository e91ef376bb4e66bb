/* Installed Python packages that are the user's all the same: those that hold a model, and the one
 * that was started as the program. Their stacks tell which they are. */
#pragma once

#include "attrib/profile/profile.h"

enum package_role {
	PACKAGE_LIBRARY,
	PACKAGE_STARTED,
	PACKAGE_MODEL,
};

struct python_packages *python_packages_create(const struct profile *profile);
void python_packages_destroy(struct python_packages *packages);
DEFINE_AUTO(python_packages)

enum package_role python_packages_role(const struct python_packages *packages, const char *path);
/* Whether it is the script that pip wrote to start one of them. */
bool python_packages_is_stub(const struct python_packages *packages, const char *path);
