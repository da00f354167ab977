"""Generated programs as an oracle: what ran is compared with what `callers` says. templates.py shows how to add one."""
