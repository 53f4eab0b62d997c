package sql

import "github.com/cistern-db/cistern/sql/sqlerr"

var typeSuites = []typeSuite{integerSuite, jsonSuite, binarySuite, timeSuite, timestampSuite, listSuite}

var integerSuite = typeSuite{
	name: "integers", t: "whole",
	setup: `
	CREATE TABLE whole (id INT, a TINYINT UNSIGNED, b SMALLINT UNSIGNED, m MEDIUMINT, n MEDIUMINT UNSIGNED, i INT(10) UNSIGNED, u BIGINT UNSIGNED, s BIGINT)
	INSERT INTO whole VALUES (1, 0, 0, -8388608, 0, 0, 0, -9223372036854775808), (2, 255, 65535, 8388607, 16777215, 4294967295, 18446744073709551615, -1)
	INSERT INTO whole VALUES (3, 7, 7, 7, 7, 7, 7, 7), (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (5, '8', 8.4, -3, 1e3, 8, '9223372036854775808', 9223372036854775807)
	INSERT INTO whole VALUES (6, 7, 1, 2, 3, 4, 7, 5)`,
	agree: `
	a, b, m, n, i, u
	a + b, i * i, u DIV 3, u % 10, s % u, -i, -a, u + 0.5, u * 1e0, ABS(u), ROUND(u), FLOOR(u), SIGN(u)
	u > s, u = s, u = 18446744073709551615, u > 9223372036854775807, u < -1, a > -1, u = '7', u IN (7, -1, 18446744073709551615), i BETWEEN -5 AND 7
	COALESCE(u, s), IF(id > 2, a, m), IF(id > 2, i, -1), GREATEST(u, s), LEAST(a, m), NULLIF(u, 7), CASE WHEN id = 2 THEN u ELSE -1 END
	CAST(u AS CHAR), CAST(u AS DECIMAL(25,2)), CAST(u AS DOUBLE), CAST(i AS SIGNED), CAST(a AS UNSIGNED INTEGER), CONCAT(u, ''), NOT u, BIT_COUNT(u)
	SELECT CAST('18446744073709551615' AS UNSIGNED), CAST(1.5 AS UNSIGNED), CAST('12.9' AS UNSIGNED), 18446744073709551615 - 1, -9223372036854775808, - 18446744073709551615
	SELECT SUM(u), MIN(u), MAX(u), COUNT(DISTINCT u), SUM(a), MAX(n), MIN(m) FROM whole
	SELECT u, COUNT(*) FROM whole GROUP BY u ORDER BY u DESC
	SELECT id FROM whole WHERE u >= 9223372036854775808 ORDER BY u DESC LIMIT 1
	SELECT x.id, y.id FROM whole x JOIN whole y ON x.u = y.s ORDER BY 1, 2
	SELECT u FROM whole UNION SELECT s FROM whole ORDER BY 1
	u & 6, u & 0xFFFFFFFF00000000, u | 1, ~u, u >> 1, HEX(u), SUM(u) OVER (ORDER BY id), u IN (SELECT s FROM whole WHERE id <> 4)
	SELECT id FROM whole WHERE a < 300 AND i > -1 ORDER BY id`,
	fail: map[string]sqlerr.Code{
		"SELECT u + 1 FROM whole":                             sqlerr.Overflow,
		"SELECT a - 1 FROM whole":                             sqlerr.Overflow,
		"INSERT INTO whole (a) VALUES (-1)":                   sqlerr.ColumnOutOfRange,
		"INSERT INTO whole (a) VALUES (256)":                  sqlerr.ColumnOutOfRange,
		"INSERT INTO whole (m) VALUES (8388608)":              sqlerr.ColumnOutOfRange,
		"INSERT INTO whole (u) VALUES (18446744073709551616)": sqlerr.ColumnOutOfRange,
		"INSERT INTO whole (u) VALUES (0 - 1)":                sqlerr.ColumnOutOfRange,
	},
}

