// Package sql tests what statements answer: with the text files under testdata,
// and with random queries that a real MySQL answers too.
//
// # Files
//
// A file tests one behaviour, which its path names. It starts in a new session,
// in an empty database d, and runs through the MySQL port of the whole product
// once in each of inprocess.Modes, and on three nodes. Blank lines separate its records:
//
//	# A comment.
//	statement
//	CREATE TABLE t (k INT, s VARCHAR(9));
//	INSERT INTO t VALUES (1, 'a'), (2, ''), (NULL, NULL);
//
//	query ordered
//	SELECT k, s FROM t ORDER BY k NULLS LAST
//	---- mysql
//	SELECT k, s FROM t ORDER BY k IS NULL, k
//	----
//	1 | a
//	2 | ""
//	NULL | NULL
//
//	query
//	INSERT INTO t VALUES (1)
//	----
//	error 1136
//
//	values
//	upper('é') => É
//	7 DIV 2 => 3
//
// A statement record has statements that must succeed, each ending its last line
// with a semicolon. A query has one statement of any kind, and its rows or its
// error. A values record has an expression on each line, and selects them together.
//
// What follows "---- mysql" runs on MySQL instead. A statement record with only
// that part runs on MySQL alone.
//
// A cell is quoted as in Go if it is empty, or would be misread. Rows may come in
// any order. Numbers and times are compared by value, and DOUBLEs to 12 digits.
// These options may follow the kind:
//
//	ordered   the rows must come in this order
//	exact     cells must be spelled just so; also for values
//	names     a first row has the names of the columns
//	types     a first row, after any names, has their types as a driver sees them
//	affected  the only cell is the number of rows that the statement changed
//	owncode   MySQL must fail too, but the code is the one in Cistern's docs
//	derived   MySQL does not run it, and the result follows from the docs or from
//	          the source that a comment names; for every kind
//
// # Recording
//
// Expected results are MySQL's, never Cistern's. Write a file without them, then
// record and run it:
//
//	go test ./tests/sql -run TestFilesOnMySQL/join/null_keys -record
//	go test ./tests/sql -run 'TestFiles$/join/null_keys'
//
// Without -record, TestFilesOnMySQL checks that they still are MySQL's answers.
// Its session is set up by mysqlSettings.
package sql
