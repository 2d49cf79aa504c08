name: intents
dependencies:
  - python=3.11
  - pip
  - pip:
      - torch>=2.4
      - transformers>=4.50
