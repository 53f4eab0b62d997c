package main

import "fmt"

// u(i, k) is uniform in [0, 1), and skew(i, k, n) an integer below n that favours small ones.
// A visitor fixes the columns that belong to a device; the rest vary with each hit.
const webLogTable = `
CREATE TABLE hits AS SELECT
	i AS id,
	TIMESTAMP '2026-03-01' + to_seconds(i * 2592000 // %[1]d + (u(i, 1) * 30)::INTEGER) AS hit_time,
	hit_time::DATE AS hit_day,
	(hash(visitor) >> 1)::BIGINT AS user_id,
	(hash(visitor, i // 200000) >> 1)::BIGINT AS session_id,
	concat_ws('.', 1 + hash(visitor, 1) %% 223, hash(visitor, 2) %% 256, hash(visitor, 3) %% 256, hash(visitor, 4) %% 256) AS ip,
	site::INTEGER AS site_id,
	'www.site' || site || ['.com', '.org', '.de', '.jp'][site %% 4 + 1] AS host,
	'/' || word(page) || '/' || word(page // 7) || '-' || page || ['.html', '', '.php', '/'][page %% 4 + 1] AS path,
	'https://' || host || path || if(u(i, 2) < 0.2, '?utm_source=' || word(skew(i, 3, 30)) || '&ref=' || skew(i, 4, 5000), '') AS url,
	word(page) || ' ' || word(page // 3) || ' – ' || ['Shop', 'News', 'Büro', '商店'][site %% 4 + 1] || ' ' || page AS title,
	if(u(i, 5) < 0.4, '', 'https://' || if(u(i, 6) < 0.5, 'search.example/q/', 'www.site' || skew(i, 7, 2000) || '.com/') || word(skew(i, 8, 100000))) AS referrer,
	if(u(i, 9) < 0.85, '', word(skew(i, 10, 3000)) || ' ' || word(skew(i, 11, 3000))) AS search_phrase,
	['GET', 'POST', 'HEAD', 'PUT', 'DELETE'][skew(i, 12, 5) + 1] AS method,
	[200, 304, 302, 404, 301, 403, 500, 503][skew(i, 13, 8) + 1]::SMALLINT AS status,
	(200 + skew(i, 14, 2000000))::INTEGER AS bytes_sent,
	(1 + skew(i, 15, 8000))::INTEGER AS latency_ms,
	['Chrome', 'Safari', 'Firefox', 'Edge', 'Opera', 'Bot'][skew(visitor, 16, 6) + 1] AS browser,
	(90 + hash(visitor, 17) %% 40)::SMALLINT AS browser_version,
	['Windows', 'Android', 'iOS', 'macOS', 'Linux'][skew(visitor, 18, 5) + 1] AS os,
	'Mozilla/5.0 (' || os || '; build ' || hash(visitor, 19) %% 50 || ') ' || browser || '/' || browser_version || '.0' AS user_agent,
	os IN ('Android', 'iOS') AS is_mobile,
	[1920, 390, 1366, 412, 2560, 1440][skew(visitor, 20, 6) + 1]::SMALLINT AS screen_width,
	(screen_width * 9 // 16)::SMALLINT AS screen_height,
	upper(left(word(skew(visitor, 21, 180)), 2)) AS country,
	skew(visitor, 22, 9000)::INTEGER AS region_id,
	word(region_id) || 'ville' AS city,
	['en', 'de', 'ja', 'es', 'fr', 'zh'][skew(visitor, 23, 6) + 1] AS lang,
	if(u(i, 24) < 0.9, NULL, skew(i, 25, 400))::INTEGER AS campaign_id,
	if(u(i, 26) < 0.97, NULL, skew(i, 27, 50000) / 100)::DECIMAL(9, 2) AS revenue,
	round(u(i, 28), 3) AS scroll_depth,
	u(i, 29) < 0.3 AS is_bounce
FROM (SELECT i, skew(i, 30, %[1]d // 5) AS visitor, skew(i, 31, 2000) AS site, skew(i, 32, 200000) AS page FROM range(%[1]d) r(i))`

