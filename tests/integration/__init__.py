"""Tests that run the client or a tool in this process, against fake servers."""
