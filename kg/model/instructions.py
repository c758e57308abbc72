"""Which files instruct an agent."""

# Each host's folder, and the variable that moves the user's. Copilot CLI's differs in a project.
_HOST_FOLDERS = {
    ".claude": "CLAUDE_CONFIG_DIR",
    ".agents": "",
    ".codex": "CODEX_HOME",
    ".cursor": "",
    ".gemini": "",
}
PROJECT_SKILL_HOMES = (*_HOST_FOLDERS, ".github")
USERS_SKILL_HOMES = _HOST_FOLDERS | {".copilot": "COPILOT_HOME"}
SKILL_FILE = "skill.md"
_STANDING_ORDERS = (
    "claude.md",
    "claude.local.md",
    "agents.md",
    "agents.override.md",
    "gemini.md",
    "copilot-instructions.md",
)


def instruction_name(path: str) -> str:
    """A skill's name, `skill/file` for its other files, the path of a CLAUDE.md or its like, or else ""."""
    parts = path.replace("\\", "/").split("/")
    is_skill_file = parts[-1].lower() == SKILL_FILE
    for index, part in enumerate(parts[:-3]):
        if part in (*PROJECT_SKILL_HOMES, *USERS_SKILL_HOMES) and parts[index + 1] == "skills":
            return "/".join(parts[index + 2 : -1 if is_skill_file else None])
    if is_skill_file and len(parts) > 1:
        return parts[-2]
    return path if is_skill_file or parts[-1].lower() in _STANDING_ORDERS else ""


def is_host_setting(path: str) -> bool:
    """Whether a file in a repository is for an agent's host, as all that `kg install` writes is."""
    is_copilots = path.startswith((".github/copilot/", ".github/skills/", ".github/mcp.json"))
    return is_copilots or path == ".mcp.json" or path.partition("/")[0] in _HOST_FOLDERS
