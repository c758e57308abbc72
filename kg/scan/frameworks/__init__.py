"""What frameworks wire up: routes, environment variables, task queues, injection and generated members.

The knowledge is data: one TOML file in this folder for each ecosystem, whose rows `table.Row` explains.
A reader knows no framework. In `parse` it keeps the calls and decorators whose last name the table `wants`;
in `link` it makes a `Usage` of each, and `wiring.sightings` gives the facts.
"""
