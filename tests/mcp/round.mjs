// Drives capture, enforce and verify with the official TypeScript client, and prints every result as JSON.
// Usage: node round.mjs stdio COMMAND... | node round.mjs http URL TOKEN
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [mode, target, ...rest] = process.argv.slice(2);
const overHttp = (token) =>
  new StreamableHTTPClientTransport(new URL(target), {
    requestInit: { headers: token ? { Authorization: `Bearer ${token}` } : {} },
  });
const newClient = () => new Client({ name: "round", version: "1" });

const results = { refused: [] };
for (const token of mode === "http" ? ["", "wrong"] : []) {
  results.refused.push(await newClient().connect(overHttp(token)).then(() => 200, (error) => error.code));
}
const client = newClient();
await client.connect(mode === "http" ? overHttp(rest[0]) : new StdioClientTransport({ command: target, args: rest }));

async function call(name, given = {}) {
  const { isError, content } = await client.callTool({ name, arguments: given });
  if (isError) throw new Error(`${name}: ${content[0].text}`);
  return (results[name] = JSON.parse(content[0].text));
}

const session_id = "round";
const file_path = "auth/hash.py";
const wrong = "import hashlib\nhashlib.md5(b'')\n";
await call("seed_project");
await call("record_event", { session_id, event_type: "file_edit", description: "Edit", entities: [file_path] });
await call("record_test_outcome", { session_id, test_results: [{ name: "test_hash", passed: false }] });
await call("record_correction", {
  session_id,
  claude_action: { file_path, content: wrong },
  user_correction: { content: wrong.replace("md5", "sha256") },
});
await call("record_decision", { session_id, file_path, decision_type: "rejection" });
await call("get_decision_log");

await Promise.all([
  call("get_context_for_action", { file_path, action_type: "edit" }),
  call("validate_change", { file_path, change_type: "edit", proposed_content: wrong }),
]);
for (const name of ["get_constraints", "get_co_edit_suggestions", "get_related_bugs", "predict_regression"]) {
  await call(name, { file_path });
}
await call("simulate_change", { file_path, change_description: "Swap the hash" });
await call("predict_test_failures", { file_paths: [file_path] });
await call("get_injection_context", { event_type: "SessionStart" });

const query = "Which auth library";
const { facts } = await call("query_fact", { query, entity_type: "package" });
await call("verify_retrieval", { query, answer: "We use bcrypt.", fact_ids: facts.map((fact) => fact.id) });
for (const text of ["Hashing is slow", "Hashing is not slow"]) await call("note", { text });
const [{ fact_a_id, fact_b_id }] = (await call("find_contradictions")).contradictions;
await call("resolve_contradiction", { fact_a_id, fact_b_id, strategy: "keep_most_recent" });
await call("get_health_report");

results.tools = (await client.listTools()).tools.map((tool) => tool.name);
results.mistake = (await client.callTool({ name: "callers", arguments: {} })).isError;
await client.close();
console.log(JSON.stringify(results));
