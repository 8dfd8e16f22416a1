"""The table of provider presets."""

from chat_cli.models.providers import PRESETS


def test_default_models_are_current_low_cost_models():
    assert PRESETS["deepseek"].model == "deepseek-flash"
    assert PRESETS["anthropic"].model == "claude-haiku-5-5"
