from torch import nn


class SongTagger(nn.Module):
    def __init__(self, bands=20, species=6):
        super().__init__()
        self.listen = nn.Conv1d(bands, 8, 3)
        self.species = nn.Linear(8, species)

    def forward(self, spectrogram):
        return self.species(self.listen(spectrogram).relu().mean(axis=-1))
