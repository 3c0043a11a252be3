-- +goose Up
ALTER TABLE flashgate_sales ADD COLUMN order_count INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flashgate_sales ADD COLUMN relayed INTEGER NOT NULL DEFAULT 0;
UPDATE flashgate_sales SET order_count = (SELECT COUNT(*) FROM flashgate_orders o WHERE o.sale_id = flashgate_sales.id);

CREATE TABLE flashgate_relays (
  sale_id   TEXT NOT NULL,
  number    INTEGER NOT NULL,
  order_ids TEXT NOT NULL,
  PRIMARY KEY (sale_id, number)
);

CREATE TABLE flashgate_deleted_sales (
  id    TEXT PRIMARY KEY,
  epoch INTEGER NOT NULL
);

CREATE INDEX flashgate_outbox_by_sale ON flashgate_outbox (target, sale_id, due_at) WHERE due_at IS NOT NULL;
