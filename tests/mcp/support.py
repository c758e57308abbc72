"""Calling tools in this process, through the same door as the transports."""

import json

from kg.mcp.server import Door


class Client:
    def __init__(self, repo, **options):
        self.door = Door(str(repo.root), **options)

    def text(self, tool, /, **arguments):
        result = self.door.call(tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    def __call__(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def refusal(self, tool, /, **arguments):
        result = self.door.call(tool, arguments)
        assert result.is_error, result.content[0].text
        return json.loads(result.content[0].text)
