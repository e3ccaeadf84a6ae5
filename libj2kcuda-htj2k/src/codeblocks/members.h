/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* A group's list of its batches, in the order of their slots. */
#ifndef J2KCUDA_CODEBLOCKS_MEMBERS_H
#define J2KCUDA_CODEBLOCKS_MEMBERS_H

#include "codeblocks/handles.h"

void j2kcuda_codeblocks_join_group(j2kcuda_cleanup_group *group, j2kcuda_cleanup *member);
void j2kcuda_codeblocks_leave_group(j2kcuda_cleanup *member);

#endif
