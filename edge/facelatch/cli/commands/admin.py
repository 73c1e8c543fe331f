import click

from facelatch.errors import FacelatchError
from facelatch.home import Home


@click.group("admin", invoke_without_command=True)
@click.option("--host", help="Listen here for this run; 0.0.0.0 is every network.")
@click.option("--port", type=click.IntRange(0, 65535), help="The port for this run.")
@click.pass_context
def command(context: click.Context, host: str | None, port: int | None) -> None:
    """Serve the web pages, or manage their admins.

    Start with "facelatch admin add NAME". Beyond this machine, the pages are always HTTPS.
    """
    if context.invoked_subcommand:
        return
    from facelatch.admin.accounts import Accounts
    from facelatch.settings import Settings

    home: Home = context.obj
    if not Accounts(home).admins():
        raise FacelatchError(
            'The web pages need an admin; make one with "facelatch admin add NAME"'
        )
    from facelatch.admin.server import saved_settings, serve

    given = {key: value for key, value in {"host": host, "port": port}.items() if value is not None}
    saved = saved_settings(home, lambda warning: click.echo(warning, err=True))
    settings = Settings.checked({"admin": dict(saved) | given}).admin
    serve(home, settings, click.echo)


@command.command()
@click.argument("name")
@click.option("--keeper", is_flag=True, help="A door keeper: can only unlock and issue passes.")
@click.pass_obj
def add(home: Home, name: str, keeper: bool) -> None:
    """Make an admin, who can sign in to the web pages.

    The password is asked for, or read from standard input.
    """
    from facelatch.admin.accounts import Accounts, Role

    admin = Accounts(home).add(name, _new_password(), Role.KEEPER if keeper else Role.ADMIN)
    _record(home, "admin_added", admin.name + " (door keeper)" * keeper)
    click.echo(f"{admin.name} can now sign in.")


@command.command()
@click.argument("name")
@click.pass_obj
def password(home: Home, name: str) -> None:
    """Set a new password, and end that admin's sessions and tokens."""
    from facelatch.admin.accounts import Accounts

    accounts = Accounts(home)
    admin = accounts.named(name)
    accounts.set_password(admin, _new_password())
    _record(home, "password_changed", admin.name)
    click.echo(f"{admin.name} has a new password.")


@command.command()
@click.argument("name")
@click.pass_obj
def remove(home: Home, name: str) -> None:
    """Remove an admin, with their sessions and tokens."""
    from facelatch.admin.accounts import Accounts

    accounts = Accounts(home)
    admin = accounts.named(name)
    accounts.remove(admin)
    _record(home, "admin_removed", admin.name)
    click.echo(f"Removed {admin.name}.")


@command.command("list")
@click.pass_obj
def list_admins(home: Home) -> None:
    """Name the admins."""
    from facelatch.admin.accounts import Accounts, Role

    for admin in Accounts(home).admins():
        click.echo(admin.name + " (door keeper)" * (admin.role is Role.KEEPER))


@command.group()
def token() -> None:
    """Tokens, with which programs use the HTTP API."""


@token.command("add")
@click.argument("label")
@click.option("--admin", "owner", metavar="NAME", help="Whose it is, if there are several admins.")
@click.option(
    "--kind",
    type=click.Choice(["picture", "read", "unlock", "backup", "full"]),
    default="read",
    show_default=True,
    help="What it can do.",
)
@click.pass_obj
def add_token(home: Home, label: str, owner: str | None, kind: str) -> None:
    """Make a token, and print it once. The log shows LABEL for whatever it does."""
    from facelatch.admin.accounts import Accounts, Kind

    accounts = Accounts(home)
    admins = accounts.admins() if owner is None else [accounts.named(owner)]
    if not admins:
        raise FacelatchError('A token needs an admin; make one with "facelatch admin add NAME"')
    if len(admins) > 1:
        raise click.UsageError("There are several admins; say whose it is with --admin NAME")
    secret = accounts.issue(admins[0], Kind(kind), label)
    _record(home, "token_created", f"{label} ({kind})")
    click.echo(secret)


@token.command("list")
@click.pass_obj
def list_tokens(home: Home) -> None:
    """List the tokens, without their secrets."""
    from facelatch.admin.accounts import Accounts
    from facelatch.cli.output import table

    rows = [(str(t.id), t.label, t.kind, t.admin.name) for t in Accounts(home).tokens()]
    table(("Number", "Label", "Kind", "Admin"), rows, "There are no tokens")


@token.command("remove")
@click.argument("number", type=int)
@click.pass_obj
def remove_token(home: Home, number: int) -> None:
    """Revoke the token that has this NUMBER in the list."""
    from facelatch.admin.accounts import Accounts

    accounts = Accounts(home)
    if not (found := next((t for t in accounts.tokens() if t.id == number), None)):
        raise FacelatchError(f'There is no token {number}; see "facelatch admin token list"')
    accounts.revoke(found)
    _record(home, "token_revoked", found.label)
    click.echo(f"Revoked {found.label}.")


@command.command()
@click.option("--new", is_flag=True, help="Make a new one, for the door's present addresses.")
@click.pass_obj
def certificate(home: Home, new: bool) -> None:
    """Print the door's authority: the certificate for phones and scripts to trust."""
    from facelatch.admin import tls

    if new or not home.tls_certificate.exists():
        tls.ensure_certificate(home, new_authority=new)
    pem = tls.trusted_certificate(home)
    click.echo(pem, nl=False)
    click.echo(f"It is good for {', '.join(tls.certified_names(home))}.", err=True)
    click.echo(f"Its SHA-256 fingerprint is {tls.fingerprint(pem)}", err=True)
    if new:
        _record(home, "certificate_replaced", tls.local_name())
        click.echo("Restart the web pages, then install it on each phone.", err=True)


@command.command()
@click.argument("address")
@click.pass_obj
def listen(home: Home, address: str) -> None:
    """Save where the pages listen; 0.0.0.0 lets phones on your network in."""
    from facelatch.settings import update_settings

    update_settings(home, {"admin": {"host": address}})
    click.echo("Saved. It applies when the web pages next start.")


def _new_password() -> str:
    from facelatch.cli.options import ask_secret

    return ask_secret("Password", twice=True)


def _record(home: Home, event: str, detail: str) -> None:
    from facelatch.api import Facelatch

    with Facelatch(home) as api:
        api.record(event, detail)
