"""Understanding an activation: its properties, its picture, and how a layer fares with it."""
