"""What users call: the call forms, their arguments, and the way from an array to its back end."""
