-- One statement a line. MySQL and Cistern must give the same rows, counts and error numbers.

-- Assignments
CREATE TABLE t (k INT PRIMARY KEY, a INT DEFAULT 5, b TINYINT NOT NULL, s VARCHAR(3))
CREATE TABLE u (k INT PRIMARY KEY, x INT)
INSERT INTO t VALUES (1, 1, 1, 'a'), (2, 2, 2, 'b'), (3, NULL, 3, NULL)
INSERT INTO u SET k = 1, x = 10
INSERT u VALUE (2, 20), (9, 90)
INSERT INTO u VALUES (4, 1), (4, 2)
UPDATE t SET a = a + 1, b = coalesce(a, 0) * 2
SELECT row_count()
SELECT row_count()
UPDATE t SET a = 7, a = a + 1, b = (SELECT count(*) FROM u WHERE u.k <= t.a), s = b WHERE k = 1
UPDATE t AS z SET z.a = DEFAULT WHERE z.k > 1 ORDER BY k DESC LIMIT 1
UPDATE script.t SET script.t.a = 5 WHERE k = 3
SELECT * FROM t ORDER BY k
UPDATE t SET b = DEFAULT
UPDATE t SET b = NULL
UPDATE t SET b = 128
UPDATE t SET b = b + 125
UPDATE t SET s = 'long'
UPDATE t SET s = concat(s, 'long')
UPDATE t SET a = 'x'
UPDATE t SET a = s WHERE k = 2
UPDATE t SET nope = 1
UPDATE t SET a = nope
UPDATE t z SET t.a = 1
UPDATE t SET a = sum(b)
UPDATE t SET a = row_number() OVER ()
UPDATE t SET a = (SELECT x FROM u)
UPDATE t SET k = 2 WHERE k = 1
UPDATE t SET k = 7
UPDATE nope SET a = 1
UPDATE t SET a = 1 LIMIT 0
SELECT * FROM t ORDER BY k

-- Joins and CTEs
UPDATE t, u SET a = x WHERE t.k = u.k
UPDATE u JOIN t USING (k) SET a = a + x
UPDATE u LEFT JOIN t USING (k) SET s = 'j'
UPDATE t JOIN (SELECT max(x) m FROM u) d SET a = m WHERE k = 3
UPDATE t JOIN t prior ON prior.k = t.k - 1 SET t.b = prior.k
UPDATE t, u SET k = 1
UPDATE t, u SET a = 1 LIMIT 1
UPDATE t, (SELECT 1 m) d SET m = 2
WITH c AS (SELECT k FROM u WHERE x > 10) UPDATE t SET a = -1 WHERE k IN (SELECT k FROM c)
WITH c AS (SELECT k FROM u) UPDATE t JOIN c USING (k) SET b = (SELECT count(*) FROM c)
WITH c AS (SELECT k FROM u) UPDATE c SET k = 1
SELECT * FROM t ORDER BY k
DELETE nope FROM t
DELETE z.* FROM t z LEFT JOIN u USING (k) WHERE x IS NULL
WITH RECURSIVE c (n) AS (SELECT 2 UNION SELECT n + 1 FROM c WHERE n < 5) DELETE FROM u WHERE k IN (SELECT n FROM c)
DELETE FROM z USING u AS z, t WHERE z.k = 9
DELETE FROM t AS z WHERE z.k = 0
SELECT * FROM t ORDER BY k
SELECT * FROM u ORDER BY k

