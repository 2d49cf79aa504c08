name: bird-survey
dependencies:
  - python=3.11
  - numpy=1.26.4
  - pip
  - pip:
      - torch==2.14.1
