-- +goose Up
ALTER TABLE flashgate_sales ADD COLUMN owner TEXT NOT NULL DEFAULT '';
ALTER TABLE flashgate_orders ADD COLUMN refunded INTEGER NOT NULL DEFAULT 0;
ALTER TABLE flashgate_orders ADD COLUMN claimed_by TEXT NOT NULL DEFAULT '';
ALTER TABLE flashgate_deleted_sales ADD COLUMN drawn INTEGER NOT NULL DEFAULT 0;

CREATE TABLE flashgate_skus (
  sale_id TEXT NOT NULL,
  sku     TEXT NOT NULL,
  PRIMARY KEY (sale_id, sku)
) WITHOUT ROWID;
CREATE INDEX flashgate_skus_by_sku ON flashgate_skus (sku);

CREATE TABLE flashgate_refunds (
  sale_id   TEXT NOT NULL,
  reference TEXT NOT NULL,
  id        TEXT NOT NULL,
  PRIMARY KEY (sale_id, reference, id)
) WITHOUT ROWID;
