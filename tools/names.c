/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "names.h"

#include "report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *name_format(const char *format, ...)
{
    char *name = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&name, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return name;
    report(NULL, "out of memory");
    return NULL;
}

const char *name_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *name_extension(const char *path)
{
    const char *base = name_base(path);
    const char *dot = strrchr(base, '.');
    return dot && dot != base ? dot : base + strlen(base);
}

char *name_beside(const char *path, const char *name)
{
    return name_format("%.*s%s", (int)(name_base(path) - path), path, name);
}

char *name_inside(const char *folder, const char *name)
{
    return name_format("%s%s%s", folder, *name_base(folder) ? "/" : "", name);
}
