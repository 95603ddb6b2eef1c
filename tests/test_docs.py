import runpy
from pathlib import Path

import fastact as fa
from fastact.cli import main

ROOT = Path(__file__).parents[1]


def test_the_reference_has_every_docstring_as_it_is_today():
    tool = runpy.run_path(str(ROOT / "tools" / "write_reference.py"))
    assert tool["page"]() == tool["PAGE"].read_text(encoding="utf-8")
    assert set().union(*tool["SECTIONS"].values()) == set(fa.__all__) - {
        "Activation",
        "activations",
    }


def test_the_table_of_properties_is_what_the_command_prints(capsys):
    main(["list"])
    assert capsys.readouterr().out in (ROOT / "docs" / "choosing.md").read_text(encoding="utf-8")
