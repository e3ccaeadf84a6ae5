/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "links.h"

#include "names.h"
#include "parse.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40 /* as Linux allows */
};

static const char own_descriptors[] = "/proc/self/fd";

bool link_is_descriptor(const char *path)
{
    struct stat link;
    struct stat folder;
    return lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && stat(own_descriptors, &folder) == 0 &&
           link.st_dev == folder.st_dev;
}

char *link_follow(const char *path)
{
    char *name = strdup(path);
    for (uint32_t links = 0; name && links <= MOST_LINKS; links++) {
        char text[PATH_MAX];
        const ssize_t length = readlink(name, text, sizeof text - 1);
        if (length < 0 || link_is_descriptor(name))
            return name;
        text[length] = '\0';
        char *next = text[0] == '/' ? strdup(text) : name_beside(name, text);
        free(name);
        name = next;
    }
    errno = name ? ELOOP : ENOMEM;
    free(name);
    return NULL;
}

/* The number of this process's descriptor for the file that `path` stands for, or -1. */
static int own_number(const char *path)
{
    uint32_t number = 0;
    struct stat named;
    struct stat own;
    const bool is_own = parse_u32(name_base(path), 0, &number) && number <= INT_MAX &&
                        stat(path, &named) == 0 && fstat((int)number, &own) == 0 &&
                        named.st_dev == own.st_dev && named.st_ino == own.st_ino;
    return is_own ? (int)number : -1;
}

int link_open_descriptor(const char *path)
{
    const int number = own_number(path);
    if (number < 0)
        return open(path, O_WRONLY | O_APPEND);
    /* One that closes on exec was not inherited: a library such as the CUDA driver opened it. */
    if (fcntl(number, F_GETFD) & FD_CLOEXEC) {
        errno = EBADF;
        return -1;
    }
    /* Opening the link would give a position of its own, which the next writer would not go on from. */
    return dup(number);
}
