"""All that a store holds for its user, by id."""


def contents(repo):
    with repo.workspace() as workspace:
        records = workspace.store.records_where("1")
    facts = repo.facts() + repo.facts("--status", "stale")
    return {item["id"]: item for item in [*facts, *(record.to_json() for record in records)]}
