"""Marks the numbers in an answer that the results contradict, independently of any tool."""
