"""Keeping a Markdown table whole, though a `for` or an `if` tag leaves blank lines in it."""

import re

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_RULE = re.compile(r"\|?:?-+:?(\|:?-+:?)*\|?")  # without its spaces
_PIPE = re.compile(r"(?<!\\)\|")


def join_rows(markdown: str) -> str:
    """The text without those blank lines that would cut a row off from its table."""
    lines, kept = markdown.split("\n"), list[str]()
    rule = ""  # the line under the current table's header
    fence = ""  # what opened the current block of code
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if opening := _FENCE.match(line):
            if not fence:
                fence = opening[1]
            elif opening[1].startswith(fence):
                fence = ""
        if fence or not line.strip():
            pass
        elif _is_rule(line) and kept and "|" in kept[-1]:
            rule = line
        elif rule and _is_row(line, rule) and not _is_rule(following):
            while not kept[-1].strip():
                kept.pop()
        else:
            rule = ""
        kept.append(line)
    return "\n".join(kept)


def _is_rule(line: str) -> bool:
    return "|" in line and bool(_RULE.fullmatch("".join(line.split())))


def _is_row(line: str, rule: str) -> bool:
    """Whether a line starts with "| " or has as many bars as the rule, unlike |x| < |y|."""
    text = line.strip()
    if text.startswith("| "):
        return True
    fits = len(_PIPE.findall(re.sub(r"`[^`]*`|\$[^$]*\$", "", text))) == rule.count("|")
    return fits and text.startswith("|") == rule.lstrip().startswith("|")
