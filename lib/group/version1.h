/* Reading a group's file of format 1. */
#ifndef SY_GROUP_VERSION1_H
#define SY_GROUP_VERSION1_H

#include "group/file.h"

/* The size of such a file on this machine. */
extern const uint32_t sy_version1_size;

/* Copies the boot and rows at the start of the file into its mapped layout. A row that was damaged
 * stays so. False with errno set. */
bool sy_version1_import(struct sy_file *file, bool alone);

#endif
