-- +goose Up
ALTER TABLE flashgate_sales ADD COLUMN version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE flashgate_sales ADD COLUMN vouched INTEGER NOT NULL DEFAULT 1;
ALTER TABLE flashgate_sales ADD COLUMN overbooked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flashgate_sales ADD COLUMN recovery TEXT;
ALTER TABLE flashgate_sales ADD COLUMN declared_terms TEXT;

CREATE TABLE flashgate_versions (
  sale_id TEXT NOT NULL,
  version INTEGER NOT NULL,
  PRIMARY KEY (sale_id, version)
) WITHOUT ROWID;

CREATE TABLE flashgate_journals (
  id         TEXT PRIMARY KEY,
  node       TEXT NOT NULL,
  retired_at TEXT
);
