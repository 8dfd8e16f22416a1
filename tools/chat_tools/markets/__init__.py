"""Stocks, funds and currencies."""
