"""A check as lines of text that can be compared with those of another version."""

from site_builder.logbook.checks.spec import Check

Definition = dict[str, str]


def definition(check: Check) -> Definition:
    """A check's role, bound and other keys. Each name that it uses is under "let NAME"."""
    written = {"role": str(check.role)}
    if check.relation:
        written["bound"] = f"{check.relation} {', '.join(bound.text for bound in check.bounds)}"
    keys = check.written | {"untested": check.untested, "reported": check.reported}
    written |= {key: text.text for key, text in keys.items() if text and key != check.relation}
    return {key: squeezed(text) for key, text in written.items()}


def squeezed(text: str) -> str:
    """The text on one line, with single spaces."""
    return " ".join(text.split())
