-- +goose Up
CREATE TABLE flashgate_raffles (
  sale_id    TEXT PRIMARY KEY,
  seed       TEXT NOT NULL,
  phase      TEXT NOT NULL,
  generation INTEGER NOT NULL,
  revision   INTEGER NOT NULL,
  highest    INTEGER NOT NULL,
  standing   INTEGER NOT NULL,
  won        INTEGER NOT NULL,
  lost       INTEGER NOT NULL,
  last_event INTEGER NOT NULL,
  told_to    INTEGER NOT NULL,
  erased_to  INTEGER NOT NULL,
  closed_at  TEXT
);

CREATE TABLE flashgate_draws (
  sale_id TEXT PRIMARY KEY,
  packed  BLOB NOT NULL
);

CREATE TABLE flashgate_entries (
  sale_id  TEXT NOT NULL,
  number   INTEGER NOT NULL,
  buyer_id TEXT NOT NULL,
  variant  TEXT NOT NULL,
  quantity INTEGER NOT NULL,
  chances  TEXT NOT NULL,
  order_id TEXT NOT NULL,
  revision INTEGER NOT NULL,
  outcome  TEXT NOT NULL,
  event    INTEGER,
  PRIMARY KEY (sale_id, number)
) WITHOUT ROWID;
CREATE INDEX flashgate_entries_by_buyer ON flashgate_entries (buyer_id);
CREATE INDEX flashgate_entries_by_event ON flashgate_entries (sale_id, event) WHERE event IS NOT NULL;
