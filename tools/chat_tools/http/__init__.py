"""What the clients of all data services share."""
