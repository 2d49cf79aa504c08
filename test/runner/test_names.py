import pytest

from dgr_runner.harness.calling.image_sides import image_sides
from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary
from dgr_runner.names.words import words_of
from dgr_runner.recipes.guesses import WIDTH, guess_by_name


@pytest.mark.parametrize(
    ("identifier", "words"),
    [
        ("num_heads", "num heads"),
        ("imageSize", "image size"),
        ("GPTConfig", "gpt config"),
        ("IMG_SIZE", "img size"),
        ("_conv2_bias", "conv 2 bias"),
        ("nhead", "n head"),
        ("maxseqlen", "max seq len"),
        ("window", "window"),
        ("nonlinear", "non linear"),
        ("players", "players"),
    ],
)
def test_splits_an_identifier_into_words(identifier, words):
    assert words_of(identifier) == tuple(words.split())


@pytest.mark.parametrize(
    ("names", "inside", "outside"),
    [
        (vocabulary.INPUT_SIDE, "imgsize imageSize im_size input_res input_resolution", "dim_size input_residual"),
        (vocabulary.PROCESS_RANK, "rank local_rank nodeRank", "lora_rank dt_rank"),
        (vocabulary.RATIO, "mlp_ratio expansion", "num_iterations duration"),
        (vocabulary.SHARE, "dropout attn_pdrop mask_prob", "num_iterations strategy n_probe"),
        (vocabulary.HEADS, "nhead n_head numHeads", "overhead lookahead head_dim"),
        (vocabulary.OWN_WIDTH, "n_embd d_model hidden_size", "members"),
        (vocabulary.LAYER_CLASS, "norm_layer block act_fn", "n_layer nlayer num_block layer"),
        (vocabulary.FILE, "data_dir ckpt_path path", "drop_path droppath"),
        (vocabulary.ACTIVATION, "act_layer activation", "scale_factor n_actions"),
    ],
)
def test_matches_whole_words(names, inside, outside):
    assert [name for name in f"{inside} {outside}".split() if name in names] == inside.split()


def test_guesses_a_value_by_the_first_kind_that_fits():
    expected = {"local_rank": 0, "lora_rank": WIDTH, "head_dim": 16, "nhead": 4, "n_embd": WIDTH, "imgsize": 32}
    expected |= {"num_quantizers": 8, "num_experts_per_tok": 2, "num_input_features": WIDTH, "n_filters": WIDTH}
    assert {name: guess_by_name(name)["value"] for name in expected} == expected


def test_finds_the_image_sides_that_a_file_mentions(tmp_path):
    (tmp_path / "a.py").write_text(
        "dim_size = 64\nimageSize = 48\nResize(96)\nadd('--crop-size', type=int, default=40)"
    )
    assert image_sides(Project(str(tmp_path)), ["a.py"]) == {48: "a.py:2", 96: "a.py:3", 40: "a.py:4"}


def test_a_trace_says_which_variables_hold_the_side_of_an_image(project):
    source = """
        class Net(nn.Module):
            def __init__(self, img_size=8, dim_size=5):
                super().__init__()
                self.input_res = img_size
                self.fc = nn.Linear(img_size, dim_size)

            def forward(self, x):
                return self.fc(x)
    """
    project.write("net.py", source)
    origins = project.trace("net.py", "Net", explain=True).run["traces"][1]["origins"]
    scope = {each["text"]: "isImageSide" in each for origin in origins for each in origin.get("scope", [])}
    assert scope == {"img_size": True, "self.input_res": True, "dim_size": False}