var jsonSuite = typeSuite{
	name: "JSON", t: "docs",
	setup: `
	CREATE TABLE docs (id INT, d JSON, s VARCHAR(100))
	INSERT INTO docs VALUES (1, ' {"n":10,"bb" : [1, 2.0,"x",{"n":null}], "a":{"n":-1e2, "é":"\\u00e9\\n\\/\\ud83d\\ude00\\u0001"}, "n":9, "two words":true} ', '[1,2]')
	INSERT INTO docs VALUES (2, '{"n":10,"a":[[],{}],"bb":"x"}', '{"n":10}'), (3, NULL, NULL), (4, 'null', 'null'), (5, '"a\\"b"', '"x"')
	INSERT INTO docs VALUES (6, '[9007199254740993,18446744073709551615,18446744073709551616,-9223372036854775808,1E-7,0.1,1e20,-0.0,-0,123456789012345678.0]', '9007199254740993')
	INSERT INTO docs VALUES (7, '{"n":"9"}', '1'), (8, '{"n":-2.5}', '{}'), (9, '{"n":true}', '[]'), (10, '{"n":null}', '2'), (11, '{"n":0.25}', '2'), (12, JSON_OBJECT('n', -30), '2')`,
	agree: `
	d, CAST(s AS JSON), CAST(d AS CHAR), LENGTH(d), d IS NULL, CONCAT(d, '')
	d->'$.n', d->>'$.n', d->>'$', d->'$.a."é"', d->>'$.a.é', d->'$."two words"', d->'$.bb[1]', d->'$.bb[last]', d->'$.bb[last - 1]', d->'$.bb[9]', d->'$[0]', d->'$[1]', d->'$[last]'
	d->'$.*', d->'$[*]', d->'$.bb[*]', d->'$.bb[1 to 2]', d->'$.bb[last-1 to last]', d->'$.bb[2 to 99]', d->'$**.n', d->'$.*.n', d->'$**[0]', JSON_EXTRACT(d, '$.n', '$.bb[0]'), JSON_EXTRACT(s, '$[0]'), JSON_EXTRACT(d, NULL)
	JSON_TYPE(d), JSON_TYPE(d->'$.n'), JSON_TYPE(d->'$[0]'), JSON_TYPE(d->'$[1]'), JSON_TYPE(d->'$[2]'), JSON_DEPTH(d), JSON_LENGTH(d), JSON_LENGTH(d, '$.bb'), JSON_KEYS(d), JSON_KEYS(d, '$.a'), JSON_PRETTY(d)
	JSON_VALID(d), JSON_VALID(s), JSON_VALID(CONCAT(s, ',')), JSON_VALID(id), JSON_QUOTE(s), JSON_UNQUOTE(s), JSON_UNQUOTE(d), JSON_VALUE(d, '$.n')
	JSON_CONTAINS(d, s), JSON_CONTAINS(d, s, '$.bb'), JSON_CONTAINS(d, '9007199254740992'), JSON_CONTAINS(d, '{"bb":[{"n":null}]}'), JSON_OVERLAPS(d, s), JSON_OVERLAPS(d->'$.bb', s)
	JSON_CONTAINS_PATH(d, 'one', '$.a', '$.zz'), JSON_CONTAINS_PATH(d, 'ALL', '$.a', '$.n'), JSON_CONTAINS_PATH(d, 'all', '$.zz', '$.n')
	JSON_SET(d, '$.n', s, '$.z', id), JSON_SET(d, '$.q.r', 1), JSON_SET(d, '$.bb[7]', NULL), JSON_SET(d, '$[0]', 1), JSON_SET(d, '$[1]', TRUE), JSON_SET(d, '$', 1), JSON_INSERT(d, '$.n', 1, '$.a.c', 2), JSON_REPLACE(d, '$.n', d, '$.zz', 2)
	JSON_REMOVE(d, '$.n', '$.bb[1]'), JSON_REMOVE(d, '$[last]'), JSON_ARRAY_APPEND(d, '$.bb', 5, '$', 6), JSON_ARRAY_INSERT(d, '$.bb[1]', 'y', '$[99]', 0)
	JSON_MERGE_PRESERVE(d, s), JSON_MERGE_PRESERVE(d, d, s), JSON_MERGE_PATCH(d, s), JSON_MERGE_PATCH(d, '{"a":{"n":null,"k":{"j":null}},"n":null}'), JSON_MERGE_PATCH(d, '[1]')
	JSON_ARRAY(), JSON_OBJECT(), JSON_ARRAY(id, s, d, NULL, 1.50, 2e0, id > 1, DATE '2024-01-31', TIMESTAMP '2024-01-31 01:02:03', TIME '01:02:03'), JSON_OBJECT('bb', s, id, d, 'c', 1, 'c', NULL)
	d->'$.n' > 9, d->'$.n' = 9.0, d->'$.n' = '9', d->'$.n' < -2.4, d->'$.n' = TRUE, d->'$.n' >= 0.25e0, d->'$.n' <=> NULL, d->'$.bb' = 'x', d = CAST(s AS JSON), d->'$[0]' = 9007199254740992, d->'$[0]' = 9007199254740993, d->'$.bb' > JSON_ARRAY(1, 1)
	SELECT id FROM docs ORDER BY d->'$.n', id
	SELECT id, CAST(d->'$.n' AS SIGNED), CAST(d->'$.n' AS DECIMAL(5,2)), d->'$.n' + 1 FROM docs WHERE id IN (1, 2, 3, 7, 8, 9, 11, 12) ORDER BY id
	RANK() OVER (ORDER BY d->'$.n'), JSON_LENGTH(JSON_ARRAYAGG(s) OVER (PARTITION BY id % 2))
	SELECT MIN(d->'$.n'), MAX(d->'$.n') FROM docs WHERE id IN (1, 2, 8, 12)
	SELECT x.id, y.id FROM docs x JOIN docs y ON x.d->'$.n' = y.id ORDER BY 1, 2
	SELECT JSON_ARRAYAGG(s), JSON_OBJECTAGG(id, d) FROM docs WHERE id = 3
	SELECT JSON_LENGTH(JSON_ARRAYAGG(d)), JSON_OBJECTAGG(id, s) FROM docs
	SELECT JSON_ARRAYAGG(s), JSON_OBJECTAGG(id, d) FROM docs WHERE id = 0
	SELECT d->'$.bb[0]' k, COUNT(*) FROM docs GROUP BY k ORDER BY k
	SELECT CAST(1.5 AS JSON), CAST(TRUE AS JSON), CAST(NULL AS JSON), COALESCE(CAST('[1]' AS JSON), 'x')`,
	fail: map[string]sqlerr.Code{
		"INSERT INTO docs (d) VALUES ('{a: 1}')":                          sqlerr.BadJSON,
		"INSERT INTO docs (d) VALUES ('')":                                sqlerr.BadJSON,
		"INSERT INTO docs (d) VALUES ('1e999')":                           sqlerr.BadJSON,
		"SELECT CAST('x' AS JSON)":                                        sqlerr.BadJSONArgument,
		"SELECT CAST(CONCAT(REPEAT('[', 101), REPEAT(']', 101)) AS JSON)": sqlerr.BadJSONArgument,
		"SELECT d->'a' FROM docs":                                         sqlerr.BadJSONPath,
		"SELECT d->'$.a[' FROM docs":                                      sqlerr.BadJSONPath,
		"SELECT d->'$**' FROM docs":                                       sqlerr.BadJSONPath,
		"SELECT d->'$[2 to 1]' FROM docs":                                 sqlerr.BadJSONPath,
		"SELECT JSON_REMOVE(d, '$') FROM docs":                            sqlerr.BadJSONPath,
		"SELECT JSON_ARRAY_INSERT(d, '$.a', 1) FROM docs":                 sqlerr.BadJSONPath,
		"SELECT JSON_SET(d, '$.*', 1) FROM docs":                          sqlerr.WildJSONPath,
		"SELECT JSON_OBJECT(s, 1) FROM docs":                              sqlerr.NullJSONName,
		"SELECT JSON_OBJECT(1)":                                           sqlerr.ArgumentCount,
		"SELECT `$json_object`('1')":                                      sqlerr.UnknownFunction,
	},
}

