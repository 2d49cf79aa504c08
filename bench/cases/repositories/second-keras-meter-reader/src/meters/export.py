from pathlib import Path

import yaml

from meters.reader import build_reader


def configured_reader():
    settings = yaml.safe_load(Path("meters.yaml").read_text())
    return build_reader(**settings)


if __name__ == "__main__":
    configured_reader().save("reader.keras")
