# SPDX-License-Identifier: MIT OR Apache-2.0
# Mends a page from Doxygen.

# The day of the build would make it unreproducible.
/^\.TH /s/ 3 "[^"]*"/ 3 ""/

# A synopsis starts with the header, whose name is in the title.
/^\.TH /h
/^\.SH SYNOPSIS/{
G
s/\.TH "j2kcuda-([^"]*)".*/.B #include <j2kcuda\/\1.h>/
}

# A bare backslash would join the lines of a macro.
s/ \\$/ \\e/

# Terminals have no constant-width font, so names of arguments would not stand out.
s/\\fC/\\fI/g

# Doxygen writes a macro's "string" as 'string'.
/^\.(RI|SS) "#define/s/'/\\(dq/g

s/^\.SH "Detailed Description"/.SH DESCRIPTION/
s/^\.SH "Macro Definition Documentation"/.SH MACROS/
s/^\.SH "Typedef Documentation"/.SH TYPES/
s/^\.SH "Enumeration Type Documentation"/.SH CONSTANTS/
s/^\.SH "Function Documentation"/.SH FUNCTIONS/
/^\.SH "Author"/,$d
