CREATE TABLE flashgate_schema (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO flashgate_schema VALUES(1,0,1,'2026-12-26 07:28:01');
INSERT INTO flashgate_schema VALUES(2,1,1,'2026-12-26 07:28:01');
CREATE TABLE flashgate_meta (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
);
INSERT INTO flashgate_meta VALUES('database_id','SNF4D2GVOOF4C76YY4NWFSEUYL');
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
);
INSERT INTO flashgate_sales VALUES('drop','{"id":"drop","title":"Limited sneaker","price":"199.00","currency":"CNY","variants":[{"id":"","stock":10}],"per_buyer":1,"starts_at":"2020-01-01T00:00:00Z","ends_at":"2199-01-01T00:00:00Z","rates":{"per_ip":"off","per_product":"off"},"max_queued":100000}','833e3e47b47703bac0efb7b98f24b83d5777979dd462937133039d198c1cded8',1,1,1798270081758,1,0,'',4,'2199-01-01T00:00:00.000Z',NULL);
CREATE TABLE flashgate_stock (
  sale_id   TEXT NOT NULL,
  variant   TEXT NOT NULL,
  total     INTEGER NOT NULL,
  remaining INTEGER NOT NULL CHECK (remaining >= 0),
  PRIMARY KEY (sale_id, variant)
);
INSERT INTO flashgate_stock VALUES('drop','',10,7);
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
);
INSERT INTO flashgate_orders VALUES('f04ced1c33b6b6193b6dc1dd78d3e163','drop','','','Limited sneaker','confirmed',1,'199.00','199.00','CNY','confirmed','2026-12-26T07:28:01.779Z','2026-12-26T07:28:01.945Z',NULL,'',2,0,'');
INSERT INTO flashgate_orders VALUES('8c7a4536053b381c14b521e68f4f74ee','drop','','','Limited sneaker','paid',1,'199.00','199.00','CNY','paid','2026-12-26T07:28:01.948Z','2026-12-26T07:28:02.077Z',NULL,'',2,0,'');
INSERT INTO flashgate_orders VALUES('6fb51f160911744ec6b3db5efd18ab02','drop','','','Limited sneaker','cancelled',1,'199.00','199.00','CNY','cancelled','2026-12-26T07:28:02.084Z','2026-12-26T07:28:02.298Z',NULL,'',2,0,'');
INSERT INTO flashgate_orders VALUES('d1ebe22e84ba17cc3a9422cc362a86eb','drop','','','Limited sneaker','parked',1,'199.00','199.00','CNY','queued','2026-12-26T07:28:02.307Z','2026-12-26T07:28:02.360Z',NULL,'',2,0,'');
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
INSERT INTO flashgate_outbox VALUES(10,'drop','d1ebe22e84ba17cc3a9422cc362a86eb','2026-12-26T07:28:02.307Z','webhook','order.created','2026-12-26T07:28:02.360Z',NULL,NULL,1,'HTTP 500');
INSERT INTO sqlite_sequence VALUES('flashgate_schema',2);
INSERT INTO sqlite_sequence VALUES('flashgate_outbox',10);
CREATE INDEX flashgate_sales_by_expiry ON flashgate_sales (expires_at);
CREATE INDEX flashgate_orders_by_sale ON flashgate_orders (sale_id, created_at, id);
CREATE INDEX flashgate_orders_by_buyer ON flashgate_orders (buyer_id, sale_id);
CREATE INDEX flashgate_orders_by_deadline ON flashgate_orders (pay_by) WHERE state = 'confirmed' AND pay_by IS NOT NULL;
CREATE INDEX flashgate_outbox_by_due ON flashgate_outbox (target, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX flashgate_outbox_parked ON flashgate_outbox (sale_id, ordered_at, order_id) WHERE due_at IS NULL;
CREATE INDEX flashgate_outbox_by_order ON flashgate_outbox (order_id);
