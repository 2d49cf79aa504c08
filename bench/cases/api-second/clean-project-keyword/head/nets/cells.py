from torch import nn


class GRU(nn.GRU):
    def __init__(self, *args, **kwargs):
        rate = kwargs.pop("input_dropout", 0.0)
        super().__init__(*args, **kwargs)
        self.drop = nn.Dropout(rate)

    def forward(self, letters, state=None):
        return super().forward(self.drop(letters), state)