var binarySuite = typeSuite{
	name: "binary", t: "raw",
	setup: `
	CREATE TABLE raw (id INT, f BINARY(4), v VARBINARY(6), b BLOB, n INT, s VARCHAR(9))
	INSERT INTO raw VALUES (1, 'a', 'é語', 0xFF00FE, 0x10, 0x41), (2, X'ff00', _binary 'ab', b'1000001', b'101', 'é'), (3, NULL, NULL, NULL, NULL, NULL)
	INSERT INTO raw VALUES (4, '', X'', _binary X'80', 0, ''), (5, 12, 0xabc, UNHEX('FF00FE'), 1, 'ab')`,
	agree: `
	f, v, b, n, s, HEX(f), LENGTH(v), CHAR_LENGTH(v), TO_BASE64(b), FROM_BASE64(TO_BASE64(b)), CRC32(b), ASCII(b), UNHEX(s), STRCMP(b, v)
	SUBSTRING(v, 2, 2), LEFT(v, 1), RIGHT(b, 2), REVERSE(v), CONCAT(s, b, id), CONCAT_WS(b, v, s), CONCAT_WS('é', s, b), UPPER(v), INSTR(v, '語'), LOCATE(0xFE, b), LPAD(v, 7, 'é'), REPLACE(b, 0x00, 'é'), REPEAT(b, 2), TRIM(v), INSERT(v, 2, 1, 'x')
	f = 'a', f = 'a\0\0\0', v = 'ab', v = s, b = 0xFF00FE, b > 0x7F, b IN (0x80, 'A'), v LIKE '_____', b LIKE 0xFF25, n = 0x10, n + 0x01, s = 0x41, BINARY s = 'é'
	CAST(v AS CHAR), CAST(b AS CHAR), CAST(s AS BINARY), CAST(s AS BINARY(1)), CAST(v AS BINARY(8)), CAST(id AS BINARY), COALESCE(b, s), IF(id > 2, f, v), GREATEST(b, v)
	SELECT 0x41, X'', 0b1, 0x100 + 0, CAST(0xFFFFFFFFFFFFFFFF AS UNSIGNED), 0x0F & 6, HEX(0x0A0B), -0x02, FROM_BASE64('*')
	SELECT b, COUNT(*) FROM raw GROUP BY b ORDER BY b DESC
	SELECT MIN(b), MAX(f), COUNT(DISTINCT b), GROUP_CONCAT(b ORDER BY id) FROM raw
	SELECT id FROM raw WHERE b >= 0x80 ORDER BY id`,
	fail: map[string]sqlerr.Code{
		"INSERT INTO raw (v) VALUES ('語語語')": sqlerr.DataTooLong,
		"INSERT INTO raw (s) VALUES (0xFF)":  sqlerr.BadValue,
		"SELECT X'F'":                        sqlerr.Syntax,
		"SELECT B'12'":                       sqlerr.Syntax,
	},
}

