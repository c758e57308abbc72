-- The truth. Everything in state.sql can be made again from `event`.
CREATE TABLE event (
    seq           INTEGER PRIMARY KEY,
    at            TEXT NOT NULL,
    actor         TEXT NOT NULL,
    type          TEXT NOT NULL,
    version       INTEGER NOT NULL,
    payload       TEXT NOT NULL,
    payload_hash  TEXT NOT NULL,
    previous_hash TEXT NOT NULL,
    hash          TEXT NOT NULL
);

-- Spool files already taken in, so that one which outlives a crash is not taken in twice.
CREATE TABLE spooled (name TEXT PRIMARY KEY) WITHOUT ROWID;
