-- +goose NO TRANSACTION
-- +goose Up
CREATE TABLE IF NOT EXISTS flashgate_marks (
  order_id VARBINARY(32) NOT NULL,
  mark     VARBINARY(255) NOT NULL,
  sale_id  VARBINARY(64) NOT NULL,
  PRIMARY KEY (order_id, mark),
  INDEX flashgate_marks_by_mark (sale_id, mark)
) ENGINE = InnoDB CHARACTER SET utf8mb4;
