#!/bin/bash
# SPDX-License-Identifier: MIT OR Apache-2.0
# Usage, info, devices and bench.
# shellcheck disable=SC2119 # expect_files with no names expects none
# shellcheck source=tests/tools/common.sh
. "$J2KCUDA_TEST_SRCDIR/tests/tools/common.sh"

options_are_documented() {
    local tools=$J2KCUDA_TEST_SRCDIR/tools
    sed -En 's/^ *\{"([a-z-]+)", OPTION_.*/--\1/p' "$tools/options.c" >options
    expect_match options ^--reduce$
    "$j2kcuda" --help >help
    sed 's/\\-/-/g' "$tools/j2kcuda.1" >manual
    while read -r option; do
        expect_match help "$option\b"
        expect_match manual "$option\b"
        # An option that does nothing is not worth offering.
        [[ $option == --cache ]] || expect_match "$tools/j2kcuda.bash" "$option\b"
    done <options
}

# own_help COMMAND: its help has its usage and its options, and no other's.
own_help() {
    "$j2kcuda" "$1" --help >help
    "$j2kcuda" help "$1" | cmp - help
    expect_equal "$(awk '$1 == "j2kcuda" { print $2 }' help | uniq)" "$1"
    expect_equal "$(grep -E '^  -' help | grep -oE -- '--[a-z-]+' | sort -u)" \
        "$(sed -En 's/^ *\{"([a-z-]+)", OPTION_.*FOR_'"${1^^}"'.*/--\1/p' "$J2KCUDA_TEST_SRCDIR/tools/options.c")"
}

