"""Back ends turn programs into machine code and run them. They know no activation by name."""
