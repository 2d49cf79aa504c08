"""A command for `--llm-command` that any model can stand behind: `ask_through_files.py FOLDER NAME`.

It prints NAME-DIGEST.answer if the folder has that. Otherwise it leaves the prompt in NAME-DIGEST.prompt, and fails.
"""

from __future__ import annotations

import hashlib
import re
import sys
from pathlib import Path


def main() -> int:
    folder, name = Path(sys.argv[1]), sys.argv[2]
    prompt = sys.stdin.read()
    # What a run printed may hold the name of a temporary folder, or an address.
    digest = hashlib.sha256(re.sub(r"/tmp/\S+|0x[\da-f]+|\bid='\d+'", "", prompt).encode()).hexdigest()[:10]
    answer = folder / f"{name}-{digest}.answer"
    if answer.exists():
        sys.stdout.write(answer.read_text())
        return 0
    answer.with_suffix(".prompt").write_text(prompt)
    return 1


if __name__ == "__main__":
    sys.exit(main())
