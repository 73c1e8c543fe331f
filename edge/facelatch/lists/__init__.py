"""Lists of people: reading, importing and writing them."""
