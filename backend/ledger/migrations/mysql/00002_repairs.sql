-- Each statement can be run again after a crash. MySQL has no IF NOT EXISTS for a column or an index, so those two
-- statements are chosen at run time.

-- +goose NO TRANSACTION
-- +goose Up
SET @statement = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'flashgate_sales' AND column_name = 'relayed'),
  'DO 0', 'ALTER TABLE flashgate_sales ADD COLUMN order_count BIGINT NOT NULL DEFAULT 0, ADD COLUMN relayed BIGINT NOT NULL DEFAULT 0');
PREPARE alteration FROM @statement;
EXECUTE alteration;
UPDATE flashgate_sales SET order_count = (SELECT COUNT(*) FROM flashgate_orders o WHERE o.sale_id = flashgate_sales.id);

CREATE TABLE IF NOT EXISTS flashgate_relays (
  sale_id   VARBINARY(64) NOT NULL,
  number    BIGINT NOT NULL,
  order_ids TEXT NOT NULL,
  PRIMARY KEY (sale_id, number)
) ENGINE = InnoDB CHARACTER SET utf8mb4;

CREATE TABLE IF NOT EXISTS flashgate_deleted_sales (
  id    VARBINARY(64) PRIMARY KEY,
  epoch BIGINT NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4;

SET @statement = IF(EXISTS (SELECT 1 FROM information_schema.statistics
    WHERE table_schema = DATABASE() AND table_name = 'flashgate_outbox' AND index_name = 'flashgate_outbox_by_sale'),
  'DO 0', 'CREATE INDEX flashgate_outbox_by_sale ON flashgate_outbox (target, sale_id, due_at)');
PREPARE alteration FROM @statement;
EXECUTE alteration;
DEALLOCATE PREPARE alteration;
