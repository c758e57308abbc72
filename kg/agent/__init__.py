"""The door for coding agents: their hosts' hooks, and installing them."""
