import json

import torch
from torch import nn
from torch.utils.data import DataLoader

from models import RatingClassifier
from reviews import load_reviews


def main(config):
    dataset = load_reviews(config["reviews"], config["max_tokens"])
    loader = DataLoader(dataset, batch_size=config["batch_size"], shuffle=True)
    model = RatingClassifier(**config["model"])
    criterion = nn.CrossEntropyLoss()
    optimizer = torch.optim.Adam(model.parameters())
    for epoch in range(config["epochs"]):
        for tokens, labels in loader:
            optimizer.zero_grad()
            loss = criterion(model(tokens), labels)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 5.0)
            optimizer.step()
        print(epoch, loss.item())
    return model


if __name__ == "__main__":
    with open("config.json") as file:
        main(json.load(file))
