-- What the last scan read. None of it is knowledge: a build makes it again when it is lost.

CREATE TABLE file (
    path         TEXT PRIMARY KEY,
    folder       TEXT NOT NULL,
    name         TEXT NOT NULL,
    stamp        TEXT NOT NULL,
    hash         TEXT NOT NULL,
    reader       TEXT NOT NULL,
    mark         TEXT NOT NULL,
    problem      TEXT NOT NULL,
    dirty        INTEGER NOT NULL,  -- the store may not yet hold this file's sightings
    link_problem TEXT NOT NULL DEFAULT '',
    resolved     INTEGER NOT NULL DEFAULT 0,
    unresolved   INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX file_by_folder ON file (folder);
CREATE INDEX file_by_name ON file (name);
CREATE INDEX file_dirty ON file (path) WHERE dirty;
CREATE INDEX file_with_problem ON file (path) WHERE problem != '' OR link_problem != '';
CREATE INDEX file_recorded ON file (unresolved, reader, dirty) WHERE reader != '' AND NOT dirty;

CREATE TABLE parse (path TEXT PRIMARY KEY, outline BLOB NOT NULL, rest BLOB NOT NULL);

-- `unresolved` is packed JSON: [predicate, text, line] for each reference that got no edge.
CREATE TABLE link (
    number     INTEGER PRIMARY KEY,
    path       TEXT NOT NULL UNIQUE,
    questions  BLOB NOT NULL,  -- four bytes for each look-up that the link made
    unresolved BLOB NOT NULL
);
-- Finds the links that made a look-up. Each is one word, in hex; the row id is the link's number.
CREATE VIRTUAL TABLE asked USING fts5 (questions, content = '', detail = none, columnsize = 0);

-- Possible uses. `names` has each between spaces; `uses` is packed JSON: [name, verb, owner, line].
CREATE TABLE possible (path TEXT PRIMARY KEY, names TEXT NOT NULL, uses BLOB NOT NULL);

CREATE TABLE declared (key TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (key, path)) WITHOUT ROWID;
CREATE INDEX declared_by_path ON declared (path);

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
