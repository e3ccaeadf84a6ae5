#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# The runtime's packaged example builds, and says that there is no driver.
. debian/tests/common.sh

build runtime /usr/share/doc/libj2kcuda-runtime-dev/examples/saxpy.c
status=0
./program 2>message || status=$?
grep "^saxpy: .*$J2KCUDA_DRIVER" message
((status == 1))
has_man_page j2kcuda_stream_upload
