"""Load runs: many virtual users over the one step executor. `run.LoadRun` is the way in."""
