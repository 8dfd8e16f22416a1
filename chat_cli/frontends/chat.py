"""The pairing of a session with the display that shows its events."""

from collections.abc import Iterable
from contextlib import closing

from chat_cli.conversation.session import Events, Session
from chat_cli.display.base import Display
from chat_cli.events import Error, Event


class Chat:
    """The session and display that a front end and the client's commands act on."""

    def __init__(self, session: Session, display: Display) -> None:
        self.session = session
        self.display = display

    def show_response(self, events: Events) -> Error | None:
        """Like `show_events`, but close the generator `events` afterwards, even if interrupted."""
        with closing(events):
            return self.show_events(events)

    def show_events(self, events: Iterable[Event]) -> Error | None:
        """Show `events` as they arrive, flush the display, and return the last Error among them, if any."""
        error = None
        try:
            for event in events:
                self.display.show_event(event)
                if isinstance(event, Error):
                    error = event
        finally:
            self.display.flush()
        return error
