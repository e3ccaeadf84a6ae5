/* SPDX-License-Identifier: MIT OR Apache-2.0 */
/* Every kernel, in the one module that the library embeds. */
#include "classic_blocks.c"
#include "compose.c"
#include "ht_magsgn.c"
#include "ht_serial.c"
#include "wavelet.c"
#include "zero_blocks.c"
