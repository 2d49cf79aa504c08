"""The worktrees of one repository. They often share an environment, whose editable install points into one of them."""

from __future__ import annotations

import glob
import os


def _pointed_at(file: str) -> str | None:
    """The path that one of git's link files holds."""
    try:
        with open(file, encoding="utf-8") as lines:
            return os.path.join(os.path.dirname(file), lines.readline().rstrip("\r\n").removeprefix("gitdir: "))
    except (OSError, UnicodeError):
        return None


def checkouts_of(work_tree: str | None) -> list[str]:
    """This one first. Each ends in a separator. Git itself cannot be asked, since a job starts no program."""
    if not work_tree:
        return []
    own = os.path.join(work_tree, ".git")
    private = _pointed_at(own) or own
    common = os.path.realpath(_pointed_at(os.path.join(private, "commondir")) or private)
    linked = map(_pointed_at, sorted(glob.glob(os.path.join(glob.escape(common), "worktrees", "*", "gitdir"))))
    found = [os.path.dirname(each) for each in (own, common, *linked) if each and os.path.basename(each) == ".git"]
    return list(dict.fromkeys(os.path.realpath(folder) + os.sep for folder in found))
