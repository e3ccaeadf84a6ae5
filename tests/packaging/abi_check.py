# SPDX-License-Identifier: MIT OR Apache-2.0
"""Usage: abi_check.py RELEASED-SOURCE SOURCE BUILD LAYER...

Compares each layer's interface with the released one: the types and prototypes of its headers, as CC lays
them out, and the versioned symbols. Passes new declarations, values at the end of an enum, and fields after
the released sizeof of a struct that starts with `size`.

abidiff cannot be held to that: the suppression that allows a field at the end allows one in the tail padding
too, and it sees only the types that a function names, which leaves out the flags.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

PROBE_PREFIX = "probe_"


@dataclass(frozen=True)
class Member:
    """A field and its offset in bits, or an enumerator and its value."""

    text: str
    position: int

    def __str__(self) -> str:
        return f"{self.text} at {self.position}"


@dataclass(frozen=True)
class Declaration:
    form: str  # "struct", "union", "enum", or the spelling of a type or a symbol's version
    members: tuple[Member, ...] = ()
    bits: int = 0

    @property
    def starts_with_size(self) -> bool:
        return self.form == "struct" and self.members[:1] == (Member("size: size_t", 0),)


class Corpus:
    """The types in abidw's description of a library."""

    def __init__(self, xml: str) -> None:
        self.root = fromstring(xml)
        self.types = {node.attrib["id"]: node for node in self.root.iter() if "id" in node.attrib}

    def type_of(self, node: Element) -> str:
        return self.spell(self.types[node.attrib["type-id"]]) if "type-id" in node.attrib else "..."

    def spell(self, node: Element) -> str:
        match node.tag:
            case "pointer-type-def":
                return f"{self.type_of(node)} *"
            case "qualified-type-def":
                return " ".join([self.type_of(node), *(word for word in ("const", "volatile") if node.get(word))])
            case "array-type-def":
                return self.type_of(node) + "".join(f"[{extent.get('length')}]" for extent in node)
            case "function-type":
                *parameters, result = map(self.type_of, node)
                return f"{result} ({', '.join(parameters)})"
            case _ if node.get("is-anonymous"):
                return "{" + ", ".join(map(str, self.members(node))) + "}"
            case _:
                return node.attrib["name"]

    def members(self, node: Element) -> Iterator[Member]:
        for value in node.findall("enumerator"):
            yield Member(value.attrib["name"], int(value.attrib["value"]))
        for field in node.findall("data-member"):
            variable = field[0]
            if not variable.get("name"):  # A union that gives one field several names stands for its first.
                variable = self.types[variable.attrib["type-id"]][0][0]
            text = f"{variable.get('name')}: {self.type_of(variable)}"
            yield Member(text, int(field.get("layout-offset-in-bits", 0)))

    def declarations(self, folder: Path) -> Iterator[tuple[str, Declaration]]:
        """Those of the headers in `folder`, and the probed functions."""
        forms = {"class-decl": "struct", "union-decl": "union", "enum-decl": "enum"}
        for node in self.root.findall("abi-instr/*"):
            name = node.get("name", "")
            if name.startswith(PROBE_PREFIX):
                yield name.removeprefix(PROBE_PREFIX), Declaration(self.type_of(node))
            elif Path(node.get("filepath", "")).parent != folder:
                continue
            elif node.tag == "typedef-decl":
                yield f"typedef {name}", Declaration(self.type_of(node))
            elif members := tuple(self.members(node)):
                form, bits = forms[node.tag], int(node.get("size-in-bits", 0))
                name = f"of {members[0].text}" if node.get("is-anonymous") else name
                yield f"{form} {name}", Declaration(form, members, bits)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def mapped_symbols(source: Path, layer: str) -> dict[str, str]:
    script = (source / f"libj2kcuda-{layer}/libj2kcuda-{layer}.map").read_text()
    nodes = re.findall(r"([\w.]+) \{(.*?)\}", script, re.DOTALL)
    return {symbol: version for version, body in nodes for symbol in re.findall(r"(\w+);", body)}


def exported_symbols(build: Path, layer: str) -> dict[str, str]:
    library = build / f"libj2kcuda-{layer}/.libs/libj2kcuda-{layer}.so"
    listing = output_of("nm", "--dynamic", "--defined-only", "--with-symbol-versions", library)
    return dict(re.findall(r" T (\w+)@@(\S+)", listing))


def interface(source: Path, layer: str, symbols: dict[str, str]) -> dict[str, Declaration]:
    """Compiles the layer's headers, with a pointer to each of the functions that they declare."""
    folder = source / f"libj2kcuda-{layer}/include/j2kcuda"
    headers = sorted(folder.glob("*.h"))
    declared = set(re.findall(r"J2KCUDA_API[^(;]*?(\w+)\(", "".join(header.read_text() for header in headers)))
    lines = [f"#include <j2kcuda/{header.name}>" for header in headers]
    lines += [f"__typeof__({name}) *{PROBE_PREFIX}{name};" for name in symbols if name in declared]
    flags = ["-std=c11", "-g", "-fno-eliminate-unused-debug-types", "-shared", "-fPIC"]
    flags += [f"-I{include}" for include in source.glob("libj2kcuda-*/include")]
    with tempfile.TemporaryDirectory() as scratch:
        probe, library = Path(scratch, "probe.c"), Path(scratch, "probe.so")
        probe.write_text("\n".join(lines) + "\n")
        output_of(*shlex.split(os.environ.get("CC", "cc")), *flags, probe, "-o", library)
        found = dict(Corpus(output_of("abidw", "--load-all-types", library)).declarations(folder))
    # An empty description would pass for compatible with anything.
    if not symbols or (declared & symbols.keys()) - found.keys():
        sys.exit(f"cannot read the interface of {folder}")
    return found | {f"symbol {name}": Declaration(version) for name, version in symbols.items()}


def fault(old: Declaration, new: Declaration | None) -> str | None:
    """Says how `new` breaks a program that was built with `old`."""
    if new is None:
        return "is gone"
    if new.form != old.form:
        return f"was `{old.form}` and is `{new.form}`"
    for was, now in zip_longest(old.members, new.members[: len(old.members)], fillvalue="nothing"):
        if was != now:
            return f"has `{now}` in place of `{was}`"
    if old.form == "enum" or new == old:
        return None
    if not old.starts_with_size:
        return "has grown, and does not start with `size`"
    inside = [field for field in new.members[len(old.members) :] if field.position < old.bits]
    return f"has `{inside[0]}` in its released tail padding" if inside else None


def is_compatible(released: Path, source: Path, build: Path, layer: str) -> bool:
    old = interface(released, layer, mapped_symbols(released, layer))
    new = interface(source, layer, exported_symbols(build, layer))
    faults = [f"  {name} {text}" for name in sorted(old) if (text := fault(old[name], new.get(name)))]
    print(f"libj2kcuda-{layer} {'differs' if faults else 'is compatible'}", *faults, sep="\n")
    return not faults


def main() -> None:
    released, source, build = (Path(argument).resolve() for argument in sys.argv[1:4])
    results = [is_compatible(released, source, build, layer) for layer in sys.argv[4:]]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
