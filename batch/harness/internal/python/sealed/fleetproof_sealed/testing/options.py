"""Takes out of a project's options for pytest those that cannot work sealed, or that would hide a result."""

import re

# They spread, reorder, select by earlier runs, stop early, lint the source or write reports.
FLAGS = re.compile(
    r"--(no-cov.*|cov-(branch|append|reset)|exitfirst|lf|last-failed|ff|failed-first|nf|new-first|sw|stepwise|pdb"
    r"|trace|forked|looponfail|testmon.*|random-order|randomly-dont-.*|self-contained-html|codspeed|instafail"
    r"|flake8|flakes|mypy.*|black|isort|ruff.*|pylint|pep8|pycodestyle|pydocstyle|benchmark-(enable|only|autosave))"
    r"|-[xfd]|-n.+"
)
WITH_VALUE = re.compile(
    r"--(cov(-.*)?|numprocesses|maxprocesses|max-worker-restart|dist|tx|maxfail|junit-?xml|html|basetemp"
    r"|randomly-seed|random-order-.*|durations(-min)?)|-n"
)


def neutralised(args: list[str]) -> list[str]:
    kept, wants_value = [], False
    for arg in args:
        name, equals, _ = arg.partition("=")
        is_value, wants_value = wants_value and not arg.startswith("-"), False
        if is_value or FLAGS.fullmatch(name):
            continue
        if WITH_VALUE.fullmatch(name):
            wants_value = not equals
        else:
            kept.append(arg)
    return kept
