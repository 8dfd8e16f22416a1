import pytest

from tests.fakes.model import make_text_reply


@pytest.fixture
def session(new_session, tmp_path):
    """A guided Session for a user in Oslo, with a watchlist and a portfolio."""
    portfolio_path = tmp_path / "holdings.csv"
    portfolio_path.write_text("Symbol,Shares,Average cost\nAAPL,10,150\nMSFT,4,600\nKO,25,60\n")
    settings = {"home": "Oslo", "units": "metric", "watchlist": "CRM,DE", "portfolio": str(portfolio_path)}
    return new_session(strategy="guided", **settings)


@pytest.fixture
def ask(session, model):
    """A function that asks `session` a `question`, with `replies` as the model's, and returns the events."""

    def ask(question, *replies, piped_text=""):
        model.enqueue_replies(
            *(make_text_reply(reply) if isinstance(reply, str) else reply for reply in replies)
        )
        events = list(session.ask(question, piped_text))
        model.replies.clear()
        return events

    return ask
