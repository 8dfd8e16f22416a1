"""Current, forecast and past weather."""