var timeSuite = typeSuite{
	name: "TIME", t: "spans",
	setup: `
	CREATE TABLE spans (id INT, a TIME, b TIME(3), m DATETIME(1), s VARCHAR(30))
	INSERT INTO spans VALUES (1, '10:20:30', '-00:00:00.5', '2024-01-31 23:59:59.9', '1:2:3'), (2, '-838:59:59', '100:00:01.2345', '1960-01-01 01:00:00', '2024-01-31 04:05:06')
	INSERT INTO spans VALUES (3, NULL, NULL, NULL, NULL), (4, '2 03:04', 102030.4, '2024-01-31', '50:00:00'), (5, 59, '11:12', '2024-01-31 12:00:00', '-01:00:00.5'), (6, '10:20:29.5', '2024-01-31 10:20:30', NULL, '102030')`,
	agree: `
	a, b, CAST(b AS TIME), CAST(a AS TIME(2)), CAST(m AS TIME(1)), CAST(s AS TIME), CAST(a AS CHAR), CAST(a AS SIGNED), CAST(b AS DECIMAL(12,3)), TIME(m), TIME(b), CAST(id AS TIME)
	a = b, a < b, a = '10:20:30', a > '9:00:00', a BETWEEN '00:00:00' AND '24:00:00', a IN ('00:00:59', '51:04:00'), a = 102030, a > TIME '10:00:00', COALESCE(a, b), GREATEST(a, b), NOT a
	HOUR(a), MINUTE(a), SECOND(b), MICROSECOND(b), HOUR(s), MINUTE(s), TIME_TO_SEC(a), TIME_TO_SEC(m), SEC_TO_TIME(id * 4000), SEC_TO_TIME(-1.25), MAKETIME(id - 3, 2, 3), MAKETIME(1, 60, 0)
	ADDTIME(b, '01:00:00'), SUBTIME(m, a), ADDTIME(m, b), TIMEDIFF(b, '00:00:01'), TIMEDIFF(m, m), b + INTERVAL 90 MINUTE, b - INTERVAL 1 SECOND
	SELECT TIMEDIFF('2024-01-31 00:00:00', '2024-01-29 01:00:00'), ADDTIME('2024-01-31 23:00:00', '2:00:00'), TIME('2024-01-31 01:02:03'), TIME '1:02:03.40' = TIME '01:02:03.4', CAST('x' AS TIME), LENGTH(CURTIME(2)), LENGTH(CURRENT_TIME)
	TIMESTAMP(m), TIMESTAMP(DATE(m), a), TIMESTAMP('2024-01-31', '01:02:03'), TIME_FORMAT(a, '%H|%k|%i|%s %%H'), TIME_FORMAT(m, '%h:%i %p %f %T'), TIME_FORMAT(b, '%T.%f')
	SELECT a, COUNT(*), MIN(b), MAX(b) FROM spans GROUP BY a ORDER BY a
	SELECT id FROM spans WHERE a > '10:20:29' ORDER BY b DESC`,
	fail: map[string]sqlerr.Code{
		"INSERT INTO spans (a) VALUES ('839:00:00')": sqlerr.ColumnOutOfRange,
		"INSERT INTO spans (a) VALUES ('10:60:00')":  sqlerr.BadTime,
		"INSERT INTO spans (a) VALUES ('noon')":      sqlerr.BadTime,
	},
}

