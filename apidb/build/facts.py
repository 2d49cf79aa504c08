"""The shape of what is recorded. src/values/database/facts.ts describes each field."""

from __future__ import annotations

from typing import Any

FORMAT_VERSION = 1
HEADER = ""  # the member that describes a scope itself
SUBCLASS_MEMBERS = "<subclasses>"

Entry = dict[str, Any]
Scope = dict[str, Entry]
