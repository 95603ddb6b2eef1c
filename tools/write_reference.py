"""Write docs/functions.md from the docstrings."""

import inspect
import re
from pathlib import Path

import fastact as fa
from fastact.guide.diagnosis import Diagnosis
from fastact.guide.properties import Properties

PAGE = Path(__file__).parents[1] / "docs" / "functions.md"
SECTIONS = {
    "Activations": fa.activations,
    "Gated units": ["gated", "glu", "reglu", "geglu", "swiglu"],
    "Along an axis": ["softmax", "log_softmax", "logsumexp"],
    "Losses": ["softmax_cross_entropy", "sigmoid_cross_entropy"],
    "Tools": ["activation", "plot", "diagnose"],
    "Control": ["backend_for", "use_backend", "set_num_threads", "get_num_threads"],
}


def entry(name):
    function = getattr(fa, name)
    parameters = inspect.signature(function).parameters.values()
    signature = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    text, prompt, example = inspect.getdoc(function).partition(">>>")
    text = re.sub(r"(Parameters|Examples)\n-+\n", "", text)
    text = re.sub(r"^(\w+) : (.*)\n    ", r"- `\1` (\2): ", text, flags=re.MULTILINE)
    text = re.sub(r"^(\w+) : (.*)", r"- `\1` (\2)", text, flags=re.MULTILINE)
    text = re.sub(r"`[^`]*`|(\*)", lambda found: "\\*" if found[1] else found[0], text)
    code = f"\n\n```python\n{prompt}{example}\n\n```" * bool(prompt)
    return f"### {name}\n\n`{name}{signature}`\n\n{text.strip()}{code}"


def fields(record, title):
    described = re.findall(
        r'^    (\w+): .*(?:\n    """(.*)""")?', inspect.getsource(record), re.MULTILINE
    )
    rows = (f"- `{name}`" + f": {text}" * bool(text) for name, text in described)
    return "\n".join([f"## {title}\n", *rows])


def page():
    parts = ["# Functions\n\n<!-- Written by tools/write_reference.py. -->\n\nFrom the docstrings."]
    parts[0] += " [Calls](calls.md) has what they share."
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *map(entry, names)]
    parts += [fields(Properties, "Properties"), fields(Diagnosis, "Diagnosis")]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
