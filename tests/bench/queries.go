package main

import "fmt"

func tpch(scale float64) suite {
	name := "tpch_" + scaleName(scale)
	return suite{name, []string{fmt.Sprintf("CALL dbgen(sf = %g, schema = '%s')", scale, name)}, builtIn("tpch_queries"), *rounds}
}

func tpcds() suite {
	name := "tpcds_" + scaleName(*scale)
	return suite{name, []string{fmt.Sprintf("CALL dsdgen(sf = %g, schema = '%s')", *scale, name)}, builtIn("tpcds_queries"), *rounds}
}

// shapes are queries on lineitem of other kinds than TPC-H's two.
var shapes = []query{
	{"count, filtered", "SELECT count(*) FROM lineitem WHERE l_commitdate < l_receiptdate AND l_shipmode IN ('MAIL', 'SHIP')"},
	{"one key", "SELECT l_linenumber, l_comment FROM lineitem WHERE l_orderkey = 200007 ORDER BY 1"},
	{"LIKE", "SELECT count(*) FROM lineitem WHERE l_comment LIKE '%special%requests%'"},
	{"CASE", "SELECT l_shipmode, sum(CASE WHEN l_discount > 0.05 THEN l_extendedprice ELSE 0 END) FROM lineitem GROUP BY 1 ORDER BY 1"},
	{"by month", "SELECT year(l_shipdate), month(l_shipdate), count(*), max(l_extendedprice) FROM lineitem GROUP BY 1, 2 ORDER BY 1, 2"},
	{"200k groups", "SELECT l_partkey, sum(l_quantity) q FROM lineitem GROUP BY 1 ORDER BY q DESC, 1 LIMIT 10"},
	{"1.5M groups", "SELECT l_orderkey, sum(l_quantity) FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 300 ORDER BY 1"},
	{"two keys", "SELECT l_partkey, l_suppkey, count(*) n FROM lineitem GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10"},
	{"text groups", "SELECT l_comment, count(*) n FROM lineitem GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"distinct", "SELECT l_returnflag, count(DISTINCT l_suppkey) FROM lineitem GROUP BY 1 ORDER BY 1"},
	{"top 10", "SELECT * FROM lineitem ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 10"},
	{"deep page", "SELECT l_orderkey, l_linenumber FROM lineitem ORDER BY l_partkey, l_orderkey, l_linenumber LIMIT 10 OFFSET 3000000"},
	{"doubles", "SELECT sum(sqrt(l_extendedprice) * l_tax), avg(l_linenumber) FROM lineitem"},
	{"100k rows out", "SELECT l_orderkey, l_linenumber, l_shipdate, l_comment FROM lineitem WHERE l_orderkey <= 100000 ORDER BY 1, 2"},
}

func benchShapes(p *peers) error {
	s := tpch(*scale)
	s.queries = listed(shapes)
	return s.run(p)
}

// benchSmall shows the fixed cost of a statement and of a load.
func benchSmall(p *peers) error {
	if err := p.prepare(tpch(*scale)); err != nil {
		return err
	}
	s := suite{"small", []string{"CREATE TABLE lineitem AS FROM " + tpch(*scale).name + ".lineitem LIMIT 1000"}, listed(shapes[:5]), 10 * *rounds}
	if err := s.run(p); err != nil {
		return err
	}
	csv := p.path("small.csv")
	if err := execAll(p.duck, "COPY lineitem TO "+quote(csv)+" (HEADER false)", "CREATE OR REPLACE TABLE written AS FROM lineitem LIMIT 0"); err != nil {
		return err
	}
	if err := p.createLike(p.warehouse, "written"); err != nil {
		return err
	}
	const insert = "INSERT INTO written (l_orderkey, l_comment) VALUES (1, 'one')"
	times, err := race(s.rounds,
		func() error { return p.loadFile("written", csv) },
		func() error {
			return execAll(p.duck, "COPY written FROM "+quote(csv)+" (AUTO_DETECT false, HEADER false)")
		},
		func() error { return execAll(p.cistern, insert) },
		func() error { return execAll(p.duck, insert) })
	if err != nil {
		return err
	}
	r := newReport("durable write", "Cistern", "DuckDB, own format", "ratio")
	r.row("CSV of 1,000 rows", millis(times[0]), millis(times[1]), ratio(times[1], times[0]))
	r.row("INSERT of one row", millis(times[2]), millis(times[3]), ratio(times[3], times[2]))
	return r.Flush()
}
