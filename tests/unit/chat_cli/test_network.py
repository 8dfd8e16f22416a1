"""Recognition of loopback URLs, which bypass any proxy."""

from chat_cli.network import is_loopback


def test_only_loopback_hosts_are_recognized():
    for host in ("[::1]", "127.1.2.3", "0.0.0.0", "u:p@LOCALHOST"):
        assert is_loopback(f"http://{host}:1")
    for host in ("localhost.example.org", "localhost@example.org"):
        assert not is_loopback(f"http://{host}")
