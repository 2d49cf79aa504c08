from torch.utils.data import DataLoader

from eta.features import CARDINALITIES, simulate
from eta.network import TripNet
from eta.trainer import Trainer


def main(epochs=3):
    model = TripNet(list(CARDINALITIES.values()))
    trainer = Trainer(model)
    history = trainer.fit(DataLoader(simulate(), 32, shuffle=True), DataLoader(simulate(32), 32), epochs)
    print("validation loss:", history[-1])
    return trainer


if __name__ == "__main__":
    main()
