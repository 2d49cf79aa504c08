import torch
import torch.nn.functional as F

from forecaster import Forecaster
from series import chunks, daily_load


def train(hours=4801, meters=7):
    model = Forecaster()
    optimizer = torch.optim.RMSprop(model.parameters(), lr=2e-3)
    state = None
    for past, future in chunks(daily_load(meters, hours), 24):
        prediction, state = model(past, state)
        loss = F.l1_loss(prediction, future)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model


if __name__ == "__main__":
    torch.save(train().state_dict(), "forecaster.pt")
