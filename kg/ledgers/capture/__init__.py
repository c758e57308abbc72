"""What an agent reports: actions, decisions, test outcomes and corrections. All of it is only its word."""
