-- +goose Up
CREATE TABLE flashgate_raffles (
  sale_id    text COLLATE "C" PRIMARY KEY,
  seed       text NOT NULL,
  phase      text NOT NULL,
  generation bigint NOT NULL,
  revision   bigint NOT NULL,
  highest    bigint NOT NULL,
  standing   bigint NOT NULL,
  won        bigint NOT NULL,
  lost       bigint NOT NULL,
  last_event bigint NOT NULL,
  told_to    bigint NOT NULL,
  erased_to  bigint NOT NULL,
  closed_at  timestamptz
);

CREATE TABLE flashgate_draws (
  sale_id text COLLATE "C" PRIMARY KEY,
  packed  bytea NOT NULL
);

CREATE TABLE flashgate_entries (
  sale_id  text COLLATE "C" NOT NULL,
  number   bigint NOT NULL,
  buyer_id text COLLATE "C" NOT NULL,
  variant  text COLLATE "C" NOT NULL,
  quantity bigint NOT NULL,
  chances  text NOT NULL,
  order_id text COLLATE "C" NOT NULL,
  revision bigint NOT NULL,
  outcome  text NOT NULL,
  event    bigint,
  PRIMARY KEY (sale_id, number)
);
CREATE INDEX flashgate_entries_by_buyer ON flashgate_entries (buyer_id);
CREATE INDEX flashgate_entries_by_event ON flashgate_entries (sale_id, event) WHERE event IS NOT NULL;
