"""The steps of a witness that varies a call as a law did. `it` is the model, and `first` its first input."""

from __future__ import annotations

from dgr_runner.protocol import PaddedVariedCall, PiecesVariedCall, SliceVariedCall, VariedCall
from dgr_runner.solving.writing import Writer

MAIN_OUTPUT = """def main_output(result):
    while not hasattr(result, "shape"):
        result = next(part for part in (result.values() if isinstance(result, dict) else result) if part is not None)
    return result"""
SET_UP = [
    "it.eval().requires_grad_(False)",
    "for weight in it.parameters():  # a layer that starts at zero would hide what is behind it",
    "    weight += 0.05 * torch.randn_like(weight)",
    "def run(first, on=it, **more):",
    "    return on(first, *others, **{**named, **more})",
]
PLAIN = "plain = main_output(run(first))"


def steps_of_law(varied: VariedCall, writer: Writer) -> list[str]:
    return [*SET_UP, *_varying(varied, writer)]


def _varying(varied: VariedCall, writer: Writer) -> list[str]:
    if varied["kind"] == "slice":
        return _with_other_slice(varied)
    if varied["kind"] == "pieces":
        return _in_pieces(varied, writer)
    if varied["kind"] == "padded":
        return _with_padding(varied)
    if varied["kind"] == "input":
        name = repr(varied["name"])
        rolled = f"named[{name}] = named[{name}].roll(1, 0)"
        return [PLAIN, rolled, "assert not torch.equal(main_output(run(first)), plain)"]
    if varied["kind"] == "order":
        moved = f"plain.roll(1, {varied['axis']})" if varied["follows"] else "plain"
        return [
            PLAIN,
            f"assert not torch.allclose(main_output(run(first.roll(1, {varied['axis']}))), {moved}, atol=1e-5)",
        ]
    again = ["again = main_output(run(first))", _close("again", "plain")]
    if varied["kind"] == "switch":
        return [*_setting(varied["name"], True), PLAIN, *_setting(varied["name"], False), *again]
    return [PLAIN, *again]


def _close(one: str, other: str) -> str:
    return f"assert ({one} - {other}).abs().max() <= 1e-4 * {other}.abs().max()"


def _altering(axis: int, index: int) -> list[str]:
    return [
        "other = first.clone()",
        f"part = other.select({axis}, {index})",
        "part.copy_(torch.randn_like(part) if part.is_floating_point() else (part + 1) % (first.max() + 1))",
    ]


def _setting(name: str, value: object) -> list[str]:
    return [
        "for layer in it.modules():",
        f"    if {name!r} in vars(layer):",
        f"        setattr(layer, {name!r}, {value!r})",
    ]


def _with_other_slice(varied: SliceVariedCall) -> list[str]:
    kept = "[1:]" if varied["kept"] == "others" else f".narrow({varied['outputAxis']}, 0, {varied['index']})"
    return [
        *_altering(varied["axis"], varied["index"]),
        "torch.manual_seed(0)",
        PLAIN + kept,
        "torch.manual_seed(0)",
        f"altered = main_output(run(other)){kept}",
        _close("altered", "plain"),
    ]


def _with_padding(varied: PaddedVariedCall) -> list[str]:
    position = varied["position"]
    return [
        f"named[{varied['name']!r}] = torch.tensor({varied['mask']!r}, dtype=getattr(torch, {varied['dtype']!r}))",
        *_altering(1, position),
        "plain, altered = main_output(run(first))[-1], main_output(run(other))[-1]",
        f"kept = torch.arange(len(plain)) != {position} if plain.shape[:1] == first.shape[1:2] else ...",
        _close("altered[kept]", "plain[kept]"),
    ]


def _in_pieces(varied: PiecesVariedCall, writer: Writer) -> list[str]:
    offset = f", {varied['offset']}=seen" if "offset" in varied else ""
    part = varied.get("part", 0)
    carrying = [
        "    parts = list(result.values()) if isinstance(result, dict) else result",
        f"    given[{varied.get('state')!r}] = {f'parts[{part}]' if part else 'tuple(parts[1:])'}",
    ]
    return [
        *(line for name in varied["windows"] for line in _setting(name, 3)),
        f"first = first[:, :{sum(varied['lengths'])}]",
        f"given, seen, pieces = {dict.fromkeys(varied['flags'], True)!r}, 0, []",
        f"whole = main_output(run(first, {writer.imported('copy')}.deepcopy(it){offset}))",
        f"for piece in first.split({varied['lengths']!r}, 1):",
        f"    result = run(piece, **given{offset})",
        "    pieces.append(main_output(result))",
        "    seen += piece.shape[1]",
        *carrying * ("state" in varied),
        "is_by_position = whole.dim() > 2 and whole.shape[1] == seen",
        "joined = torch.cat(pieces, 1) if is_by_position else pieces[-1]",
        _close("joined", "whole"),
    ]
