# SPDX-License-Identifier: MIT OR Apache-2.0
# Doxygen's input filter. It makes a public header one group, and so one page, and reads plain comments thus:
#
# - The first comment describes the page.
# - Another describes every declaration that follows it, up to a blank line or the next comment. If it stands
#   alone, it opens the next declaration's text. If only directives follow it, it joins the page's description.
# - A struct or enum is shown as it is written, since a member's comment often covers its neighbours too.

function read_line() {
    if ((getline) <= 0) {
        print FILENAME ": the file ends inside a comment or declaration" >"/dev/stderr"
        exit 1
    }
}

# Keeps Doxygen from seeing commands, links and HTML in prose. It takes `code` as it is.
function escaped(line,    parts, count, i, result) {
    count = split(line, parts, "`")
    for (i = 1; i <= count; i++) {
        if (i % 2)
            gsub(/[\\@&<>#%"]|---?/, "\\\\&", parts[i])
        result = result (i > 1 ? "`" : "") parts[i]
    }
    return result
}

function verbatim(lines) {
    return "\n@verbatim\n" lines "@endverbatim\n"
}

# Reads the comment that starts on this line. A paragraph that starts indented keeps its layout.
function read_comment(    last, line, text, block, in_prose, in_list) {
    for (;; read_line()) {
        line = $0
        last = sub(/ *\*\/.*/, "", line)
        sub(/^ *\/?\* ?/, "", line)
        if (line ~ /^ / && !in_prose) {
            block = block line "\n"
        } else {
            # Doxygen would run this line into the list's last item.
            if (in_list && line ~ /^[^- ]/)
                text = text "\n"
            in_list = line ~ /^- / || in_list && line ~ /^ /
            text = text (block ? verbatim(block) : "") escaped(line) "\n"
            block = ""
            in_prose = line != ""
        }
        if (last)
            return text
    }
}

# Reads the declaration or directive that starts on this line.
function read_declaration(    lines, code, is_directive) {
    is_directive = /^#/
    for (;; read_line()) {
        lines = lines $0 "\n"
        code = lines
        gsub(/\/\*([^*]|\*+[^*\/])*\*+\//, "", code)
        if (is_directive ? !/\\$/ : code ~ /[;}] *\n$/ && gsub(/[{]/, "&", code) == gsub(/[}]/, "&", code))
            return lines
    }
}

# Doxygen would leave out a declaration with no text, so that gets an empty block.
function document(declaration, more,    text) {
    text = comment "\n" more
    body = body "/**\n" (text ~ /[^\n]/ ? text : "@manonly @endmanonly\n") "*/\n" declaration
    comment_is_used = 1
}

# Splits off the comment after a declaration, if there is one.
function document_with_trailer(declaration,    trailer) {
    if (match(declaration, /\/\*[^\n]*\*\/\n$/)) {
        trailer = escaped(substr(declaration, RSTART + 3, RLENGTH - 7)) "\n"
        declaration = substr(declaration, 1, RSTART - 1) "\n"
    }
    document(declaration, trailer)
}

# Ends the reach of the latest comment, unless it stands alone.
function end_paragraph() {
    if (after_directive && !comment_is_used)
        description = description "\n" comment
    if (after_directive || comment_is_used)
        comment = ""
    comment_is_used = after_directive = 0
}

/^\/\* (SPDX-|clang-format |NOLINT).*\*\/$/ || /^extern "C" [{]$/ || /^[}]$/ || /^#define J2KCUDA_[A-Z0-9_]*_H$/ {
    next
}

/^\/\*/ {
    end_paragraph()
    if (description)
        comment = comment "\n" read_comment()
    else
        description = read_comment()
    next
}

/^$/ {
    end_paragraph()
    next
}

/^#define / {
    document_with_trailer(read_declaration())
    next
}

/^#/ {
    read_declaration()
    after_directive = 1
    next
}

# Doxygen has no place for a struct that is only named.
/^struct [A-Za-z0-9_]+;/ {
    description = description verbatim($0 "\n")
    after_directive = 1
    next
}

/^(typedef )?(struct|union|enum)[^(;]*[{]/ {
    definition = read_declaration()
    # Given the members, Doxygen would make a page for the struct and one for each member's bare name.
    if (match(definition, /^typedef [a-z]+ [a-z0-9_]+/))
        document(substr(definition, 1, RLENGTH) " " substr($0, 3) "\n", verbatim(definition))
    else
        document(definition, verbatim(definition))
    next
}

{
    document_with_trailer(read_declaration())
}

END {
    end_paragraph()
    header = FILENAME
    sub(/.*\//, "", header)
    # The first sentence, as plain text, is what apropos shows.
    title = description
    gsub(/\n/, " ", title)
    gsub(/^ +|\. .*|[`\\]/, "", title)
    printf "/**\n@defgroup j2kcuda-%s %s\n", substr(header, 1, length(header) - 2), title
    printf "@details\n%s@{\n*/\n%s/** @} */\n", description, body
}
