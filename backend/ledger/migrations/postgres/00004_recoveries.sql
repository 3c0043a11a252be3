-- +goose Up
ALTER TABLE flashgate_sales
  ADD COLUMN version bigint NOT NULL DEFAULT 1,
  ADD COLUMN vouched bigint NOT NULL DEFAULT 1,
  ADD COLUMN overbooked bigint NOT NULL DEFAULT 0,
  ADD COLUMN recovery text,
  ADD COLUMN declared_terms text;

CREATE TABLE flashgate_versions (
  sale_id text COLLATE "C" NOT NULL,
  version bigint NOT NULL,
  PRIMARY KEY (sale_id, version)
);

CREATE TABLE flashgate_journals (
  id         text COLLATE "C" PRIMARY KEY,
  node       text NOT NULL,
  retired_at timestamptz
);
