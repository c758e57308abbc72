"""Every limit on input, each well above real use.

kg refuses input past these limits at once, or leaves it out and goes on, so that no file, payload or query
can take unbounded time or memory. A refusal exits 2 and names the limit. A file that a scan skips is listed
with its reason, and the rest of the tree is scanned.
"""

SOURCE_BYTES = 2_000_000  # A source file or `kg.toml`: a scan skips the file; `kg.toml` is refused
COMPILE_COMMANDS_BYTES = 64_000_000  # A `compile_commands.json`: it is skipped
SEARCHED_BYTES = 64_000_000  # An unread file that is searched for a name: it counts as holding the name
IGNORED_FILES = 2_000  # Files that git ignores, searched for a name: deeper ones are left out
NOTEBOOK_BYTES = 64_000_000  # A Jupyter notebook, with its outputs: it is skipped
DATA_NESTING = 100  # Levels in JSON, TOML, YAML or XML: a scan skips the file, and a command refuses it
CODE_NESTING = 500  # Nested blocks, or `<` left open: the file is skipped
DEFINITION_NESTING = 100  # Nested classes, functions and modules: the file is skipped
WILDCARD_IMPORTS = 200  # Whole namespaces imported in one JVM, C#, Swift or C++ scope: the file is skipped
PARSER_REREADS = 100  # Times that the parser goes over a file's text: the file is skipped
ANCESTORS = 100  # Ancestors searched for an inherited member: a call of one further up is unresolved
CALL_STEPS = 16  # Steps in a chain such as `a.b().c`: a call at the end of a longer one is unresolved
OVERLOADS = 150  # Overloads that take one call: with more, it goes to the nearest, and its result is unknown
INFERENCE_DEPTH = 32  # Arguments, variables and lambdas whose types wait on one another: the last is unknown
TERM_HEIGHT = 150  # Steps that lead to a JavaScript, Go or Rust value: a use of a later one is unresolved
OUTLINE_TERMS = 400  # Terms that describe one declaration there: the furthest are unknown to other code
TYPE_PARTS = 500  # Parts of one type there: a larger type is unknown
TYPE_STEPS = 20_000  # Members and bases searched for one use there: it is unresolved
DART_DIRECTIVES = 2_000  # Imports or exports of a Dart library: a name that later ones bring is unresolved
ELIXIR_IMPORTS = 100  # Imports in scope in Elixir: a name that only earlier ones bring is unresolved
MAVEN_PROPERTY_NESTING = 10  # Maven properties defined by one another: a deeper `${property}` stays as typed
YAML_NODES = 1_000_000  # Nodes of a YAML file, with its aliases expanded: the file is skipped
LOADED_TERMS = 1_000  # Verbs and classes in one OWL file: it is refused
REASONING_SECONDS = 20  # CPU time for owlrl to close the added verbs and classes: they are refused
NAME_CHARS = 4_096  # A name, a pattern or an evidence ref: it is refused, and a scan leaves it out
NOTE_CHARS = 20_000  # A note, a marker or any other text in a record: it is refused
DEAD_END_CHARS = 500_000  # One dead end with all its fields: it is refused
LINEAGE_BYTES = 20_000_000  # A text or a source given to `kg lineage`: it is refused
REPORT_BYTES = 500_000_000  # A test or coverage report: it is refused
REPORTED_LINE = 200_000  # A line number in a coverage report: the report is refused
BASELINE_BYTES = 64_000_000  # The file `kg-baseline.json`: it is refused
EVENT_BYTES = 64_000_000  # One event of the journal: the change is refused
QUERY_SECONDS = 30.0  # A SPARQL query's time, unless `--timeout` gives another: the query is stopped
LONGEST_QUERY_SECONDS = 86_400  # The value of `--timeout`: it is refused
QUERY_CHARS = 1_000_000  # A SPARQL query's text: it is refused
QUERY_MEMORY_BYTES = 2_000_000_000  # A SPARQL query's memory, where the system can cap it: it is stopped
RESULT_BYTES = 256_000_000  # A SPARQL query's result: it is refused, with advice to add a `LIMIT`
RDF_BYTES = 1_000_000_000  # An RDF file to import or validate: it is refused
SHARED_FILE_BYTES = 2_000_000  # A file in `kg-shared/`: it is named and skipped
HOOK_PAYLOAD_BYTES = 32_000_000  # A hook's input: the hook logs a fault and lets the agent go on
TRANSCRIPT_LINE_BYTES = 32_000_000  # A line of a transcript: it is not read for markers
SHELL_LINE_CHARS = 100_000  # A shell line: a hook reads nothing in it, and `kg exec` refuses it
GATE_RELINKS = 100  # Other files that one edit may give new edges: the gate leaves the rest to the stop hook
TURN_FILES = 300  # Source files changed in one turn: the stop hook leaves what they broke to `kg review`
MARKERS_PER_TURN = 1_000  # Markers waiting to be taken in: the excess is dropped and counted, a person's last
HOST_SETTINGS_BYTES = 100_000_000  # A host's settings file: `kg install` refuses to change it
MCP_REQUEST_BYTES = 32_000_000  # A request to the MCP server over HTTP: it is refused
ANSWER_CHARS = 50_000  # An answer to be checked against the model, or its question: it is refused
TASK_CHARS = 100_000  # The text given to `kg context`: it is refused
INDEXED_LINES = 65_535  # Lines of one file in which `kg context` looks for words: later ones are left out
MINED_COMMITS = 2_000  # Commits read for co-edits and past fixes: older ones are left out
