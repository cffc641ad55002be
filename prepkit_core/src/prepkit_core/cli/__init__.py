"""The `prepkit` command.

Every command's module is imported for `--help`, so each imports NumPy, pandas, scikit-learn and
rich, and the modules that need them, only inside the command.
"""

import click

from prepkit_core.cli.apply import apply
from prepkit_core.cli.compare import compare
from prepkit_core.cli.export import export
from prepkit_core.cli.fit import fit
from prepkit_core.cli.group import PrepkitGroup
from prepkit_core.cli.plugins import plugins
from prepkit_core.cli.predict import predict
from prepkit_core.cli.show import show

__all__ = ["main"]


@click.group(
    cls=PrepkitGroup,
    commands=[fit, compare, apply, predict, show, export, plugins],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="prepkit-core", prog_name="prepkit")
def main() -> None:
    """Find how each column should be cleaned, scaled and combined for your model."""
