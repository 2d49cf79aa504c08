import textwrap

import pytest


def model(parameters, build, inputs, forward, name="Net"):
    """The source of a class, from the lines of its two methods."""
    init, call = (textwrap.indent("\n".join(lines.split("; ")), " " * 8) for lines in (build, forward))
    return (
        f"class {name}(nn.Module):\n    def __init__(self, {parameters}):\n        super().__init__()\n{init}\n\n"
        f"    def forward(self, {inputs}):\n{call}\n\n"
    )


LINEAR = "self.fc = nn.Linear(7, 2)"


def test_takes_a_block_class_and_its_counts_from_a_construction_site(project):
    block = model("width", "self.fc = nn.Linear(width, width)", "x", "return self.fc(x)", "Unit")
    build = "self.body = nn.Sequential(*(kind(7) for n in counts for _ in range(n)))"
    project.write(
        "net.py", block + model("kind, counts", build, "x", "return self.body(x)") + "small = lambda: Net(Unit, (1, 2))"
    )
    reply = project.trace("net.py", "Net")
    assert reply.classes == {"Net", "Unit"}
    assert reply.run["build"]["args"]["counts"]["value"] == [1, 2]
    assert not reply.run["traces"][0]["stated"]


@pytest.mark.parametrize(
    ("parameters", "build", "forward"),
    [
        ("dim, norm_layer", "self.norm = norm_layer(dim)", "return self.norm(x)"),
        ("dim, fn", "self.fn = fn; self.norm = nn.LayerNorm(dim)", "return self.fn(self.norm(x))"),
        ("kind", "self.f = {'a': nn.ReLU, 'b': nn.Tanh}[kind]()", "return self.f(x)"),
        ("size: tuple[int, int, int]", "a, b, c = size; self.fc = nn.Linear(a, b)", "return self.fc(x)"),
        ("dim, out=None", "self.fc = nn.Linear(dim, out)", "return self.fc(x)"),
        ("**kwargs", "self.conv = nn.Conv2d(5, 6, **kwargs)", "return self.conv(x)"),
        ("dim", "self.attention = nn.MultiheadAttention(dim, 4)", "return self.attention(x, x, x)[0]"),
        (
            "dim",
            "self.fc = nn.Linear(dim, 5); self.head = nn.Linear(35, 2); self.norm = nn.GroupNorm(7, dim)",
            "return self.norm(x)",
        ),
    ],
)
def test_makes_up_arguments(project, parameters, build, forward):
    project.write("net.py", model(parameters, build, "x", forward))
    reply = project.trace("net.py", "Net")
    assert (reply.problems, reply.classes) == ([], {"Net"})


def test_finds_the_configuration_file_that_has_the_fields_read(project):
    project.write("data.yaml", "root: images\n")
    project.write("run.yaml", "seed: 1\nnetwork:\n  width: 11\n  classes: 5\n")
    project.write("net.py", model("cfg", "self.fc = nn.Linear(cfg.width, cfg['classes'])", "x", "return self.fc(x)"))
    assert project.trace("net.py", "Net").shapes("outputs") == [[3, 5]]


def test_takes_most_arguments_from_a_section_and_masks_a_signal(project):
    project.write("base.json", '{"model": {"width": 6, "kernels": [[3, 5]], "pad": 2, "a": 0, "b": 0, "c": 0}}')
    build = "self.conv = nn.Conv1d(bins, width, kernels[0][1], padding=pad)"
    project.write("net.py", model("bins, width, kernels, pad", build, "x, x_mask", "return self.conv(x) * x_mask"))
    assert project.trace("net.py", "Net").shapes("inputs") == [[3, 64, 160], [3, 1, 160]]


def test_uses_the_projects_own_loader(project):
    project.write("config.py", "import types\ndef get_config():\n    return types.SimpleNamespace(width=11)")
    project.write("net.py", model("cfg", "self.fc = nn.Linear(cfg.width, 2)", "x", "return self.fc(x)"))
    assert project.trace("net.py", "Net").shapes("inputs") == [[3, 11]]


def test_a_huge_configuration_is_made_shallow_and_its_unset_fields_are_filled(project):
    config = """
import dataclasses

@dataclasses.dataclass
class NetConfig:
    width: int = 50_000
    n_layers: int = 80
    vocab_size: int = -1

"""
    build = (
        "self.table = nn.Embedding(config.vocab_size, config.width); "
        "self.body = nn.Sequential(*(nn.Linear(config.width, config.width) for _ in range(config.n_layers)))"
    )
    project.write("net.py", config + model("config", build, "ids", "return self.body(self.table(ids))"))
    reply = project.trace("net.py", "Net")
    assert reply.shapes("outputs") == [[3, 8, 50_000]]
    assert reply.run["device"] == "meta"
    assert [step["op"] for step in reply.run["traces"][1]["steps"]].count("linear") == 2


