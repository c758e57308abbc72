"""The official TypeScript client against a real server, and the fields that each tool must return."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import KG, need_program

SDK = "@modelcontextprotocol/sdk@1.32.3"
RISK = "risk_score risk_level factors"
CO_EDIT = "file_path co_edit_count last_co_edited"
# By tool, or by tool and the list or object within its result.
FIELDS = {
    "query_fact": "exists facts confidence alternatives",
    "query_fact.facts": "id fact_text valid_at created_at status entity_ids evidence_type evidence_path "
    "confidence source_count invalid_at derived_from session_id last_confirmed_at source_tool confirmer "
    "last_decay_at content_type influence_state expires_at",
    "record_event": "event_id status",
    "record_correction": "constraint_id",
    "record_correction.learned_pattern": "rule type description",
    "record_decision": "decision_id decision_type",
    "get_decision_log": "count",
    "get_decision_log.decisions": "id timestamp session_id decision_type tool_name agent_proposal "
    "human_correction file_path reasoning",
    "get_constraints": "file_path",
    "get_constraints.constraints": "rule_name type description severity violation_count examples",
    "get_context_for_action": f"file_path action_type {RISK}",
    "get_context_for_action.constraints": "rule type severity description violation_count",
    "get_context_for_action.recent_decisions": "type timestamp reasoning",
    "get_context_for_action.recent_bugs": "description fixed_at critical_regions",
    "get_context_for_action.co_edit_files": CO_EDIT,
    "get_context_for_action.related_facts": "text evidence_path confidence",
    "validate_change": "safe suggestions confidence enforcement_history enforcement_decision",
    "validate_change.violations": "rule type severity description source violation_count enforcement_summary",
    "simulate_change": "file_path change_description confidence",
    "simulate_change.blast_radius": "file_path kind weight",
    "simulate_change.historical_outcomes": "file test_name passed timestamp",
    "get_injection_context": "event_type injection rules_count facts_count constraints_count",
    "verify_retrieval": "query answer confidence verified_claims unverified_claims coach_reasoning error",
    "verify_retrieval.source_pointers": "claim fact_id",
    "find_contradictions": "query count",
    "find_contradictions.contradictions": "fact_a_id fact_b_id fact_a_text fact_b_text similarity_score "
    "both_valid reason confidence_a confidence_b source_count_a source_count_b",
    "resolve_contradiction": "fact_a_id fact_b_id strategy resolved_at winner_id loser_id notes",
    "record_test_outcome": "outcomes_recorded failures_linked",
    "get_co_edit_suggestions": "file_path message",
    "get_co_edit_suggestions.suggestions": CO_EDIT,
    "get_related_bugs": "file_path risk_score warnings",
    "get_related_bugs.bugs": "bug_id description fixed_at critical_regions",
    "predict_regression": f"file_path change_description {RISK}",
    "predict_regression.factors": "past_bugs recent_test_failures constraint_violations co_edit_blast_radius",
    "predict_test_failures": "file_paths",
    "predict_test_failures.likely_failing_tests": "test_name test_file failure_rate sample_size last_failure",
    "seed_project": "files_scanned files_seeded entities_created relationships_created skipped_files "
    "duration_seconds",
    "get_health_report": "orphaned_entities stale_facts conflicting_facts constraint_decay_candidates "
    "db_sizes generated_at summary",
}


@pytest.fixture(scope="session")
def script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typescript")
    options = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"]
    command = [need_program("npm"), "install", "--prefix", folder, *options, SDK]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    if done.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"npm could not install {SDK}: {done.stderr}")
    return shutil.copy(Path(__file__).with_name("round.mjs"), folder)


def drive(script, shop, *arguments):
    command = [need_program("node"), script, *arguments]
    done = subprocess.run(command, cwd=shop.root, capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def over_http(script, shop):
    command = [*KG, "mcp", "--http", "--port", "0"]
    with subprocess.Popen(command, cwd=shop.root, stderr=subprocess.PIPE, text=True) as server:
        try:
            url, token = (server.stderr.readline().split()[-1] for _ in range(2))
            assert url.startswith("http://127.0.0.1:")
            return drive(script, shop, "http", url, token)
        finally:
            server.terminate()


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_full_round(script, shop, transport):
    for number in range(2):
        shop.edit("auth/hash.py", "import bcrypt", f"import bcrypt  # {number}")
        shop.write({"README.md": str(number)}).commit("Fix the hash")
    results = over_http(script, shop) if transport == "http" else drive(script, shop, "stdio", *KG, "mcp")

    assert results["refused"] == ([401, 401] if transport == "http" else [])
    assert results["validate_change"]["enforcement_decision"] == "warn"
    assert results["validate_change"]["violations"][0]["rule"] == "no-md5"
    assert results["get_injection_context"]["rules_count"] == 1
    assert results["verify_retrieval"]["confidence"] == "HIGH"
    assert results["resolve_contradiction"]["winner_id"] == results["note"]["id"]
    assert results["mistake"] is True
    assert {"export_claude_md", "prove_entry_inclusion", "get_audit_log_head"} <= set(results["tools"])
    for path, fields in FIELDS.items():
        tool, _, part = path.partition(".")
        found = results[tool][part] if part else results[tool]
        assert set(fields.split()) <= set(found[0] if isinstance(found, list) else found), path
