"""Answers as text for people. Each renderer takes the same result that `--json` prints."""
