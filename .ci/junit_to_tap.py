# SPDX-License-Identifier: MIT OR Apache-2.0
"""Usage: junit_to_tap.py REPORT...

Prints a line of TAP for each test in pytest's XML reports, and fails if a report has none that passed.
"""

import sys
from xml.etree import ElementTree


def line_for(report: str, case: ElementTree.Element) -> str:
    name = f"{report}: {case.get('classname')}.{case.get('name')}"
    if case.find("failure") is not None or case.find("error") is not None:
        return f"not ok - {name}"
    return f"ok - {name}" if case.find("skipped") is None else f"ok - {name} # SKIP"


def main() -> None:
    for report in sys.argv[1:]:
        lines = [line_for(report, case) for case in ElementTree.parse(report).iter("testcase")]
        print(*lines, sep="\n")
        if not any(line.startswith("ok") and not line.endswith("# SKIP") for line in lines):
            sys.exit(f"no test passed in {report}")


if __name__ == "__main__":
    main()