var timestampSuite = typeSuite{
	name: "TIMESTAMP", t: "instants",
	setup: `
	CREATE TABLE instants (id INT, z TIMESTAMP(3) NULL, m DATETIME(3), d TIMESTAMP NULL DEFAULT '2020-01-01 00:00:00', now TIMESTAMP NULL DEFAULT CURRENT_TIMESTAMP)
	INSERT INTO instants (id, z, m) VALUES (1, '2024-01-31 23:30:00.5', '2024-01-31 23:30:00.5'), (2, NULL, NULL)
	ZONE +05:30
	INSERT INTO instants (id, z, m) VALUES (3, '2024-02-01 05:00:00.5', '2024-02-01 05:00:00'), (4, '2024-01-01 00:00:00-08:00', '2024-01-01 00:00:00-08:00')
	INSERT INTO instants (id, z, m) VALUES (5, TIMESTAMP '2024-03-01 01:00:00', NULL), (6, DATE '2024-03-01', NULL), (7, CONCAT('2024-03-01', ' 02:00:00'), NULL)
	INSERT INTO instants (id, z, m) SELECT id + 10, z, z FROM instants
	INSERT INTO instants (id, z) SELECT id + 20, CAST(m AS CHAR) FROM instants`,
	agree: `
	z, m, d, z = m, DATE(z), HOUR(z), UNIX_TIMESTAMP(z), z + INTERVAL 1 DAY, COALESCE(z, m), ABS(TIMESTAMPDIFF(MINUTE, now, NOW())) < 5
	SELECT id FROM instants WHERE z >= '2024-02-01' AND z < '2024-03-01' ORDER BY id
	ZONE -08:00
	z, m, d, z = m, DATE(z), UNIX_TIMESTAMP(z), z > '2024-01-31 15:30:00', ABS(TIMESTAMPDIFF(MINUTE, now, NOW())) < 5
	SELECT x.id, (SELECT COUNT(*) FROM instants y WHERE y.z < x.z) FROM instants x LEFT JOIN instants w ON w.m = x.z ORDER BY 1, 2
	SELECT DATE(z) k, COUNT(*), MAX(z) FROM instants GROUP BY k ORDER BY k
	ZONE +00:00
	z, m, d`,
}

