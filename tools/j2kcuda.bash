# SPDX-License-Identifier: MIT OR Apache-2.0
# bash completion for j2kcuda
# shellcheck shell=bash

_j2kcuda() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
    local resources="--device --threads --memory --staging --planning --max-samples --max-components
        --max-tiles --max-blocks --max-packets"
    local files="--output --out-dir --format --verbose --recursive" layout="--progression --tile-parts --tlm --plt"
    COMPREPLY=()

    if ((COMP_CWORD == 1)); then
        choices="decode encode transcode info devices bench --help --version"
    elif [[ $previous == --device ]]; then
        choices="auto cpu cuda"
    elif [[ $previous == --format && ${COMP_WORDS[1]} != decode ]]; then
        choices="j2c jph"
    elif [[ $previous == --format ]]; then
        choices="png tiff pnm pgx raw"
    elif [[ $previous == --progression ]]; then
        choices="LRCP RLCP RPCL PCRL CPRL"
    elif [[ $previous == --tile-parts ]]; then
        choices="none resolution component both"
    elif [[ $previous == --transform ]]; then
        choices="auto on off"
    elif [[ $previous == --byte-order ]]; then
        choices="little big"
    elif [[ $previous == --type && ${COMP_WORDS[1]} == encode ]]; then
        choices="u8 i8 u16 i16 f16"
    elif [[ $previous == --type ]]; then
        choices="u8 i8 u16 i16 u32 i32 f16 f32"
    elif [[ $word == -* ]]; then
        case ${COMP_WORDS[1]} in
        decode)
            choices="$files --stretch --reduce --fit --region --layers
                --partial --strict --channels --signed --unsigned --sycc --rgb --upsample --planar --type
                --ignore-length-markers $resources"
            ;;
        encode)
            choices="$files --quality --size --step --levels --block --tile --precinct --transform --dicom-rpcl
                $layout --raw --type --depth --planar --chroma --byte-order --strict $resources"
            ;;
        transcode) choices="$files --verify --strict $layout $resources" ;;
        info) choices="--json --recursive --planning" ;;
        bench) choices="--batch --seconds --pinned $resources" ;;
        esac
        choices+=" --help"
    fi
    # With no choices, bash completes file names.
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _j2kcuda j2kcuda
