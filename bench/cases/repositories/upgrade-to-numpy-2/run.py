import torch

from forecast.metrics import report
from forecast.model import LoadForecaster
from forecast.series import load_readings, make_windows


def main(epochs=2):
    inputs, targets = make_windows(load_readings())
    x, y = torch.from_numpy(inputs), torch.from_numpy(targets)
    model = LoadForecaster()
    optimizer = torch.optim.RMSprop(model.parameters(), lr=0.01)
    for _ in range(epochs):
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(x), y).backward()
        optimizer.step()
    return report(model(x).detach().numpy(), targets)


if __name__ == "__main__":
    print(main())
