-- +goose Up
ALTER TABLE flashgate_sales ADD COLUMN owner text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE flashgate_orders ADD COLUMN refunded bigint NOT NULL DEFAULT 0, ADD COLUMN claimed_by text COLLATE "C" NOT NULL DEFAULT '';
ALTER TABLE flashgate_deleted_sales ADD COLUMN drawn boolean NOT NULL DEFAULT false;

CREATE TABLE flashgate_skus (
  sale_id text COLLATE "C" NOT NULL,
  sku     text COLLATE "C" NOT NULL,
  PRIMARY KEY (sale_id, sku)
);
CREATE INDEX flashgate_skus_by_sku ON flashgate_skus (sku);

CREATE TABLE flashgate_refunds (
  sale_id   text COLLATE "C" NOT NULL,
  reference text COLLATE "C" NOT NULL,
  id        text COLLATE "C" NOT NULL,
  PRIMARY KEY (sale_id, reference, id)
);
