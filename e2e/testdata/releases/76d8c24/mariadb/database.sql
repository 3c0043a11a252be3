CREATE TABLE `flashgate_meta` (
  `name` varbinary(64) NOT NULL,
  `value` text NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_meta` VALUES ('database_id','HOZ2W7HXIPXSRYZ7GVFWJQPSI6');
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
  PRIMARY KEY (`id`),
  KEY `flashgate_orders_by_sale` (`sale_id`,`created_at`,`id`),
  KEY `flashgate_orders_by_buyer` (`buyer_id`,`sale_id`),
  KEY `flashgate_orders_by_deadline` (`state`,`pay_by`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_orders` VALUES ('60efbb0b70b171550c5047710fd98cd1','drop','','','Limited sneaker','confirmed',1,199.00000000,199.00000000,'CNY','confirmed','2026-12-26 07:28:06.336','2026-12-26 07:28:06.501',NULL,'',2,0,'');
INSERT INTO `flashgate_orders` VALUES ('70bbd136ca4a892049c1d06799942346','drop','','','Limited sneaker','cancelled',1,199.00000000,199.00000000,'CNY','cancelled','2026-12-26 07:28:06.743','2026-12-26 07:28:06.952',NULL,'',2,0,'');
INSERT INTO `flashgate_orders` VALUES ('84040b65c401a5b584e0aff36cd88dbb','drop','','','Limited sneaker','parked',1,199.00000000,199.00000000,'CNY','queued','2026-12-26 07:28:06.958','2026-12-26 07:28:07.017',NULL,'',2,0,'');
INSERT INTO `flashgate_orders` VALUES ('a7893f1e5201167f11084dc9e43b5cf9','drop','','','Limited sneaker','paid',1,199.00000000,199.00000000,'CNY','paid','2026-12-26 07:28:06.529','2026-12-26 07:28:06.737',NULL,'',2,0,'');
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
  KEY `flashgate_outbox_by_order` (`order_id`)
) ENGINE=InnoDB AUTO_INCREMENT=11 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_outbox` VALUES (10,'drop','84040b65c401a5b584e0aff36cd88dbb','2026-12-26 07:28:06.958','webhook','order.created','2026-12-26 07:28:07.017',NULL,NULL,1,'HTTP 500');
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
  PRIMARY KEY (`id`),
  KEY `flashgate_sales_by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_sales` VALUES ('drop','{\"id\":\"drop\",\"title\":\"Limited sneaker\",\"price\":\"199.00\",\"currency\":\"CNY\",\"variants\":[{\"id\":\"\",\"stock\":10}],\"per_buyer\":1,\"starts_at\":\"2020-01-01T00:00:00Z\",\"ends_at\":\"2199-01-01T00:00:00Z\",\"rates\":{\"per_ip\":\"off\",\"per_product\":\"off\"},\"max_queued\":100000}','833e3e47b47703bac0efb7b98f24b83d5777979dd462937133039d198c1cded8',1,1,1798270086310,1,0,'',4,'2199-01-01 00:00:00.000',NULL);
CREATE TABLE `flashgate_schema` (
  `id` bigint(20) unsigned NOT NULL AUTO_INCREMENT,
  `version_id` bigint(20) NOT NULL,
  `is_applied` tinyint(1) NOT NULL,
  `tstamp` datetime DEFAULT current_timestamp(),
  PRIMARY KEY (`id`)
) ENGINE=InnoDB AUTO_INCREMENT=3 DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `flashgate_schema` VALUES (1,0,1,'2026-12-26 15:28:06');
INSERT INTO `flashgate_schema` VALUES (2,1,1,'2026-12-26 15:28:06');
CREATE TABLE `flashgate_stock` (
  `sale_id` varbinary(64) NOT NULL,
  `variant` varbinary(64) NOT NULL,
  `total` bigint(20) NOT NULL,
  `remaining` bigint(20) NOT NULL CHECK (`remaining` >= 0),
  PRIMARY KEY (`sale_id`,`variant`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO `flashgate_stock` VALUES ('drop','',10,7);
