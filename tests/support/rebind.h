/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* What the linker's --wrap option does for static libraries, done at run time for shared ones. */
#ifndef J2KCUDA_TESTS_REBIND_H
#define J2KCUDA_TESTS_REBIND_H

/* Sends the calls that the loaded libj2kcuda-*.so make to the imported function `name` to `replacement`. */
void rebind_import(const char *name, void (*replacement)(void));

#endif
