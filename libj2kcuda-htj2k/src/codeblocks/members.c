/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "codeblocks/members.h"

void j2kcuda_codeblocks_join_group(j2kcuda_cleanup_group *group, j2kcuda_cleanup *member)
{
    member->group = group;
    *group->members_end = member;
    group->members_end = &member->next_member;
    group->slots_passed = member->first_status + member->job_count;
}

void j2kcuda_codeblocks_leave_group(j2kcuda_cleanup *member)
{
    j2kcuda_cleanup_group *group = member->group;
    j2kcuda_cleanup **link = &group->members;
    while (*link != member)
        link = &(*link)->next_member;
    *link = member->next_member;
    if (!member->next_member)
        group->members_end = link;
}