# completes EXPECTED WORD...
completes() {
    # shellcheck source=tools/j2kcuda.bash
    . "$J2KCUDA_TEST_SRCDIR/tools/j2kcuda.bash"
    COMP_WORDS=(j2kcuda "${@:2}")
    COMP_CWORD=$(($# - 1))
    _j2kcuda
    expect_equal "${COMPREPLY[*]}" "$1"
}

version() {
    "$j2kcuda" --version >out
    expect_match out '^j2kcuda [0-9]+\.[0-9]+\.[0-9]+$'
}

info_text() {
    echo "This is not a picture at all." >text
    exits 1 "$j2kcuda" info text "$data/ht-422.j2c" >out
    said "text: ."
    expect_match out 'size +38x21$'
    expect_match out 'coder +ht,'
    expect_match out 'levels +2$'
    expect_match out 'component 2 +19x21, 10-bit unsigned, subsampled 2x1$'
}

info_json() {
    local name=$'a"b\\c\td\xc3\xa9\xff'
    cp "$data/classic-rgb.jp2" "$name"
    "$j2kcuda" info --json "$name" "$data/ht-signed-12bit.j2c" >out
    expect_equal "$(wc -l <out)" 2
    expect_equal "$(head -n 1 out | cut -d , -f 1-5)" \
        '{"file": "a\"b\\c\u0009dé\ufffd", "width": 51, "height": 37, "container": "jp2", "coder": "classic"'
    expect_match out '"colour_space": "sRGB"'
    expect_match out '"components": \[\{"width": 41, "height": 27, "depth": 12, "signed": true, [^{]*\}\]\}$'
}

# A line break, a tab, ESC, DEL, C1 in UTF-8 and alone, a direction override and a cut sequence, among letters.
names_stay_text() {
    local name=$'a\nb\tc\e[2Jd\x7fe\xc2\x9bf\x9bg\xe2\x80\xaeh\xc3 é€'
    local shown='a\x0ab\x09c\x1b[2Jd\x7fe\xc2\x9bf\x9bg\xe2\x80\xaeh\xc3 é€'
    cp "$data/ht-tiny.j2c" "$name"
    expect_equal "$("$j2kcuda" info "$name" | sed -n 1p)" "$shown"
    expect_equal "$("$j2kcuda" info --json "$name" | cut -d , -f 1)" \
        '{"file": "a\u000ab\u0009c\u001b[2Jd\u007fe\u009bf\ufffdg\u202eh\ufffd é€"'
    expect_equal "$("$j2kcuda" bench --device cpu --batch 1 --seconds 0 "$name" | cut -f 1)" "$shown"
    exits 0 decode --verbose "$name" -o "$name.raw"
    expect_equal "$(cut -d '(' -f 1 ../messages)" "j2kcuda: $shown: wrote $shown.raw "
    exits 2 decode "--$name"
    expect_equal "$(head -n 1 ../messages)" "j2kcuda: unknown option --$shown"
}

# annotated RSIZ: classic-tiny.j2c with that profile, and a text and a binary comment after its SIZ segment.
annotated() {
    hex ff4f ff51 0029 "$1"
    head -c 45 "$data/classic-tiny.j2c" | tail -c +9
    hex ff64 000e 0001 61 22 5c 0a 1b 00 7f 9b a4 e9 ff64 0007 0000 414243
    tail -c +46 "$data/classic-tiny.j2c"
}

info_comments() {
    annotated 0000 >in.j2c
    "$j2kcuda" info in.j2c >out
    expect_equal "$(grep -m 2 '^  comment' out)" '  comment       "a\"\\\x0a\x1b\x00\x7f\x9b\xa4\xe9"
  comment       binary, 3 bytes'
    "$j2kcuda" info --json in.j2c >out
    grep -F '"comments": [{"length": 10, "text": "a\"\\\u000a\u001b\u0000\u007f\u009b\u20ac\u00e9"}, ' out
    grep -F '}, {"length": 3, "text": null}' out
    grep -F '"boxes": [], ' out
}

# names_profile RSIZ NAME
names_profile() {
    annotated "$1" >in.j2c
    expect_equal "$("$j2kcuda" info in.j2c | grep '^  profile')" "  profile       0x$1, $2"
    "$j2kcuda" info --json in.j2c >out
    expect_match out "\"profile\": $((16#$1)), \"profile_name\": \"$2\","
}

info_boxes() {
    {
        cat "$data/classic-rgb.jp2"
        printf '<a/>' | box 'xml ' | box asoc
        hex 00000008 1b002261
    } >in.jp2
    "$j2kcuda" info in.jp2 >out
    expect_equal "$(grep '^  box' out)" '  box           "asoc", 12 bytes
  box             "xml ", 4 bytes
  box           "\x1b\x00\"a", 0 bytes'
    "$j2kcuda" info --json in.jp2 >out
    grep -F "{\"type\": \"xml \", \"offset\": $(($(wc -c <in.jp2) - 12)), \"length\": 4, \"nesting\": 1}, " out
    grep -F '{"type": "\u001b\u0000\"a", ' out
}

info_to_full_disk() {
    exits 1 "$j2kcuda" info "$data/ht-tiny.j2c" >/dev/full
    said "No space left on device"
}

devices() {
    "$j2kcuda" devices >out
    expect_equal "$(cut -f 1 out | paste -sd ' ')" "cuda:0 cpu"
    J2KCUDA_DRIVER=$PWD/no-such-driver.so exits 0 "$j2kcuda" devices >out
    said "no GPU: .*no-such-driver.so"
    expect_equal "$(cut -f 1 out)" cpu
}

bench() {
    mkdir small empty
    cp "$data"/{ht-tiny,ht-420}.j2c small
    exits 1 "$j2kcuda" bench --device "$@" --batch 3 --seconds 0.01 empty small/ "$data/ht-1bit.j2c" >out
    said "empty: the folder has no files"
    expect_equal "$(awk -F '\t' 'NF == 3 && $2 > 0 && $3 > 0 { print $1 }' out | paste -sd ' ')" "small ht-1bit.j2c"
}

tiny=$data/ht-tiny.j2c
tap_case "no command" misuse "a command is needed"
tap_case "an unknown command" misuse "unknown command convert" convert
tap_case "an unknown option" misuse "unknown option --fast" decode --fast "$tiny" -o out.raw
tap_case "another command's option" misuse "info has no option --reduce" info --reduce 1 "$tiny"
tap_case "an option without its value" misuse "--reduce takes" decode "$tiny" -o out.raw --reduce
tap_case "no input" misuse "needs an input" decode -o out.raw
tap_case "no output" misuse "either -o OUT or --out-dir" decode "$tiny"
tap_case "-o with two inputs" misuse "-o takes one input" decode "$tiny" "$data/ht-rgb.j2c" -o out.raw
tap_case "--out-dir without --format" misuse "needs --format" decode --out-dir out "$tiny"
tap_case "an unknown extension" misuse "out.gif: end the name in" decode "$tiny" -o out.gif
tap_case "--type with a picture format" misuse "are for raw output" decode --type f32 "$tiny" -o out.pgm
tap_case "--stretch with samples" misuse "--stretch is for png" decode --stretch "$tiny" -o out.raw
tap_case "--fit with --reduce" misuse "--fit chooses" decode --fit 8 --reduce 1 "$tiny" -o out.raw
tap_case "--fit with --region" misuse "--fit chooses" decode --fit 8 --region 0,0,1,1 "$tiny" -o out.raw
tap_case "--recursive with -o" misuse "--recursive needs --out-dir" decode --recursive "$data" -o out.raw
tap_case "--recursive with standard input" misuse "not standard input" info --recursive -
tap_case "a mistake points to its command's help" misuse "see 'j2kcuda info --help'" info
for option in --reduce=-1 --reduce=1x --reduce=4294967296 --layers=0 --region=1,2,3 --region=0,0,0,1 \
    --region=1,2,3,4,5 --device=gpu --device=cuda: --channels=0,,1 --memory=1KB --memory=16777216T --cache=0 \
    --planning=0 --fit=0 --format=gif; do
    tap_case "$option" misuse "${option%=*} takes" decode "$option" "$tiny" -o out.raw
done

tap_case "another command's option does not spoil an abbreviation" decode --si --ve "$tiny" -o out.raw
tap_case "--version" version
tap_case "every option is in the help, the manual page and the completion" options_are_documented
for command in decode encode transcode info devices bench; do
    tap_case "$command has its own help" own_help $command
done
tap_case "completion of a command" completes "decode devices" de
tap_case "completion of an option" completes "--recursive --reduce --region" decode --re
tap_case "completion of a format" completes "png pnm" decode --format pn
tap_case "completion of a container" completes "j2c jph" encode --format ""

tap_case "info describes good files and reports bad ones" info_text
tap_case "info --json, with an awkward name" info_json
tap_case "names are escaped in messages, info and bench" names_stay_text
tap_case "info shows comments, escaped" info_comments
tap_case "info lists the other boxes, nested and escaped" info_boxes
for profile in '0000 unrestricted' '0004 4K cinema' '0008 unknown' '0536 4K IMF' '0A00 unknown' \
    '4000 extended capabilities' '4002 Profile 1' 'C200 Part 2 extensions'; do
    tap_case "info names profile $profile" names_profile "${profile%% *}" "${profile#* }"
done
tap_case "info reports a full disk" info_to_full_disk
tap_case "devices, with and without a driver" devices
tap_case "bench on the CPU" bench cpu
tap_case "bench on the GPU" bench cuda
tap_case "bench with pinned files" bench cuda --pinned
tap_case "bench on the CPU, which needs no pinning" bench cpu --pinned
tap_done
