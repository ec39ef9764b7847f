"""A model as Python code. Users' text enters only as string literals."""

from mpt_core import catalog
from mpt_core.formats.eqn import write_eqn
from mpt_core.model import Model


def model_code(model: Model) -> str:
    """A Python expression for the model, in a script that has `import mpt_core as mpt`."""
    if name := catalog.name_of(model):
        return f'mpt.catalog.model("{name}")'
    lines = (f"    {line!a}\n" for line in write_eqn(model).splitlines(keepends=True))
    return f"mpt.parse_model(\n{''.join(lines)})"
