-- The current state, derived from the journal. `seq` is the last event that changed a row:
-- the graph catches up by it, so no entity, claim or record row is ever deleted.
-- A store whose tables were made by other statements than these is rebuilt when it is opened.

CREATE TABLE entity (
    name        TEXT NOT NULL UNIQUE,
    kind        TEXT NOT NULL,
    short       TEXT NOT NULL COLLATE NOCASE,
    stub        INTEGER NOT NULL DEFAULT 0,
    gone        INTEGER NOT NULL DEFAULT 0,
    form        TEXT NOT NULL DEFAULT '',
    mark        TEXT NOT NULL DEFAULT '',
    hash        TEXT NOT NULL DEFAULT '',
    line        INTEGER NOT NULL DEFAULT 0,
    end_line    INTEGER NOT NULL DEFAULT 0,
    body_line   INTEGER NOT NULL DEFAULT 0,
    body_hash   TEXT NOT NULL DEFAULT '',
    merged_into TEXT,  -- the real entity that this stub joined
    seq         INTEGER NOT NULL,
    number      INTEGER PRIMARY KEY
);
CREATE INDEX entity_by_short ON entity (short);
CREATE INDEX entity_by_seq ON entity (seq);
CREATE INDEX entity_stubs ON entity (name) WHERE stub;
CREATE INDEX entity_files ON entity (name, kind, gone, form) WHERE kind = 'file';

-- A fact, or with no triple the belief in the record of the same id.
CREATE TABLE claim (
    id          TEXT PRIMARY KEY,
    subject     TEXT,
    predicate   TEXT,
    object      TEXT,
    status      TEXT NOT NULL,
    observed    REAL NOT NULL,
    normative   REAL NOT NULL,
    merged_into TEXT,
    seq         INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX claim_by_subject ON claim (subject);
CREATE INDEX claim_by_object ON claim (object, predicate);
CREATE INDEX claim_judged ON claim (object) WHERE status IN ('validated', 'contradicted');
CREATE INDEX claim_by_seq ON claim (seq);

-- The scanner's own `static` evidence. `seq` is when it was last newly seen.
CREATE TABLE sighting (
    claim  TEXT NOT NULL,
    file   TEXT NOT NULL,
    lines  TEXT NOT NULL,  -- numbers joined by commas
    detail TEXT NOT NULL,  -- JSON, or ''
    live   INTEGER NOT NULL,
    seq    INTEGER NOT NULL,
    PRIMARY KEY (claim, file)
) WITHOUT ROWID;
CREATE INDEX sighting_by_file ON sighting (file);

-- All other evidence.
CREATE TABLE evidence (
    claim     TEXT NOT NULL,
    id        TEXT NOT NULL,
    kind      TEXT NOT NULL,
    ref       TEXT NOT NULL,
    polarity  TEXT NOT NULL,
    weight    REAL NOT NULL,
    actor     TEXT NOT NULL,
    at        TEXT NOT NULL,
    live      INTEGER NOT NULL,
    witnessed INTEGER NOT NULL,
    withdrawn INTEGER NOT NULL,  -- 2 while it is only set aside, by what kg-shared/ holds or lacks
    pin       TEXT NOT NULL,  -- JSON, or ''
    detail    TEXT NOT NULL,  -- JSON, or ''
    task      TEXT NOT NULL,
    seq       INTEGER NOT NULL,
    PRIMARY KEY (claim, id)
) WITHOUT ROWID;

-- Which claims to derive again when an entity's text changes.
CREATE TABLE pin (name TEXT NOT NULL, claim TEXT NOT NULL, PRIMARY KEY (name, claim)) WITHOUT ROWID;

-- A pin's name that starts with `premises:` holds while any of its sets does. `texts` is packed bits, by number.
CREATE TABLE premise_text (number INTEGER PRIMARY KEY, name TEXT NOT NULL, hash TEXT NOT NULL, UNIQUE (name, hash));
CREATE TABLE premise_set (
    name  TEXT NOT NULL,
    texts BLOB NOT NULL,
    lacks INTEGER NOT NULL,  -- one of its texts that is not as it was, or 0
    PRIMARY KEY (name, texts)
) WITHOUT ROWID;
CREATE INDEX premise_set_by_lack ON premise_set (lacks);

-- The hash of a file's or a class's own lines, in each version of a file on which premises rest.
CREATE TABLE own_text (
    file      TEXT NOT NULL,
    file_hash TEXT NOT NULL,
    name      TEXT NOT NULL,
    hash      TEXT NOT NULL,
    PRIMARY KEY (file, file_hash, name)
) WITHOUT ROWID;

CREATE TABLE record (
    kind       TEXT NOT NULL,
    id         TEXT NOT NULL UNIQUE,
    data       TEXT NOT NULL,
    actor      TEXT NOT NULL,
    at         TEXT NOT NULL,
    changed_at TEXT NOT NULL,
    task       TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    number     INTEGER PRIMARY KEY
);
CREATE INDEX record_by_kind ON record (kind);
CREATE INDEX record_by_seq ON record (seq);

-- The values of records' entity, claim and record fields.
CREATE TABLE link (
    target TEXT NOT NULL,
    kind   TEXT NOT NULL,
    field  TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (target, kind, field, record)
) WITHOUT ROWID;
CREATE INDEX link_by_record ON link (record);

-- Each time that a scan found a file different. `versions.py` says what a version is.
CREATE TABLE scan (
    file      INTEGER NOT NULL,  -- its entity's number
    seq       INTEGER NOT NULL,
    version   INTEGER NOT NULL,
    hash      TEXT,  -- of its text, if the version is new
    is_change INTEGER NOT NULL,
    task      TEXT NOT NULL,
    PRIMARY KEY (file, seq)
) WITHOUT ROWID;
CREATE INDEX scan_by_seq ON scan (seq);

-- A scanned file's text changed, or the file was removed. Its first scan is not a change.
CREATE VIEW file_change AS
SELECT scan.seq, name AS file, at, task, iif(scan.version = scan.seq, scan.seq, scan.seq || '-' || number) AS id
FROM scan JOIN entity ON number = scan.file JOIN event ON event.seq = scan.seq WHERE is_change;

-- How many facts had each status after each event that moved one.
CREATE TABLE tally (
    seq          INTEGER PRIMARY KEY,
    at           TEXT NOT NULL,
    validated    INTEGER NOT NULL,
    unverified   INTEGER NOT NULL,
    contradicted INTEGER NOT NULL,
    stale        INTEGER NOT NULL
);

CREATE TABLE verb (
    name       TEXT PRIMARY KEY,
    domain     TEXT NOT NULL,
    range      TEXT NOT NULL,
    definition TEXT NOT NULL,
    seq        INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE setting (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- The rowid is an entity's number, or minus a record's.
CREATE VIRTUAL TABLE search USING fts5 (title, context, tokenize = 'porter unicode61');
