from torch import nn
from transformers import BertConfig, BertModel

VOCAB_SIZE = 64


class IntentClassifier(nn.Module):
    def __init__(self, num_intents=5):
        super().__init__()
        config = BertConfig(
            vocab_size=VOCAB_SIZE,
            hidden_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            intermediate_size=32,
        )
        self.encoder = BertModel(config)
        self.classifier = nn.Linear(config.hidden_size, num_intents)

    def forward(self, input_ids, attention_mask=None):
        encoded = self.encoder(input_ids=input_ids, attention_mask=attention_mask)
        return self.classifier(encoded.pooler_output)
