import torch


def works():
    from survey.splits import split_by_site
    from survey.tagger import SongTagger

    assert SongTagger()(torch.randn(2, 20, 9)).shape == (2, 6)
    assert len(split_by_site([4, 7, 4, 9], [4])) == 2
