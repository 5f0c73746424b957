"""`evobn plugins`."""

import click

import evobn
from evobn.cli.options import plugin_option, setting


@click.command("plugins")
@click.argument("name", required=False)
@click.option("--toml", is_flag=True, help="Print the recipe NAME as a file to edit.")
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change that recipe.")
@click.option("--markdown", is_flag=True, help="Print everything in full, as a reference page.")
@click.option("--api", is_flag=True, help="Print the reference page of functions and classes.")
@plugin_option
def command(
    name: str | None,
    toml: bool,
    changes: tuple[str, ...],
    markdown: bool,
    api: bool,
    plugins: tuple[str, ...],
) -> None:
    """List the recipes and components, or explain the one called NAME.

    NAME may also be a kind, such as "operator", or a plugin.
    """
    from evobn.cli import api_page, cards

    if ((toml or changes) and not (toml and name)) or (bool(name) + markdown + api > 1):
        raise click.UsageError(
            "Give NAME --toml [--set KEY=VALUE], NAME alone, --markdown or --api."
        )
    with evobn.Catalogue.including(plugins).active() as catalogue:
        if toml and name:
            text = evobn.recipe(name, **dict(map(setting, changes))).to_toml()
        elif api:
            text = api_page.page()
        elif markdown:
            text = cards.reference(cards.cards_of(catalogue))
        else:
            text = cards.answer(cards.cards_of(catalogue), name, catalogue.failures)
    click.echo(text.rstrip())
    for failure in catalogue.failures:
        click.echo(f"Note: {failure}", err=True)
