height: 16
width: 40
filters: [4, 6]
symbols: 11
