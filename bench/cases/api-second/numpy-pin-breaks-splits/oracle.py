import torch


def works():
    from survey.splits import split_by_site
    from survey.tagger import SongTagger

    assert SongTagger()(torch.randn(2, 20, 9)).shape == (2, 6)
    assert len(split_by_site([4, 7, 4, 9], [4])) == 2


def intent():
    from pathlib import Path

    from survey.splits import split_by_site

    assert "numpy=2.4.6" in Path("environment.yml").read_text()
    assert [list(rows) for rows in split_by_site([4, 7, 4, 9], [4])] == [[1, 3], [0, 2]]
