CREATE TABLE `flashgate_deleted_sales` (
  `id` varbinary(64) NOT NULL,
  `epoch` bigint(20) NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
CREATE TABLE `flashgate_meta` (
  `name` varbinary(64) NOT NULL,
  `value` text NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_meta` VALUES ('database_id','5MWIMPHD62KQQNNJJ4EMIN7PRW');
CREATE TABLE `flashgate_orders` (
  `id` varbinary(32) NOT NULL,
  `sale_id` varbinary(64) NOT NULL,
  `variant` varbinary(64) NOT NULL,
  `sku` varchar(255) NOT NULL,
  `title` varchar(520) NOT NULL,
  `buyer_id` varbinary(255) NOT NULL,
  `quantity` bigint(20) NOT NULL,
  `unit_price` decimal(22,8) NOT NULL,
  `total` decimal(30,8) NOT NULL,
  `currency` varchar(16) NOT NULL,
  `state` varchar(16) NOT NULL,
  `created_at` datetime(3) NOT NULL,
  `updated_at` datetime(3) NOT NULL,
  `pay_by` datetime(3) DEFAULT NULL,
  `payment_url` text NOT NULL,
  `price_places` tinyint(4) NOT NULL,
  `overbooked` tinyint(1) NOT NULL,
  `failure` text NOT NULL,
  `reference` varbinary(255) NOT NULL DEFAULT '',
  `claimed_at` datetime(3) DEFAULT NULL,
  `unclaimed_pay_by` datetime(3) DEFAULT NULL,
  `deadline_changes` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  KEY `flashgate_orders_by_sale` (`sale_id`,`created_at`,`id`),
  KEY `flashgate_orders_by_buyer` (`buyer_id`,`sale_id`),
  KEY `flashgate_orders_by_deadline` (`state`,`pay_by`),
  KEY `flashgate_orders_by_reference` (`reference`),
  KEY `flashgate_orders_by_open_claim` (`state`,`claimed_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_orders` VALUES ('0b7872b82a39882da2ca917d890c9284','drop','','','Limited sneaker','paid',1,199.00000000,199.00000000,'CNY','paid','2026-12-31 03:19:13.318','2026-12-31 03:19:13.566',NULL,'',2,0,'','',NULL,NULL,0);
INSERT INTO `flashgate_orders` VALUES ('5e0093fe8492a731bd44a9a405dd1c7e','drop','','','Limited sneaker','parked',1,199.00000000,199.00000000,'CNY','queued','2026-12-31 03:19:13.896','2026-12-31 03:19:13.999',NULL,'',2,0,'','',NULL,NULL,0);
INSERT INTO `flashgate_orders` VALUES ('608ef32f3c0aac729958d0e5b72fe6de','lined','','SNK','Lined','early 7',2,1.00000000,2.00000000,'EUR','confirmed','2026-12-31 03:19:13.057','2026-12-31 03:19:13.109',NULL,'/cart',0,0,'','2001','2026-12-31 03:19:13.109','2026-12-31 03:29:13.094',1);
INSERT INTO `flashgate_orders` VALUES ('bddd9908d2164fdf013241a5f2f3d938','drop','','','Limited sneaker','confirmed',1,199.00000000,199.00000000,'CNY','confirmed','2026-12-31 03:19:13.149','2026-12-31 03:19:13.247',NULL,'',2,0,'','',NULL,NULL,0);
INSERT INTO `flashgate_orders` VALUES ('fc4641a1c0a0f356fcbb03a641a6663a','drop','','','Limited sneaker','cancelled',1,199.00000000,199.00000000,'CNY','cancelled','2026-12-31 03:19:13.600','2026-12-31 03:19:13.871',NULL,'',2,0,'','',NULL,NULL,0);
CREATE TABLE `flashgate_outbox` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `sale_id` varbinary(64) NOT NULL,
  `order_id` varbinary(32) NOT NULL,
  `ordered_at` datetime(3) NOT NULL,
  `target` varchar(16) NOT NULL,
  `event` varchar(32) NOT NULL,
  `created_at` datetime(3) NOT NULL,
  `due_at` datetime(3) DEFAULT NULL,
  `leased_until` datetime(3) DEFAULT NULL,
  `attempts` int(11) NOT NULL,
  `last_error` text NOT NULL,
  PRIMARY KEY (`id`),
  KEY `flashgate_outbox_by_due` (`target`,`due_at`,`sale_id`,`ordered_at`,`order_id`),
  KEY `flashgate_outbox_by_order` (`order_id`),
  KEY `flashgate_outbox_by_sale` (`target`,`sale_id`,`due_at`)
) ENGINE=InnoDB AUTO_INCREMENT=12 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_outbox` VALUES (11,'drop','5e0093fe8492a731bd44a9a405dd1c7e','2026-12-31 03:19:13.896','webhook','order.created','2026-12-31 03:19:13.999',NULL,NULL,1,'HTTP 500');
CREATE TABLE `flashgate_relays` (
  `sale_id` varbinary(64) NOT NULL,
  `number` bigint(20) NOT NULL,
  `order_ids` text NOT NULL,
  PRIMARY KEY (`sale_id`,`number`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_relays` VALUES ('drop',1,'bddd9908d2164fdf013241a5f2f3d938');
INSERT INTO `flashgate_relays` VALUES ('drop',2,'0b7872b82a39882da2ca917d890c9284');
INSERT INTO `flashgate_relays` VALUES ('drop',3,'0b7872b82a39882da2ca917d890c9284 fc4641a1c0a0f356fcbb03a641a6663a');
INSERT INTO `flashgate_relays` VALUES ('drop',4,'fc4641a1c0a0f356fcbb03a641a6663a');
INSERT INTO `flashgate_relays` VALUES ('lined',1,'608ef32f3c0aac729958d0e5b72fe6de');
CREATE TABLE `flashgate_sales` (
  `id` varbinary(64) NOT NULL,
  `terms` mediumtext NOT NULL,
  `declared` varchar(64) NOT NULL,
  `from_file` tinyint(1) NOT NULL,
  `epoch` bigint(20) NOT NULL,
  `revision` bigint(20) NOT NULL,
  `seeded` tinyint(1) NOT NULL,
  `paused` tinyint(1) NOT NULL,
  `stopped` text NOT NULL,
  `highest_number` bigint(20) NOT NULL,
  `ends_at` datetime(3) NOT NULL,
  `expires_at` datetime(3) DEFAULT NULL,
  `order_count` bigint(20) NOT NULL DEFAULT 0,
  `relayed` bigint(20) NOT NULL DEFAULT 0,
  PRIMARY KEY (`id`),
  KEY `flashgate_sales_by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_sales` VALUES ('drop','{\"id\":\"drop\",\"title\":\"Limited sneaker\",\"price\":\"199.00\",\"currency\":\"CNY\",\"variants\":[{\"id\":\"\",\"stock\":10}],\"per_buyer\":1,\"starts_at\":\"2020-01-01T00:00:00Z\",\"ends_at\":\"2199-01-01T00:00:00Z\",\"rates\":{\"per_ip\":\"off\",\"per_product\":\"off\"},\"max_queued\":100000}','833e3e47b47703bac0efb7b98f24b83d5777979dd462937133039d198c1cded8',1,1,1798687148506,1,0,'',4,'2199-01-01 00:00:00.000',NULL,4,4);
INSERT INTO `flashgate_sales` VALUES ('lined','{\"id\":\"lined\",\"title\":\"Lined\",\"sku\":\"SNK\",\"price\":\"1\",\"currency\":\"EUR\",\"variants\":[{\"id\":\"\",\"stock\":30}],\"per_buyer\":2,\"starts_at\":\"2026-12-31T03:19:13Z\",\"ends_at\":\"2199-01-01T00:00:00Z\",\"rates\":{\"per_ip\":\"off\",\"per_product\":\"off\"},\"max_queued\":100000,\"pay_within_ns\":600000000000,\"checkout_url\":\"/cart\",\"room\":{\"capacity\":1,\"rate\":\"off\",\"stay_ns\":600000000000,\"grace_ns\":90000000000,\"rate_per_ip\":\"off\",\"draw_per_ip\":100}}','2ba658068fb4a003e4c905dcbfd38bcb2252c90683def396be44718b3c246784',0,1,1798687148522,1,0,'',1,'2199-01-01 00:00:00.000',NULL,1,1);
CREATE TABLE `flashgate_schema` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint(20) NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT current_timestamp(),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `flashgate_schema` VALUES (1,0,1,'2026-12-31 11:19:08');
INSERT INTO `flashgate_schema` VALUES (2,1,1,'2026-12-31 11:19:08');
INSERT INTO `flashgate_schema` VALUES (3,2,1,'2026-12-31 11:19:08');
INSERT INTO `flashgate_schema` VALUES (4,3,1,'2026-12-31 11:19:08');
CREATE TABLE `flashgate_stock` (
  `sale_id` varbinary(64) NOT NULL,
  `variant` varbinary(64) NOT NULL,
  `total` bigint(20) NOT NULL,
  `remaining` bigint(20) NOT NULL CHECK (`remaining` >= 0),
  PRIMARY KEY (`sale_id`,`variant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_stock` VALUES ('drop','',10,7);
INSERT INTO `flashgate_stock` VALUES ('lined','',30,28);
