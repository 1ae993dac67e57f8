#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# cached-cc.sh COMPILER ARGS... SOURCE: compile through ccache, unless SOURCE embeds a file.
# ccache's depend mode does not notice .incbin, and would keep an old vDSO or certificate.
for source; do :; done
[ -f "$source" ] && grep -q '\.incbin' "$source" && exec "$@"
exec ccache "$@"