-- Duplicate keys
INSERT INTO u VALUES (1, 1), (5, 5), (5, 6) ON DUPLICATE KEY UPDATE x = x + VALUES(x)
INSERT INTO u VALUES (1, 1) ON DUPLICATE KEY UPDATE k = k
INSERT INTO u VALUES (1, 2) ON DUPLICATE KEY UPDATE k = VALUES(k), x = VALUES(x)
INSERT INTO u (x, k) VALUES (3, 1) AS n (p, q) ON DUPLICATE KEY UPDATE x = x + p + n.q
INSERT INTO u SET k = 5, x = 1 AS n ON DUPLICATE KEY UPDATE x = u.x * 2, x = u.x + n.x
INSERT INTO u VALUES (1, 1) AS u ON DUPLICATE KEY UPDATE x = 1
INSERT INTO u VALUES (1, 1) AS n (p) ON DUPLICATE KEY UPDATE x = 1
INSERT INTO u VALUES (1, 1) ON DUPLICATE KEY UPDATE nope = 1
INSERT INTO u VALUES (1, 1) ON DUPLICATE KEY UPDATE x = VALUES(nope)
INSERT INTO u SELECT k, b FROM t ON DUPLICATE KEY UPDATE x = x + t.b
INSERT INTO u SELECT * FROM (SELECT k + 4 AS c, a AS e FROM t) d ON DUPLICATE KEY UPDATE x = e
INSERT INTO u SELECT k, b FROM t ON DUPLICATE KEY UPDATE x = k
INSERT IGNORE INTO u VALUES (1, 0), (7, 7), (7, 8)
REPLACE u VALUES (1, 100), (8, 8)
REPLACE INTO u SET k = 8
SELECT * FROM u ORDER BY k

