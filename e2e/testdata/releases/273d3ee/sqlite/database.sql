CREATE TABLE flashgate_schema (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO flashgate_schema VALUES(1,0,1,'2026-12-31 03:18:52');
INSERT INTO flashgate_schema VALUES(2,1,1,'2026-12-31 03:18:52');
INSERT INTO flashgate_schema VALUES(3,2,1,'2026-12-31 03:18:52');
INSERT INTO flashgate_schema VALUES(4,3,1,'2026-12-31 03:18:52');
CREATE TABLE flashgate_meta (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
);
INSERT INTO flashgate_meta VALUES('database_id','EZQEVZQWNLKGRT3BUUL4FJMBO2');
CREATE TABLE flashgate_sales (
  id             TEXT PRIMARY KEY,
  terms          TEXT NOT NULL,
  declared       TEXT NOT NULL,
  from_file      INTEGER NOT NULL,
  epoch          INTEGER NOT NULL,
  revision       INTEGER NOT NULL,
  seeded         INTEGER NOT NULL,
  paused         INTEGER NOT NULL,
  stopped        TEXT NOT NULL,
  highest_number INTEGER NOT NULL,
  ends_at        TEXT NOT NULL,
  expires_at     TEXT
, order_count INTEGER NOT NULL DEFAULT 0, relayed INTEGER NOT NULL DEFAULT 0);
INSERT INTO flashgate_sales VALUES('drop','{"id":"drop","title":"Limited sneaker","price":"199.00","currency":"CNY","variants":[{"id":"","stock":10}],"per_buyer":1,"starts_at":"2020-01-01T00:00:00Z","ends_at":"2199-01-01T00:00:00Z","rates":{"per_ip":"off","per_product":"off"},"max_queued":100000}','833e3e47b47703bac0efb7b98f24b83d5777979dd462937133039d198c1cded8',1,1,1798687132838,1,0,'',4,'2199-01-01T00:00:00.000Z',NULL,4,4);
INSERT INTO flashgate_sales VALUES('lined','{"id":"lined","title":"Lined","sku":"SNK","price":"1","currency":"EUR","variants":[{"id":"","stock":30}],"per_buyer":2,"starts_at":"2026-12-31T03:18:57Z","ends_at":"2199-01-01T00:00:00Z","rates":{"per_ip":"off","per_product":"off"},"max_queued":100000,"pay_within_ns":600000000000,"checkout_url":"/cart","room":{"capacity":1,"rate":"off","stay_ns":600000000000,"grace_ns":90000000000,"rate_per_ip":"off","draw_per_ip":100}}','eeb2772c329b56beeeae70526e5c1739d6a558118e806af92435c2ee2f24cb00',0,1,1798687132875,1,0,'',1,'2199-01-01T00:00:00.000Z',NULL,1,1);
CREATE TABLE flashgate_stock (
  sale_id   TEXT NOT NULL,
  variant   TEXT NOT NULL,
  total     INTEGER NOT NULL,
  remaining INTEGER NOT NULL CHECK (remaining >= 0),
  PRIMARY KEY (sale_id, variant)
);
INSERT INTO flashgate_stock VALUES('drop','',10,7);
INSERT INTO flashgate_stock VALUES('lined','',30,28);
CREATE TABLE flashgate_orders (
  id           TEXT PRIMARY KEY,
  sale_id      TEXT NOT NULL,
  variant      TEXT NOT NULL,
  sku          TEXT NOT NULL,
  title        TEXT NOT NULL,
  buyer_id     TEXT NOT NULL,
  quantity     INTEGER NOT NULL,
  unit_price   TEXT NOT NULL,
  total        TEXT NOT NULL,
  currency     TEXT NOT NULL,
  state        TEXT NOT NULL,
  created_at   TEXT NOT NULL,
  updated_at   TEXT NOT NULL,
  pay_by       TEXT,
  payment_url  TEXT NOT NULL,
  price_places INTEGER NOT NULL,
  overbooked   INTEGER NOT NULL,
  failure      TEXT NOT NULL
, reference TEXT NOT NULL DEFAULT '', claimed_at TEXT, unclaimed_pay_by TEXT, deadline_changes INTEGER NOT NULL DEFAULT 0);
INSERT INTO flashgate_orders VALUES('b55a8aeacbb6e0ba58364c527449768e','lined','','SNK','Lined','early 5',2,'1','2','EUR','confirmed','2026-12-31T03:18:57.196Z','2026-12-31T03:18:57.206Z',NULL,'/cart',0,0,'','2001','2026-12-31T03:18:57.206Z','2026-12-31T03:28:57.201Z',1);
INSERT INTO flashgate_orders VALUES('d1d96112bd077cc9c1aac7432b06d8a5','drop','','','Limited sneaker','confirmed',1,'199.00','199.00','CNY','confirmed','2026-12-31T03:18:57.220Z','2026-12-31T03:18:57.346Z',NULL,'',2,0,'','',NULL,NULL,0);
INSERT INTO flashgate_orders VALUES('42c3c5d353cd4505be3f206564447d10','drop','','','Limited sneaker','paid',1,'199.00','199.00','CNY','paid','2026-12-31T03:18:57.364Z','2026-12-31T03:18:57.527Z',NULL,'',2,0,'','',NULL,NULL,0);
INSERT INTO flashgate_orders VALUES('95d86be34f802cfd5ee69316bdbb4c89','drop','','','Limited sneaker','cancelled',1,'199.00','199.00','CNY','cancelled','2026-12-31T03:18:57.546Z','2026-12-31T03:18:57.746Z',NULL,'',2,0,'','',NULL,NULL,0);
INSERT INTO flashgate_orders VALUES('1831549629e51dd5356f21f7af73648f','drop','','','Limited sneaker','parked',1,'199.00','199.00','CNY','queued','2026-12-31T03:18:57.766Z','2026-12-31T03:18:57.844Z',NULL,'',2,0,'','',NULL,NULL,0);
CREATE TABLE flashgate_outbox (
  id           INTEGER PRIMARY KEY AUTOINCREMENT,
  sale_id      TEXT NOT NULL,
  order_id     TEXT NOT NULL,
  ordered_at   TEXT NOT NULL,
  target       TEXT NOT NULL,
  event        TEXT NOT NULL,
  created_at   TEXT NOT NULL,
  due_at       TEXT,
  leased_until TEXT,
  attempts     INTEGER NOT NULL,
  last_error   TEXT NOT NULL
);
INSERT INTO flashgate_outbox VALUES(11,'drop','1831549629e51dd5356f21f7af73648f','2026-12-31T03:18:57.766Z','webhook','order.created','2026-12-31T03:18:57.844Z',NULL,NULL,1,'HTTP 500');
CREATE TABLE flashgate_relays (
  sale_id   TEXT NOT NULL,
  number    INTEGER NOT NULL,
  order_ids TEXT NOT NULL,
  PRIMARY KEY (sale_id, number)
);
INSERT INTO flashgate_relays VALUES('lined',1,'b55a8aeacbb6e0ba58364c527449768e');
INSERT INTO flashgate_relays VALUES('drop',1,'d1d96112bd077cc9c1aac7432b06d8a5');
INSERT INTO flashgate_relays VALUES('drop',2,'42c3c5d353cd4505be3f206564447d10');
INSERT INTO flashgate_relays VALUES('drop',3,'42c3c5d353cd4505be3f206564447d10 95d86be34f802cfd5ee69316bdbb4c89');
INSERT INTO flashgate_relays VALUES('drop',4,'95d86be34f802cfd5ee69316bdbb4c89');
CREATE TABLE flashgate_deleted_sales (
  id    TEXT PRIMARY KEY,
  epoch INTEGER NOT NULL
);
INSERT INTO sqlite_sequence VALUES('flashgate_schema',4);
INSERT INTO sqlite_sequence VALUES('flashgate_outbox',11);
CREATE INDEX flashgate_sales_by_expiry ON flashgate_sales (expires_at);
CREATE INDEX flashgate_orders_by_sale ON flashgate_orders (sale_id, created_at, id);
CREATE INDEX flashgate_orders_by_buyer ON flashgate_orders (buyer_id, sale_id);
CREATE INDEX flashgate_orders_by_deadline ON flashgate_orders (pay_by) WHERE state = 'confirmed' AND pay_by IS NOT NULL;
CREATE INDEX flashgate_outbox_by_due ON flashgate_outbox (target, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX flashgate_outbox_parked ON flashgate_outbox (sale_id, ordered_at, order_id) WHERE due_at IS NULL;
CREATE INDEX flashgate_outbox_by_order ON flashgate_outbox (order_id);
CREATE INDEX flashgate_outbox_by_sale ON flashgate_outbox (target, sale_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX flashgate_orders_by_reference ON flashgate_orders (reference) WHERE claimed_at IS NOT NULL;
CREATE INDEX flashgate_orders_by_open_claim ON flashgate_orders (claimed_at) WHERE state = 'confirmed' AND claimed_at IS NOT NULL;