func webLog() suite {
	return suite{"weblog_" + scaleName(*scale), []string{
		"CREATE MACRO u(i, k) AS (hash(i * 64 + k) >> 11) / 9007199254740992",
		"CREATE MACRO skew(i, k, n) AS floor(n * u(i, k) ** 4)::BIGINT",
		"CREATE MACRO word(n) AS translate((hash(n) % 100000000)::VARCHAR, '0123456789', 'aeioutnsrl')",
		fmt.Sprintf(webLogTable, int(*scale*1e7)),
	}, listed(webLogQueries), *rounds}
}

var webLogQueries = []query{
	{"errors", "SELECT count(*) FROM hits WHERE status >= 500"},
	{"totals", "SELECT sum(bytes_sent), avg(latency_ms), sum(revenue), min(hit_time), max(hit_time) FROM hits"},
	{"visitors", "SELECT count(DISTINCT user_id) FROM hits"},
	{"distinct phrases", "SELECT count(DISTINCT search_phrase) FROM hits"},
	{"distinct URLs", "SELECT count(DISTINCT url) FROM hits"},
	{"by status", "SELECT status, method, count(*) FROM hits GROUP BY 1, 2 ORDER BY 1, 2"},
	{"visitors by region", "SELECT region_id, count(DISTINCT user_id) n FROM hits GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"devices", "SELECT os, browser, count(*), avg(screen_width), count(DISTINCT session_id) FROM hits WHERE is_mobile GROUP BY 1, 2 ORDER BY 1, 2"},
	{"top phrases", "SELECT search_phrase, count(*) n FROM hits WHERE search_phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"top users", "SELECT user_id, count(*) n FROM hits GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"top users and phrases", "SELECT user_id, search_phrase, count(*) n FROM hits GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10"},
	{"top URLs", "SELECT url, count(*) n FROM hits GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"top addresses", "SELECT ip, sum(bytes_sent) b, count(*) FROM hits GROUP BY 1 ORDER BY b DESC, 1 LIMIT 10"},
	{"top titles of a site", "SELECT title, count(*) n FROM hits WHERE site_id = 3 AND NOT is_bounce GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"long sessions", "SELECT session_id, count(*) n, min(hit_time) FROM hits GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"one hit", "SELECT url, ip FROM hits WHERE id = 54321"},
	{"LIKE", "SELECT count(*) FROM hits WHERE url LIKE '%utm_source=a%'"},
	{"LIKE and group", "SELECT host, min(url), count(*) n FROM hits WHERE title LIKE '%商店%' AND url NOT LIKE '%.php%' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"latest matches", "SELECT * FROM hits WHERE referrer LIKE '%search.example%' AND status = 404 ORDER BY hit_time DESC, id LIMIT 10"},
	{"regex replace", "SELECT regexp_replace(referrer, '/[a-z/]*$', '') r, count(*) n FROM hits WHERE referrer <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"regex extract", "SELECT regexp_extract(url, 'utm_source=([a-z]+)', 1) s, count(*) n FROM hits GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"URL lengths", "SELECT site_id, avg(char_length(url)) l, count(*) FROM hits GROUP BY 1 HAVING count(*) > 100 ORDER BY l DESC, 1 LIMIT 25"},
	{"slowest", "SELECT id, path, latency_ms FROM hits ORDER BY latency_ms DESC, id LIMIT 20"},
	{"first phrases", "SELECT search_phrase FROM hits WHERE search_phrase <> '' ORDER BY 1 LIMIT 10"},
	{"by hour", "SELECT date_trunc('hour', hit_time) h, count(*), sum(CASE WHEN status >= 400 THEN 1 ELSE 0 END) FROM hits GROUP BY 1 ORDER BY 1"},
	{"by minute of a day", "SELECT date_trunc('minute', hit_time) m, max(latency_ms) FROM hits WHERE hit_day = DATE '2026-03-15' GROUP BY 1 ORDER BY 1"},
	{"daily visitors", "SELECT hit_day, count(DISTINCT user_id), sum(revenue) FROM hits GROUP BY 1 ORDER BY 1"},
	{"campaigns", "SELECT campaign_id, country, sum(revenue) r, avg(scroll_depth) FROM hits WHERE campaign_id IS NOT NULL GROUP BY 1, 2 ORDER BY r DESC, 1, 2 LIMIT 20"},
}
