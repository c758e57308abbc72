-- What each test ran, and its recent verdicts. These are measurements: another run makes them again.

-- A function or a file, with the hash of its text at the time. '' if that text is not known.
CREATE TABLE IF NOT EXISTS code (number INTEGER PRIMARY KEY, name TEXT NOT NULL, hash TEXT NOT NULL, UNIQUE (name, hash));

-- `ran` is a compressed set of code numbers, as bits. `checksum` covers the rest of its row.
CREATE TABLE IF NOT EXISTS test (
    id           TEXT PRIMARY KEY,
    file         TEXT NOT NULL,
    holder       TEXT NOT NULL,
    recent       TEXT NOT NULL,  -- one letter for each verdict, oldest first
    last_failure TEXT NOT NULL,
    spawns       INTEGER NOT NULL,
    ran          BLOB NOT NULL,
    checksum     INTEGER NOT NULL
) WITHOUT ROWID;

-- What a test ran when it last passed at each place: a branch, as committed or with edits.
CREATE TABLE IF NOT EXISTS pass (
    test  TEXT NOT NULL,
    place TEXT NOT NULL,
    tree  TEXT NOT NULL,
    at    REAL NOT NULL,
    ran   BLOB NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (test, place)
) WITHOUT ROWID;

-- All that a test's last measured pass or skip rested on. It counts only with the journal that had its proof.
CREATE TABLE IF NOT EXISTS premises (
    test     TEXT PRIMARY KEY,
    runner   TEXT NOT NULL,
    passed   INTEGER NOT NULL,
    texts    BLOB NOT NULL,
    seq      INTEGER NOT NULL,
    head     TEXT NOT NULL,
    checksum INTEGER NOT NULL
) WITHOUT ROWID;

-- What ran while a file was imported. '' stands for an importer that is not known.
CREATE TABLE IF NOT EXISTS import (file TEXT PRIMARY KEY, ran BLOB NOT NULL, checksum INTEGER NOT NULL) WITHOUT ROWID;

-- The last `kg run`, so that a report which it wrote can take its verdict.
CREATE TABLE IF NOT EXISTS command (one INTEGER PRIMARY KEY, started REAL NOT NULL, ended REAL NOT NULL, passed INTEGER);