-- AUTO_INCREMENT
CREATE TABLE n (id INT AUTO_INCREMENT PRIMARY KEY, v INT)
SELECT last_insert_id()
INSERT INTO n (v) VALUES (1), (2)
SELECT last_insert_id(), row_count()
INSERT INTO n VALUES (NULL, 3), (0, 4), (DEFAULT, 5)
SELECT last_insert_id()
INSERT INTO n VALUES (-5, 6)
SELECT last_insert_id()
SET @modes = @@sql_mode, sql_mode = concat(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')
INSERT INTO n VALUES (0, 7)
SET sql_mode = @modes
INSERT INTO n SELECT 0, 8
UPDATE n SET id = NULL
UPDATE n SET id = nullif(id, 1)
SELECT * FROM n ORDER BY id

-- Generated and touched columns
CREATE TABLE g (k INT PRIMARY KEY, a INT, twice INT AS (a * 2), more INT AS (twice + k), at DATETIME DEFAULT '2001-01-01' ON UPDATE CURRENT_TIMESTAMP)
INSERT INTO g (k, a) VALUES (1, 1), (2, 2), (3, 3), (4, 4), (5, 5)
INSERT INTO g VALUES (6, 6, DEFAULT, DEFAULT, DEFAULT)
INSERT INTO g (k, twice) VALUES (7, 1)
INSERT INTO g (k, twice) SELECT 7, 1
UPDATE g SET twice = 1
UPDATE g SET twice = DEFAULT
UPDATE g SET a = 2 WHERE k <= 2
UPDATE g SET a = 0, at = at WHERE k = 3
INSERT INTO g (k, a) VALUES (4, 4), (5, 9) ON DUPLICATE KEY UPDATE a = VALUES(twice) DIV 2
SELECT k, a, twice, more, at > '2020-01-01' FROM g ORDER BY k

-- A TIMESTAMP is set and read on the session's clock
CREATE TABLE z (k INT PRIMARY KEY, a TIMESTAMP NULL, b TIMESTAMP NULL, c DATETIME)
INSERT INTO z VALUES (1, '2024-01-01 10:00:00', NULL, NULL), (2, '2024-01-01 11:00:00', NULL, NULL)
SET time_zone = '+02:00'
UPDATE z SET b = a + INTERVAL 1 MINUTE, c = b WHERE a = '2024-01-01 12:00:00'
INSERT INTO z (k, a) VALUES (2, '2024-05-05 05:00:00') ON DUPLICATE KEY UPDATE b = VALUES(a), c = a
SET time_zone = '+00:00'
SELECT * FROM z ORDER BY k

-- A change is seen in every type
CREATE TABLE y (b BOOLEAN, u BIGINT UNSIGNED, m DECIMAL(30,2), f FLOAT, d DATE, dt DATETIME(3), tm TIME, c CHAR(3), x VARBINARY(4), e ENUM('a','b'), st SET('a','b'), j JSON)
INSERT INTO y VALUES ()
UPDATE y SET b = true, u = 18446744073709551615, m = 1.005, f = 0.5, d = '2024-01-02', dt = d, tm = '10:00:00', c = 12, x = 0x41, e = 'b', st = 'b,a', j = '{"a": 1}'
UPDATE y SET b = 1, u = u + 0, m = 1.01, f = f * 1, d = dt, dt = '2024-01-02', tm = '10:00:00', c = '12', x = 'A', e = 2, st = 3, j = json_set(j, '$.a', 1)
UPDATE y SET j = json_set(j, '$.a', 2)
UPDATE y SET e = 'a'
UPDATE y SET e = 'c'
UPDATE y SET u = u + 1
UPDATE y SET j = 'no'
UPDATE y SET d = 'no'
UPDATE y SET m = m / 3, f = NULL
SELECT * FROM y

-- Rows are found by collation, and changed by bytes
CREATE TABLE ci (k VARCHAR(5) COLLATE utf8mb4_0900_ai_ci PRIMARY KEY, s VARCHAR(5) COLLATE utf8mb4_0900_ai_ci, n INT)
INSERT INTO ci VALUES ('a', 'x', 0), ('B', 'y', 0), ('c', 'z', 0)
INSERT INTO ci VALUES ('A', 'x', 0)
UPDATE ci SET s = 'X', n = (s = 'x') WHERE k = 'Á'
UPDATE ci SET s = 'Y' WHERE k = 'b'
UPDATE ci SET n = 2 ORDER BY k LIMIT 1
UPDATE ci SET k = 'C' WHERE k = 'c'
UPDATE ci SET k = 'b' WHERE k = 'c'
INSERT INTO ci VALUES ('b', 'ý', 0) ON DUPLICATE KEY UPDATE n = (s = VALUES(s)) + 5
INSERT INTO ci VALUES ('A', 'x', 0) ON DUPLICATE KEY UPDATE k = VALUES(k), n = 9
SELECT * FROM ci ORDER BY k

-- A random value is drawn once for each row
CREATE TABLE rnd (a DOUBLE, b DOUBLE, u CHAR(36), n INT)
INSERT INTO rnd (n) VALUES (1), (2), ((SELECT count(*) FROM ci))
UPDATE rnd SET a = rand(), b = a, u = uuid(), n = if(n > 5, (SELECT x FROM u), n)
SELECT count(DISTINCT a), sum(a = b), count(DISTINCT u), sum(n) FROM rnd
DELETE FROM rnd ORDER BY rand() LIMIT 1
DELETE FROM rnd WHERE rand() < 2

-- Partitions
CREATE TABLE r (k INT PRIMARY KEY, v INT) PARTITION BY RANGE (k) (PARTITION lo VALUES LESS THAN (10), PARTITION hi VALUES LESS THAN (20))
INSERT INTO r PARTITION (lo, hi) VALUES (1, 0), (2, 0), (11, 0), (12, 0)
INSERT INTO r PARTITION (lo) VALUES (13, 0)
INSERT INTO r VALUES (20, 0)
UPDATE r PARTITION (HI) SET v = 1
UPDATE r PARTITION (hi) SET k = 3 WHERE k = 11
UPDATE r SET k = 3 WHERE k = 11
DELETE FROM r AS x PARTITION (lo) WHERE k IN (1, 12)
SELECT * FROM r PARTITION (lo) x ORDER BY k
SELECT * FROM r PARTITION (nope)
SELECT * FROM t PARTITION (lo)
SELECT * FROM r ORDER BY k

-- What ends a transaction
BEGIN
DELETE FROM u WHERE k = 1
INSERT INTO u VALUES (50, 0), (5, 0)
BEGIN
DELETE FROM u WHERE k = 2
CREATE TABLE later (k INT)
ROLLBACK
SET autocommit = 0
DELETE FROM u WHERE k = 5
ROLLBACK
DELETE FROM u WHERE k = 6
SET autocommit = 1
ROLLBACK
START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY
DELETE FROM u
COMMIT
SELECT * FROM u ORDER BY k
BEGIN
DELETE FROM u WHERE k = 7
TRUNCATE t
ROLLBACK
SELECT (SELECT count(*) FROM t), count(*) FROM u
SET sql_safe_updates = 1
DELETE FROM u
UPDATE u SET x = 0 WHERE k = 8
SET sql_safe_updates = 0
