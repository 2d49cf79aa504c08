name: bird-survey
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pip
  - pip:
      - torch==2.14.1
