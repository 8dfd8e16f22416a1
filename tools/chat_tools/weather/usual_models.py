"""The result of get_forecast for the usual weather."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, NamedTuple

from chat_tools.fields import Field, Kind
from chat_tools.quantity import Quantity
from chat_tools.results import NOT_IN_JSON, Json, Result
from chat_tools.weather.models import AS_TEXT, Weather, WeatherResult
from chat_tools.weather.periods import AnnualRange, DayRange


class Averages(Weather):
    """The mean daily temperatures and the total precipitation of some dates, in one year or over several."""

    start: Annotated[date, NOT_IN_JSON]
    day_count: Annotated[int, Json(after="start")]
    high: Annotated[Quantity, Field("high", Kind.TEMPERATURE), Json("mean_high")]
    low: Annotated[Quantity, Field("low", Kind.TEMPERATURE), Json("mean_low")]
    mean: Annotated[Quantity, Field("mean", Kind.TEMPERATURE)]
    precipitation: Annotated[Quantity, Field("precipitation", Kind.LENGTH)]
    wet_days: Annotated[Decimal, Field("number of wet days", Kind.NUMBER)]


class Differences(Result):
    """The actual or forecast measurements minus the usual ones."""

    high: Annotated[Quantity, Field("high's difference from usual", Kind.TEMPERATURE, "high_difference")]
    low: Annotated[Quantity, Field("low's difference from usual", Kind.TEMPERATURE, "low_difference")]
    mean: Annotated[Quantity, Field("mean's difference from usual", Kind.TEMPERATURE, "mean_difference")]
    precipitation: Annotated[
        Quantity, Field("precipitation's difference from usual", Kind.LENGTH, "precipitation_difference")
    ]


class Basis(Enum):
    ACTUAL = "actual"
    FORECAST = "forecast"  # which includes today
    BOTH = "actual and forecast"


class Comparison(Result):
    """The weather on those of the requested dates that are past or within the forecast."""

    period: Annotated[DayRange, AS_TEXT]
    basis: Basis
    weather: Averages
    usual: Averages | None  # for `period`; None if that is all the requested dates
    differences: Annotated[Differences, Json("difference_from_usual")]


class Years(NamedTuple):
    first: int
    last: int
    crosses_new_year: bool  # each occurrence ends in the year after it starts

    def __str__(self) -> str:
        if self.crosses_new_year:
            return f"{self.first}/{self.first + 1} to {self.last}/{self.last + 1}"
        return f"{self.first} to {self.last}"


def _serialize_months(months: Sequence[Averages]) -> dict[str, Averages]:
    return {f"{month.start:%B}": month for month in months}


class UsualWeather(WeatherResult):
    period: Annotated[AnnualRange, Json(format=str, after="note")]
    years: Annotated[Years, Json("basis", lambda years: f"mean of {years}, not a forecast", after="period")]
    overall: Annotated[Averages, Json("usual")]
    months: Annotated[tuple[Averages, ...], Json(format=_serialize_months, after="overall")] = ()
    comparison: Annotated[Comparison | None, Json(after="overall")]
