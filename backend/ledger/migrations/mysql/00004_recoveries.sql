-- It can be run again after a crash, in the way that 00002_repairs.sql explains.

-- +goose NO TRANSACTION
-- +goose Up
SET @statement = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'flashgate_sales' AND column_name = 'vouched'),
  'DO 0', 'ALTER TABLE flashgate_sales
    ADD COLUMN version BIGINT NOT NULL DEFAULT 1,
    ADD COLUMN vouched BIGINT NOT NULL DEFAULT 1,
    ADD COLUMN overbooked BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN recovery TEXT,
    ADD COLUMN declared_terms MEDIUMTEXT');
PREPARE alteration FROM @statement;
EXECUTE alteration;
DEALLOCATE PREPARE alteration;

CREATE TABLE IF NOT EXISTS flashgate_versions (
  sale_id VARBINARY(64) NOT NULL,
  version BIGINT NOT NULL,
  PRIMARY KEY (sale_id, version)
) ENGINE = InnoDB CHARACTER SET utf8mb4;

CREATE TABLE IF NOT EXISTS flashgate_journals (
  id         VARBINARY(64) PRIMARY KEY,
  node       TEXT NOT NULL,
  retired_at DATETIME(3)
) ENGINE = InnoDB CHARACTER SET utf8mb4;