var listSuite = typeSuite{
	name: "ENUM and SET", t: "lists",
	setup: `
	CREATE TABLE lists (id INT, e ENUM('small', 'medium ', 'it''s', '1', ''), s SET('r', 'w', 'x'))
	INSERT INTO lists VALUES (1, 'medium', 'x,r,x'), (2, 'small ', ''), (3, NULL, NULL), (4, 'it''s', 6), (5, 1, 'w'), (6, '1', '3'), (7, '', 'x'), (8, '2', 0)
	INSERT INTO lists SELECT id + 10, id % 5 + 1, id % 8 FROM lists WHERE id < 5
	INSERT INTO lists SELECT id + 20, e, CONCAT(s, '') FROM lists WHERE id < 5`,
	agree: `
	e, s, e + 0, s + 0, CAST(e AS UNSIGNED), CAST(s AS CHAR), CONCAT(e, s), LENGTH(e), FIND_IN_SET('x', s) > 0, s & 2, COALESCE(e, 'none'), JSON_ARRAY(e, s)
	e = 'small', e = 2, e > 'm', e < 3, e IN ('medium', 'huge'), e LIKE 's%', s = 'r,x', s = 'x,r', s = 5, e = s
	SELECT id FROM lists ORDER BY e, id
	SELECT id FROM lists ORDER BY s DESC, id
	SELECT e, COUNT(*) FROM lists GROUP BY e ORDER BY e
	RANK() OVER (ORDER BY e), COUNT(*) OVER (PARTITION BY s), e IN (SELECT e FROM lists WHERE id < 3)
	SELECT DISTINCT s FROM lists ORDER BY s
	SELECT MIN(e), MAX(e), SUM(e), COUNT(DISTINCT s), GROUP_CONCAT(e ORDER BY e) FROM lists`,
	fail: map[string]sqlerr.Code{
		"INSERT INTO lists (e) VALUES ('huge')": sqlerr.NotMember,
		"INSERT INTO lists (e) VALUES (6)":      sqlerr.NotMember,
		"INSERT INTO lists (e) VALUES (0)":      sqlerr.NotMember,
		"INSERT INTO lists (s) VALUES ('r,q')":  sqlerr.NotMember,
		"INSERT INTO lists (s) VALUES (8)":      sqlerr.NotMember,
		"CREATE TABLE twice (e ENUM('a', 'a'))": sqlerr.DuplicateMember,
		"CREATE TABLE comma (s SET('a,b'))":     sqlerr.WrongArguments,
	},
}
