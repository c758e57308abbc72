"""The files that make this repository a plugin of Claude Code and Codex, and an extension of Gemini CLI."""

import json

from kg import __version__
from kg.agent import hosts, install, launcher, settings

DESCRIPTION = "A world model of the code base. It needs the kg command on PATH."
PLUGIN = "plugins/kg"


def hooks_for(host: str) -> settings.Settings:
    hooks: settings.Settings = {}
    settings.add_hooks(hosts.host_named(host), launcher.PLUGIN, hooks)
    return hooks


def files() -> dict[str, str]:
    """Gemini CLI looks only at the repository's top. The other two share one folder."""
    about = {"name": "kg", "version": __version__, "description": DESCRIPTION}
    servers: settings.Settings = {}
    settings.add_server("mcpServers", launcher.PLUGIN, servers)
    listed = {"name": "kg", "source": f"./{PLUGIN}", "description": DESCRIPTION}
    documents = {
        ".claude-plugin/marketplace.json": {"name": "kg", "owner": {"name": "kg"}, "plugins": [listed]},
        f"{PLUGIN}/.claude-plugin/plugin.json": about | {"hooks": "./hooks/claude.json"},
        f"{PLUGIN}/.codex-plugin/plugin.json": about | {"hooks": "./hooks/codex.json"},
        f"{PLUGIN}/.mcp.json": servers,
        f"{PLUGIN}/hooks/claude.json": hooks_for("claude"),
        f"{PLUGIN}/hooks/codex.json": hooks_for("codex"),
        "gemini-extension.json": about | dict(servers),
        "hooks/hooks.json": hooks_for("gemini"),
    }
    skills = dict.fromkeys((f"{PLUGIN}/skills/kg/SKILL.md", "skills/kg/SKILL.md"), install.portable_skill())
    return {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()} | skills
