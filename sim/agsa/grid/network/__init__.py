"""Transfers over site links and the broker link, shared max-min fairly."""
