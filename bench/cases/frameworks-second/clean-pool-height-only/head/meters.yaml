height: 24
width: 40
filters: [4, 6, 8]
symbols: 11
