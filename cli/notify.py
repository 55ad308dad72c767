"""`loadstep notify`."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from ..analysis.messages import MessageSettings

Item = TypeVar("Item")


def notify(
    add: Annotated[
        bool,
        typer.Option(
            "--add", help="Ask for an Apprise address. It is not shown, or kept in the shell's history."
        ),
    ] = False,
    remove: Annotated[int | None, typer.Option(metavar="NUMBER", help="Remove an address.")] = None,
    limit: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help='Add a limit, such as "Sag above 0.1 mm per hour".'),
    ] = None,
    remove_limit: Annotated[int | None, typer.Option(metavar="NUMBER", help="Remove a limit.")] = None,
    wait_min: Annotated[
        float | None, typer.Option(metavar="MINUTES", help="How long a question waits before you are told.")
    ] = None,
    simulated: Annotated[
        bool | None, typer.Option("--simulated/--no-simulated", help="Whether simulated runs send messages.")
    ] = None,
    test: Annotated[bool, typer.Option("--test", help="Send a test message to each address.")] = False,
) -> None:
    """Set up the messages that tell you at home how a test is going."""
    from ..analysis import messages

    before = messages.load_settings()
    addresses = _without(before.addresses, remove, "address")
    limits = (*_without(before.limits, remove_limit, "limit"), *map(messages.parse_limit, limit or ()))
    settings = replace(
        before,
        addresses=addresses,
        limits=tuple(dict.fromkeys(limits)),
        wait_min=before.wait_min if wait_min is None else wait_min,
        simulated=before.simulated if simulated is None else simulated,
    )
    if add:
        settings = replace(settings, addresses=tuple(dict.fromkeys([*addresses, _ask_for_address()])))
    if settings != before:
        messages.save_settings(settings)
    _describe(settings)
    if test:
        has_passed, text = messages.send_test(settings.addresses)
        print(text)
        raise typer.Exit(0 if has_passed else 1)


def _without(items: tuple[Item, ...], number: int | None, noun: str) -> tuple[Item, ...]:
    from ..acquisition import InputError

    if number is not None and not 1 <= number <= len(items):
        raise InputError(f"There is no {noun} {number}. `loadstep notify` lists them.")
    return tuple(item for place, item in enumerate(items, 1) if place != number)


def _ask_for_address() -> str:
    from ..analysis.messages import check_address

    typed = typer.prompt("Address (not shown)", hide_input=True) if sys.stdin.isatty() else sys.stdin.read()
    check_address(address := typed.strip())
    return address


def _describe(settings: "MessageSettings") -> None:
    from ..analysis.messages import address_label, settings_path

    for number, address in enumerate(settings.addresses, 1):
        print(f"Messages go to {address_label(number, address)}.")
    if not settings.addresses:
        print("Nothing is sent, since there is no address. Add one with `loadstep notify --add`.")
    for number, limit in enumerate(settings.limits, 1):
        print(f"Limit {number}: {limit}")
    print(f"You are told of a question that has waited {settings.wait_min:g} min.")
    print(f"Simulated runs send {'messages too' if settings.simulated else 'nothing'}.")
    print(f"These settings are yours alone, in {settings_path()}.")
