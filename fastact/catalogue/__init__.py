"""The activations, a file for each family. Each is one formula that knows no back end."""
