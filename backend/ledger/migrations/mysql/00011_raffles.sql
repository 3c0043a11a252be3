-- Each statement can be run again after a crash.

-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS flashgate_raffles (
  sale_id    VARBINARY(64) PRIMARY KEY,
  seed       VARCHAR(32) NOT NULL,
  phase      VARCHAR(32) NOT NULL,
  generation BIGINT NOT NULL,
  revision   BIGINT NOT NULL,
  highest    BIGINT NOT NULL,
  standing   BIGINT NOT NULL,
  won        BIGINT NOT NULL,
  lost       BIGINT NOT NULL,
  last_event BIGINT NOT NULL,
  told_to    BIGINT NOT NULL,
  erased_to  BIGINT NOT NULL,
  closed_at  DATETIME(3)
) ENGINE = InnoDB CHARACTER SET utf8mb4;

CREATE TABLE IF NOT EXISTS flashgate_draws (
  sale_id VARBINARY(64) PRIMARY KEY,
  packed  LONGBLOB NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4;

CREATE TABLE IF NOT EXISTS flashgate_entries (
  sale_id  VARBINARY(64) NOT NULL,
  number   BIGINT NOT NULL,
  buyer_id VARBINARY(255) NOT NULL,
  variant  VARBINARY(64) NOT NULL,
  quantity BIGINT NOT NULL,
  chances  VARCHAR(32) NOT NULL,
  order_id VARBINARY(32) NOT NULL,
  revision BIGINT NOT NULL,
  outcome  VARCHAR(32) NOT NULL,
  event    BIGINT,
  PRIMARY KEY (sale_id, number),
  INDEX flashgate_entries_by_buyer (buyer_id),
  INDEX flashgate_entries_by_event (sale_id, event)
) ENGINE = InnoDB CHARACTER SET utf8mb4;
