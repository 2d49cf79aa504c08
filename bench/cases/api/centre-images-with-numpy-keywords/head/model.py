import torch
from torch import nn


class DigitNet(nn.Module):
    def __init__(self, num_classes=10):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(1, 8, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
            nn.Conv2d(8, 16, 3, padding=1),
            nn.ReLU(),
            nn.MaxPool2d(2),
        )
        self.dropout = nn.Dropout(0.25)
        self.classifier = nn.Linear(16 * 7 * 7, num_classes)

    def forward(self, images):
        images = images - torch.mean(images, axis=(2, 3), keepdims=True)
        features = self.features(images).flatten(1)
        return self.classifier(self.dropout(features))
