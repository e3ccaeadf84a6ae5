# SPDX-License-Identifier: MIT OR Apache-2.0
# bash completion for j2kcuda
# shellcheck shell=bash

_j2kcuda() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    local resources="--device --threads --memory --staging --planning --max-samples --max-components
        --max-tiles --max-blocks --max-packets"
    COMPREPLY=()

    if ((COMP_CWORD == 1)); then
        choices="decode info devices bench --help --version"
    elif [[ $previous == --device ]]; then
        choices="auto cpu cuda"
    elif [[ $previous == --format ]]; then
        choices="png tiff pnm pgx raw"
    elif [[ $previous == --type ]]; then
        choices="u8 i8 u16 i16 u32 i32 f16 f32"
    elif [[ $word == -* ]]; then
        case ${COMP_WORDS[1]} in
        decode)
            choices="--output --out-dir --format --stretch --verbose --recursive --reduce --fit --region --layers
                --partial --strict --channels --signed --unsigned --sycc --rgb --upsample --planar --type
                --ignore-length-markers $resources"
            ;;
        info) choices="--json --recursive --planning" ;;
        bench) choices="--batch --seconds --pinned $resources" ;;
        esac
        choices+=" --help"
    fi
    # With no choices, bash completes file names.
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _j2kcuda j2kcuda
