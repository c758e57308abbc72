"""`kg rules --sparql`: a rule as a query to run anywhere."""

from kg.graph import ontology, query_text, sparql
from kg.model.errors import Refused
from kg.rules import book
from kg.rules.in_force import table_of
from kg.rules.inputs import Model
from kg.rules.patterns import path_test
from kg.rules.queries import has_query, query_for
from kg.rules.rule import Rule
from kg.rules.tables import checked_table
from kg.store.workspace import Workspace


def printed_query(workspace: Workspace, name: str) -> str:
    record, state = book.find_rules(workspace, name)[-1], workspace.store
    rule = Rule(checked_table(table_of(record), state.verbs()), path_test(state))
    if has_query(rule):
        return query_for(rule, Model(workspace, scanned_only=True).graph)
    if rule.kind != "sparql":
        raise Refused("no_query", f"A `{rule.kind}` rule has no query. `kg check` judges it.")
    query = rule.table["query"]
    if paths := ontology.paths({term for _, term in query_text.terms_in(query)}, rule.ontology):
        query = sparql.with_paths(query, paths)
    return query_text.with_prefixes(query)
