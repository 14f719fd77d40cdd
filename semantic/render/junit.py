"""A report as JUnit XML: a test case for each check."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from semantic.render.outcomes import outcomes
from semantic.results.report import Report
from semantic_contracts.findings import Status
from semantic_contracts.wording import printable

_TAGS = {Status.FAIL: "failure", Status.ERROR: "error", Status.SKIPPED: "skipped"}
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def junit(report: Report, fail_on: str = "fail") -> str:
    """JUnit has no warning: one is a pass with output, or a failure where it sets the exit status."""
    tags = _TAGS | {Status(fail_on): "failure"}
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="semantic", timestamp=report.run.at.isoformat())
    for outcome in outcomes(report):
        case = SubElement(suite, "testcase", classname=str(outcome.kind), name=_text(outcome.name))
        explanation = _text(outcome.explanation(report.findings))
        if tag := tags.get(outcome.status):
            SubElement(case, tag, message=_text(outcome.message)).text = explanation
        elif outcome.status == Status.WARN:
            SubElement(case, "system-out").text = f"warning: {explanation}"
    counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for element in (root, suite):
        element.attrib |= {total: str(len(suite.findall(path))) for total, path in counted.items()}
    indent(root)
    # ASCII with character references is right whatever the encoding of standard output.
    document = tostring(root, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}'


def _text(text: str) -> str:
    """XML cannot hold these characters even as references, so they are spelt out."""
    lines = "\n".join(map(printable, text.split("\n")))
    return _NOT_XML.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)