@pytest.mark.parametrize(
    ("inputs", "forward", "shapes"),
    [
        ("batch", "return self.fc(batch['features']), batch['label'] + 1", [[3, 7], [3]]),
        ("pair", "a, b = pair; assert isinstance(pair, list); return self.fc(a + b)", [[3, 7], [3, 7]]),
        ("x, mask", "b, t, c = x.shape; return self.fc(x)[mask]", [[3, 8, 7], [3, 8]]),
        ("x: Float[torch.Tensor, 'batch 5 6 7']", "return self.fc(x)", [[3, 5, 6, 7]]),
        ("x", "# x: (batch, 9, features); return self.fc(x)", [[3, 9, 7]]),
        ("x, H, W", "b, n, c = x.shape; return self.fc(x.view(b, H, W, c))", [[3, 144, 7]]),
        ("x, memory=None", "assert memory is not None; return self.fc(x + memory)", [[3, 7], [3, 7]]),
    ],
)
def test_makes_up_inputs(project, inputs, forward, shapes):
    project.write("net.py", "from jaxtyping import Float\n" + model("", LINEAR, inputs, forward))
    assert project.trace("net.py", "Net").shapes("inputs") == shapes


def test_fills_the_projects_own_container_and_the_keys_read_from_kwargs(project):
    box = "class Padded:\n    def __init__(self, tensors, mask):\n        self.tensors, self.mask = tensors, mask\n"
    forward = "return self.conv(images.tensors) * images.mask[:, None], kwargs['labels'] + 1"
    project.write("net.py", box + model("", "self.conv = nn.Conv2d(3, 5, 1)", "images: Padded, **kwargs", forward))
    assert project.trace("net.py", "Net").shapes("outputs") == [[3, 5, 32, 32], [3]]


def test_a_default_is_not_traded_for_a_size_that_hides_a_fault(project):
    build = "self.a = nn.Linear(dim, hidden); self.b = nn.Linear(64, 2)"
    project.write("net.py", model("dim, hidden=128", build, "x", "return self.b(self.a(x))"))
    assert "mismatch" in project.trace("net.py", "Net").problems[0]


def test_a_factory_that_needs_an_optional_argument_states_nothing(project):
    factory = "def make(table=None):\n    return Net(table.rows.first())\n"
    project.write("net.py", model("dim", LINEAR, "x", "return self.fc(x)") + factory)
    build = project.trace("net.py", "make").run["traces"][0]
    assert not build["stated"]


def test_gives_flattened_patches_with_their_grid(project):
    forward = "t, h, w = grid_thw[0].tolist(); return self.conv(x.view(-1, 3, 2, 4, 4)).view(t * h * w, 5)"
    project.write("net.py", model("", "self.conv = nn.Conv3d(3, 5, (2, 4, 4))", "x, grid_thw", forward))
    assert project.trace("net.py", "Net").shapes("inputs") == [[144, 96], [1, 3]]


def test_takes_the_example_that_a_model_carries(project):
    project.write(
        "net.py", model("", LINEAR + "; self.example_input_array = torch.rand(1, 5, 7)", "x", "return self.fc(x)")
    )
    reply = project.trace("net.py", "Net")
    assert reply.shapes("inputs") == [[3, 5, 7]]
    assert "example_input_array" in reply.run["traces"][1]["source"]


def test_solves_the_image_size_from_the_layer_after_a_flatten(project):
    build = "self.conv = nn.Conv2d(1, 4, 3); self.fc = nn.Linear(4 * 26 * 26, 2)"
    project.write("net.py", model("", build, "x", "return self.fc(self.conv(x).flatten(1))"))
    assert project.trace("net.py", "Net").shapes("inputs") == [[3, 1, 28, 28]]


def test_known_arguments_are_not_traded_for_ones_that_hide_a_fault(project):
    build = "self.a = nn.Linear(7, width); self.b = nn.Linear(5 if skip else 9, 2)"
    project.write("net.py", model("width, skip=False", build, "x", "return self.b(self.a(x))"))
    reply = project.trace("net.py", "Net", build={"args": {"width": {"value": 5, "guessed": True}}})
    assert reply.problems[0]["phase"] == "forward"
    assert reply.classes == set()


def test_a_part_that_we_made_up_is_not_held_against_the_project(project):
    project.write(
        "net.py", model("backbone", "self.backbone = backbone", "x", "return self.backbone.encode(self.backbone(x))")
    )
    assert project.trace("net.py", "Net").problems == ["it needs a part that the repository does not show"]


def test_an_argument_that_names_a_folder_gets_a_string(project):
    project.write(
        "net.py",
        """
        class Net(nn.Module):
            def __init__(self, output_directory):
                super().__init__()
                self.weights_file = output_directory + "weights.pt"
                self.fc = nn.Linear(7, 2)

            def forward(self, x):
                return self.fc(x)
        """,
    )
    assert project.trace("net.py", "Net").shapes("outputs") == [[3, 2]]


def test_a_field_that_is_read_like_a_configuration_gets_one(project):
    project.write(
        "net.py",
        """
        def width_of(stem):
            return stem.features

        class Net(nn.Module):
            def __init__(self, stem):
                super().__init__()
                self.fc = nn.Linear(7, width_of(stem))

            def forward(self, x):
                return self.fc(x)
        """,
    )
    assert project.trace("net.py", "Net").shapes("inputs") == [[3, 7]]


@pytest.mark.parametrize(("default", "off"), [("'imagenet'", "None"), ("None", "None"), ("True", "False")])
def test_pretrained_weights_are_turned_off_in_the_way_that_the_default_suggests(project, default, off):
    project.write(
        "net.py",
        f"""
        class Net(nn.Module):
            def __init__(self, pretrained={default}):
                super().__init__()
                assert pretrained is {off}
                self.fc = nn.Linear(7, 2)

            def forward(self, x):
                return self.fc(x)
        """,
    )
    assert project.trace("net.py", "Net").problems == []
