-- It can be run again after a crash, in the way that 00002_repairs.sql explains.

-- +goose NO TRANSACTION
-- +goose Up
SET @statement = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'flashgate_sales' AND column_name = 'owner'),
  'DO 0', 'ALTER TABLE flashgate_sales ADD COLUMN owner VARBINARY(64) NOT NULL DEFAULT ''''');
PREPARE alteration FROM @statement;
EXECUTE alteration;
DEALLOCATE PREPARE alteration;

SET @statement = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'flashgate_orders' AND column_name = 'refunded'),
  'DO 0', 'ALTER TABLE flashgate_orders ADD COLUMN refunded BIGINT NOT NULL DEFAULT 0, ADD COLUMN claimed_by VARBINARY(64) NOT NULL DEFAULT ''''');
PREPARE alteration FROM @statement;
EXECUTE alteration;
DEALLOCATE PREPARE alteration;

SET @statement = IF(EXISTS (SELECT 1 FROM information_schema.columns
    WHERE table_schema = DATABASE() AND table_name = 'flashgate_deleted_sales' AND column_name = 'drawn'),
  'DO 0', 'ALTER TABLE flashgate_deleted_sales ADD COLUMN drawn BOOLEAN NOT NULL DEFAULT false');
PREPARE alteration FROM @statement;
EXECUTE alteration;
DEALLOCATE PREPARE alteration;

CREATE TABLE IF NOT EXISTS flashgate_skus (
  sale_id VARBINARY(64) NOT NULL,
  sku     VARBINARY(1020) NOT NULL,
  PRIMARY KEY (sale_id, sku),
  INDEX flashgate_skus_by_sku (sku)
) ENGINE = InnoDB CHARACTER SET utf8mb4;

CREATE TABLE IF NOT EXISTS flashgate_refunds (
  sale_id   VARBINARY(64) NOT NULL,
  reference VARBINARY(255) NOT NULL,
  id        VARBINARY(255) NOT NULL,
  PRIMARY KEY (sale_id, reference, id)
) ENGINE = InnoDB CHARACTER SET utf8mb4;
