-- +goose Up
CREATE TABLE flashgate_marks (
  order_id TEXT NOT NULL,
  mark     TEXT NOT NULL,
  sale_id  TEXT NOT NULL,
  PRIMARY KEY (order_id, mark)
) WITHOUT ROWID;
CREATE INDEX flashgate_marks_by_mark ON flashgate_marks (sale_id, mark);
