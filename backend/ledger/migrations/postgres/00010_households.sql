-- +goose Up
CREATE TABLE flashgate_marks (
  order_id text COLLATE "C" NOT NULL,
  mark     text COLLATE "C" NOT NULL,
  sale_id  text COLLATE "C" NOT NULL,
  PRIMARY KEY (order_id, mark)
);
CREATE INDEX flashgate_marks_by_mark ON flashgate_marks (sale_id, mark);
