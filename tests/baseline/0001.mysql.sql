CREATE TABLE `alembic_version` (
  `version_num` varchar(32) NOT NULL,
  PRIMARY KEY (`version_num`)
) ENGINE=InnoDB DEFAULT CHARSET=latin1 COLLATE=latin1_swedish_ci;
INSERT INTO `alembic_version` VALUES ('0001');
CREATE TABLE `audit` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `at` bigint(20) NOT NULL,
  `id` varchar(24) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `actor` varchar(200) NOT NULL,
  `action` varchar(24) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `detail` mediumtext NOT NULL,
  PRIMARY KEY (`job_id`,`at`,`id`),
  KEY `audit_by_time` (`at`,`job_id`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `audit` VALUES ('',1894003230000,'6f44050bb5f8d77bca816fde','crontab','load','{\"added\": 0, \"changed\": 0, \"retired\": 1}');
INSERT INTO `audit` VALUES ('',1894003230000,'7a977a54d9e171f62a9617ff','crontab','load','{\"added\": 5, \"changed\": 0, \"retired\": 0}');
INSERT INTO `audit` VALUES ('',1894003511000,'5d5c229484c872e3907edfd2','ops','create-token','{\"token\": \"deploy\", \"role\": \"operator\"}');
INSERT INTO `audit` VALUES ('hlhpjxwvm6iultwu',1894003230000,'3b0d4dea07ba0d227f26aec8','crontab','retire','{}');
INSERT INTO `audit` VALUES ('od4nqqihbep24jg4',1894003230000,'a8c6f92376ef1b66f1f6eeb3','ops','pause','{\"note\": \"disk swap\", \"until\": null}');
CREATE TABLE `controls` (
  `name` varchar(100) NOT NULL,
  `value` mediumtext NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `controls` VALUES ('crontabs','{\"digest\": \"f8cfe19acf21eeb447ccba54\", \"stamp\": 1894003230001, \"loader\": null, \"files\": \"b88fe071b17c016d2d06df7af917218153b7ea593588fef401a16bfe554e8a37\", \"settings_stamp\": 0}');
INSERT INTO `controls` VALUES ('migration','null');
CREATE TABLE `definitions` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `id` varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `body` mediumtext NOT NULL,
  `created_at` bigint(20) NOT NULL,
  PRIMARY KEY (`job_id`,`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `definitions` VALUES ('4plusyb3b6dhermo','e5f592289f983992d4200331','[\"report --day $(date +\\\\%F)\", [[\"GREETING\", \"caf\\u00e9\"]], null, \"{\\\"timeout\\\":7200000,\\\"retries\\\":1,\\\"backoff\\\":1000}\"]',1894003230000);
INSERT INTO `definitions` VALUES ('hlhpjxwvm6iultwu','0f46da2a00acdba9ae836b86','[\"removed\", [[\"GREETING\", \"caf\\u00e9\"]], null, \"{}\"]',1894003230000);
INSERT INTO `definitions` VALUES ('od4nqqihbep24jg4','d3360cd58af66d4fda0dec50','[\"backup\", [[\"GREETING\", \"caf\\u00e9\"]], null, \"{\\\"queue\\\":\\\"heavy\\\"}\"]',1894003230000);
INSERT INTO `definitions` VALUES ('ph3yumu5np7ixnnv','f742bce6e7dbc020e07331fa','[\"send-reminder\", [[\"GREETING\", \"caf\\u00e9\"]], null, \"{\\\"retries\\\":5,\\\"concurrency\\\":2}\"]',1894003230000);
INSERT INTO `definitions` VALUES ('vehufjdnzb6ynh5b','185f124dd6212fb3babdd55b','[\"sync-files\", [[\"GREETING\", \"caf\\u00e9\"]], null, \"{\\\"catchup\\\":\\\"all\\\"}\"]',1894003230000);
CREATE TABLE `events` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `due_at` bigint(20) NOT NULL,
  `occurrence` int(11) NOT NULL,
  `attempt` int(11) NOT NULL,
  `state` varchar(12) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `at` bigint(20) NOT NULL,
  `news` tinyint(1) NOT NULL,
  `mail` tinyint(1) NOT NULL,
  `streak` int(11) NOT NULL,
  PRIMARY KEY (`job_id`,`due_at`,`occurrence`,`attempt`,`state`),
  KEY `events_by_time` (`at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `events` VALUES ('4plusyb3b6dhermo',1894003260000,0,2,'failed',1894003263000,1,0,1);
INSERT INTO `events` VALUES ('4plusyb3b6dhermo',1894003320000,0,1,'missed',1894003510000,1,0,2);
INSERT INTO `events` VALUES ('4plusyb3b6dhermo',1894003500000,0,1,'succeeded',1894003511000,1,0,2);
CREATE TABLE `incidents` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `opened_at` bigint(20) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  `kinds` text NOT NULL,
  `dead_tasks` bigint(20) NOT NULL,
  PRIMARY KEY (`job_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `jobs` (
  `id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `kind` varchar(8) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `bucket` smallint(6) NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `parent_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `name` varchar(200) NOT NULL,
  `named` tinyint(1) NOT NULL,
  `file` text NOT NULL,
  `line` int(11) NOT NULL,
  `fingerprint` varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `definition_id` varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `options_json` text NOT NULL,
  `schedule` mediumtext NOT NULL,
  `expression` mediumtext NOT NULL,
  `timezone` varchar(100) NOT NULL,
  `next_due_at` bigint(20) DEFAULT NULL,
  `settled_until` bigint(20) NOT NULL,
  `retired_at` bigint(20) DEFAULT NULL,
  `paused_at` bigint(20) DEFAULT NULL,
  `paused_until` bigint(20) DEFAULT NULL,
  `paused_by` varchar(200) DEFAULT NULL,
  `pause_note` text DEFAULT NULL,
  `last_state` varchar(12) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `last_success_run` varchar(32) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `last_success_at` bigint(20) DEFAULT NULL,
  `last_failure_run` varchar(32) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `last_failure_at` bigint(20) DEFAULT NULL,
  `failures` int(11) NOT NULL,
  `skips` int(11) NOT NULL,
  `payload` mediumblob DEFAULT NULL,
  PRIMARY KEY (`id`),
  KEY `jobs_by_name` (`name`,`id`,`retired_at`,`last_state`,`skips`),
  KEY `jobs_due` (`parent_id`,`next_due_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `jobs` VALUES ('4plusyb3b6dhermo','cron',612,1894003230000,'','report',1,'crontab',3,'0a4dc58981089a521710a113','e5f592289f983992d4200331','{\"timeout\":7200000,\"retries\":1,\"backoff\":1000}','* * * * *','* * * * *','UTC',1894003560000,1894003510000,NULL,NULL,NULL,NULL,NULL,'succeeded','1b8fb67e3e0-0-1',1894003511000,'1b8fb6524c0-0-1',1894003510000,0,0,NULL);
INSERT INTO `jobs` VALUES ('7uyzcodnf6nldvet','task',314,1894003511000,'ph3yumu5np7ixnnv','',0,'',0,'','','{}','','','UTC',1894007111000,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0x7B2275736572223A377D0A);
INSERT INTO `jobs` VALUES ('hlhpjxwvm6iultwu','cron',506,1894003230000,'','removed',0,'crontab',10,'14df923da969958814625c67','0f46da2a00acdba9ae836b86','{}','@daily','@daily','UTC',NULL,0,1894003230000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO `jobs` VALUES ('od4nqqihbep24jg4','cron',753,1894003230000,'','backup',1,'crontab',5,'2f53c4168918806db9968cbf','d3360cd58af66d4fda0dec50','{\"queue\":\"heavy\"}','30 2 * * *','30 2 * * *','Europe/Berlin',1894066200000,0,NULL,1894003230000,NULL,'ops','disk swap',NULL,NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO `jobs` VALUES ('ph3yumu5np7ixnnv','command',67,1894003230000,'','remind',1,'crontab',9,'bf9beba8f262deab79501941','f742bce6e7dbc020e07331fa','{\"retries\":5,\"concurrency\":2}','','','UTC',NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL);
INSERT INTO `jobs` VALUES ('vehufjdnzb6ynh5b','cron',976,1894003230000,'','sync',1,'crontab',7,'c1ffc9c3de7b5d32c642b7ed','185f124dd6212fb3babdd55b','{\"catchup\":\"all\"}','*/2 * * * *','*/2 * * * *','UTC',1894003560000,1894003510000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,NULL);
CREATE TABLE `leases` (
  `name` varchar(253) NOT NULL,
  `holder` varchar(200) NOT NULL,
  `seconds` int(11) NOT NULL,
  `version` varchar(24) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `login_attempts` (
  `digest` varchar(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `attempts` int(11) NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `login_attempts_by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `messages` (
  `destination` varchar(48) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `id` varchar(24) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `not_before` bigint(20) NOT NULL,
  `tries` int(11) NOT NULL,
  `body` mediumtext NOT NULL,
  PRIMARY KEY (`destination`,`created_at`,`id`),
  KEY `messages_by_time` (`created_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `nodes` (
  `id` varchar(200) NOT NULL,
  `role` varchar(12) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `started_at` bigint(20) NOT NULL,
  `seen_at` bigint(20) NOT NULL,
  `report` mediumtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `output` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `due_at` bigint(20) NOT NULL,
  `occurrence` int(11) NOT NULL,
  `attempt` int(11) NOT NULL,
  `start_byte` bigint(20) NOT NULL,
  `end_byte` bigint(20) NOT NULL,
  `data` mediumblob NOT NULL,
  PRIMARY KEY (`job_id`,`due_at`,`occurrence`,`attempt`,`start_byte`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `output` VALUES ('4plusyb3b6dhermo',1894003260000,0,1,0,10,0x6669727374207472790A);
INSERT INTO `output` VALUES ('4plusyb3b6dhermo',1894003260000,0,2,0,9,0x636166C3A920FF000A);
INSERT INTO `output` VALUES ('4plusyb3b6dhermo',1894003500000,0,1,0,3,0x6F6B0A);
CREATE TABLE `requests` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `id` varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `run` varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `at` bigint(20) NOT NULL,
  PRIMARY KEY (`job_id`,`id`),
  KEY `requests_by_time` (`at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `runs` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `due_at` bigint(20) NOT NULL,
  `occurrence` int(11) NOT NULL,
  `attempt` int(11) NOT NULL,
  `origin` varchar(8) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `parent_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `definition_id` varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `queue` varchar(64) NOT NULL,
  `bucket` smallint(6) NOT NULL,
  `state` varchar(12) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `not_before` bigint(20) NOT NULL,
  `deadline` bigint(20) NOT NULL,
  `last_attempt` int(11) NOT NULL,
  `slot` varchar(40) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `stage` varchar(8) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `offer_at` bigint(20) DEFAULT NULL,
  `offers` int(11) NOT NULL,
  `actor` varchar(200) DEFAULT NULL,
  `cause` varchar(16) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `reason` text DEFAULT NULL,
  `blocked_by` varchar(50) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `due_count` bigint(20) NOT NULL,
  `range_end` bigint(20) DEFAULT NULL,
  `finished_at` bigint(20) DEFAULT NULL,
  `token` varchar(24) CHARACTER SET ascii COLLATE ascii_bin DEFAULT NULL,
  `worker` varchar(200) DEFAULT NULL,
  `started_at` bigint(20) DEFAULT NULL,
  `heartbeat_at` bigint(20) DEFAULT NULL,
  `cancel_reason` text DEFAULT NULL,
  `ran_as` varchar(200) DEFAULT NULL,
  `exit_code` int(11) DEFAULT NULL,
  `exit_signal` int(11) DEFAULT NULL,
  `notes` text DEFAULT NULL,
  `output_bytes` bigint(20) NOT NULL DEFAULT 0,
  `retried` tinyint(1) NOT NULL DEFAULT 0,
  `dead` tinyint(1) NOT NULL DEFAULT 0,
  PRIMARY KEY (`job_id`,`due_at`,`occurrence`,`attempt`),
  UNIQUE KEY `runs_slot` (`job_id`,`slot`),
  KEY `runs_by_state` (`state`,`due_at`,`job_id`,`occurrence`,`attempt`),
  KEY `runs_by_time` (`parent_id`,`due_at`,`job_id`,`occurrence`,`attempt`),
  KEY `runs_outbox` (`stage`,`queue`,`offer_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `runs` VALUES ('4plusyb3b6dhermo',1894003260000,0,1,'schedule','','e5f592289f983992d4200331','default',612,'failed',1894003260000,1894003260000,3600000,2,NULL,NULL,NULL,0,NULL,'exit','exit 1',NULL,1,NULL,1894003260500,'be34c8b494134573c8e35083','worker-1',1894003260000,1894003260000,NULL,NULL,1,NULL,NULL,10,1,0);
INSERT INTO `runs` VALUES ('4plusyb3b6dhermo',1894003260000,0,2,'schedule','','e5f592289f983992d4200331','default',612,'failed',1894003260500,1894003261601,3600000,2,NULL,NULL,NULL,0,NULL,'exit','exit 1',NULL,1,NULL,1894003263000,'baa1acb1e71d4d8d84edc224','worker-1',1894003262500,1894003262500,NULL,NULL,1,NULL,NULL,9,0,1);
INSERT INTO `runs` VALUES ('4plusyb3b6dhermo',1894003320000,0,1,'schedule','','e5f592289f983992d4200331','default',612,'missed',1894003510000,1894003510000,3600000,2,NULL,NULL,NULL,0,NULL,'late','3 due times from 2030-01-07T08:02:00Z to 2030-01-07T08:04:00Z: no scheduler was there in time, and catchup=latest runs only the latest due time',NULL,3,1894003440000,1894003510000,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0);
INSERT INTO `runs` VALUES ('4plusyb3b6dhermo',1894003500000,0,1,'schedule','','e5f592289f983992d4200331','default',612,'succeeded',1894003510000,1894003510000,3600000,2,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL,1,NULL,1894003511000,'c004e7c4df109bcac4e1ba2e','worker-1',1894003510000,1894003510000,NULL,NULL,0,NULL,NULL,3,0,0);
INSERT INTO `runs` VALUES ('vehufjdnzb6ynh5b',1894003320000,0,1,'schedule','','185f124dd6212fb3babdd55b','default',976,'running',1894003510000,1894003510000,3600000,1,'active',NULL,NULL,0,NULL,NULL,NULL,NULL,1,NULL,NULL,'63cea66863063fe28a298a01','worker-1',1894003511000,1894003511000,NULL,NULL,NULL,NULL,NULL,0,0,0);
INSERT INTO `runs` VALUES ('vehufjdnzb6ynh5b',1894003440000,0,1,'schedule','','185f124dd6212fb3babdd55b','default',976,'queued',1894003510000,1894003510000,3600000,1,'waiting:1b8fb66f980-0-1',NULL,NULL,0,NULL,NULL,NULL,NULL,1,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,0,0);
CREATE TABLE `sessions` (
  `digest` varchar(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `name` varchar(200) NOT NULL,
  `role` varchar(12) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `proof` varchar(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `expires_at` bigint(20) NOT NULL,
  PRIMARY KEY (`digest`),
  KEY `sessions_by_expiry` (`expires_at`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
CREATE TABLE `sources` (
  `id` varchar(32) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `file` text NOT NULL,
  `loaded_at` bigint(20) DEFAULT NULL,
  `kept` tinyint(1) NOT NULL,
  `problems` mediumtext NOT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `sources` VALUES ('aa3148795d463c36d77b67ae','crontab',1894003230000,0,'[]');
INSERT INTO `sources` VALUES ('b8e1dda3ac0aa3820ad2990b','',NULL,0,'[]');
CREATE TABLE `task_counts` (
  `job_id` varchar(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `name` varchar(12) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `total` bigint(20) NOT NULL,
  PRIMARY KEY (`job_id`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `task_counts` VALUES ('ph3yumu5np7ixnnv','created',1);
CREATE TABLE `tokens` (
  `name` varchar(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `digest` varchar(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `role` varchar(12) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  `created_at` bigint(20) NOT NULL,
  `created_by` varchar(200) NOT NULL,
  `expires_at` bigint(20) DEFAULT NULL,
  `used_at` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`name`),
  KEY `tokens_by_digest` (`digest`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
INSERT INTO `tokens` VALUES ('deploy','9722754b6e5f9b2d0daab3e5fe1421bce5545e683248a0ee4fe74cab3a032467','operator',1894003511000,'ops',NULL,NULL);
