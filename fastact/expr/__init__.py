"""The language that formulas are written in. It knows no activation and no back end."""
