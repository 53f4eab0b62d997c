package sql

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/tests/inprocess"
	"github.com/cistern-db/cistern/tests/servers"
)

func TestCollations(t *testing.T) { compareCollations(t, 1, 3, 0x3100) }

// compareCollations checks every collation against MySQL: the order of the characters
// below a limit, and some rounds of queries over random tables.
func compareCollations(t *testing.T, seed uint64, rounds int, characters rune) {
	w, db := inprocess.Start(t), servers.MySQL(t)
	for _, c := range collate.All() {
		if c == collate.Binary {
			continue
		}
		t.Run(collate.Name(c), func(t *testing.T) {
			ours, theirs := connect(t, w.DB), connect(t, db, mysqlSettings...)
			compareCharacters(t, theirs, c, characters)
			g := spellings{rand.New(rand.NewPCG(seed, uint64(c))), c}
			for _, table := range []string{"t", "u"} {
				for _, text := range []string{
					"CREATE TABLE " + table + " (id INT, k INT, a VARCHAR(20), b TEXT) COLLATE " + collate.Name(c),
					g.insert(table, 0), g.insert(table, 100),
				} {
					ours.run(text)
					theirs.run(text)
				}
			}
			for range rounds {
				for _, text := range collatedQueries {
					for strings.Contains(text, "?") {
						text = strings.Replace(text, "?", g.text(), 1)
					}
					text = strings.ReplaceAll(text, "PATTERN", g.text("%", "%", "%", "_", "_", `\\%`))
					want, m := theirs.ask(text), inprocess.Modes[g.IntN(len(inprocess.Modes))]
					if want.refusal != nil {
						t.Fatalf("MySQL refuses %s: %v", text, want.refusal)
					}
					w.In(t, m, func() {
						if err := (comparison{order: true}).differ(ours.ask(text), want.result()); err != nil {
							t.Errorf("seed %d, %s: %s\n%v", seed, m.Name, text, err)
						}
					})
				}
			}
		})
	}
}

// compareCharacters has MySQL sort those that the character set holds, and checks the keys of neighbours.
func compareCharacters(t *testing.T, theirs client, c types.Collation, limit rune) {
	sorted := theirs.ask(fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 255),
		r (r) AS (SELECT a.i * 65536 + b.i * 256 + c.i FROM n a, n b, n c WHERE a.i * 65536 < %[3]d AND b.i * 256 < %[3]d),
		s (r, s) AS (SELECT r, convert(char(r USING utf32) USING %[1]s) COLLATE %[2]s FROM r WHERE r NOT BETWEEN 55296 AND 57343)
		SELECT s, hex(weight_string(s)) w FROM s WHERE r = 63 OR hex(s) <> '3F' ORDER BY w`, collate.Charset(c), collate.Name(c), limit))
	if len(sorted.rows) < 128 {
		t.Fatalf("MySQL gave %d characters: %v", len(sorted.rows), sorted.refusal)
	}
	for i, row := range sorted.rows[1:] {
		before := sorted.rows[i]
		got := bytes.Compare(collate.AppendUnpadded(nil, []byte(before[0]), c), collate.AppendUnpadded(nil, []byte(row[0]), c))
		if want := strings.Compare(before[1], row[1]); got != want {
			t.Fatalf("%+q against %+q: got %d, want %d", before[0], row[0], got, want)
		}
	}
}

// spellings makes short texts, many of which are equal in some collation.
type spellings struct {
	*rand.Rand
	collation types.Collation
}

func (g spellings) text(more ...string) string {
	parts := append(more, "a", "A", "a", "s", "S", "ss", "e", "E", " ", " ", "\t", "-", "1", ",")
	// MySQL hashes these apart from the texts that they equal, if they end a text in a padded Unicode collation.
	blanks := []string{"\x01"}
	switch collate.Charset(g.collation) {
	case "utf8mb4":
		parts = append(parts, "😀", "😁", "𝐚")
		fallthrough
	case "utf8mb3":
		parts = append(parts, "e\u0301", "ａ", "％", "й", "И", "中", "한", "あ", "ア", "ﬁ")
		blanks = append(blanks, "\u200b")
		fallthrough
	case "latin1":
		parts = append(parts, "é", "É", "ä", "Å", "ß", "æ", "€")
		blanks = append(blanks, "\u00a0")
	}
	if !strings.Contains(collate.Name(g.collation), "unicode") {
		parts = append(parts, blanks...)
	}
	var s strings.Builder
	for range []int{0, 1, 1, 1, 1, 2, 2, 2, 3, 4}[g.IntN(10)] {
		s.WriteString(parts[g.IntN(len(parts))])
	}
	return "'" + s.String() + "'"
}

func (g spellings) insert(table string, first int) string {
	rows := []string{fmt.Sprintf("(%d, 0, NULL, 'a'), (%d, 1, 'A', NULL)", first, first+1)}
	for id := first + 2; id < first+40; id++ {
		rows = append(rows, fmt.Sprintf("(%d, %d, %s, %s)", id, g.IntN(3), g.text(), g.text()))
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")
}

// collatedQueries never show which spelling stands for equal texts, as that is not defined.
var collatedQueries = []string{
	"SELECT id, a = b, a < b, a <=> b, a >= ?, b <> ?, a BETWEEN ? AND b, strcmp(a, b), (a, k) < (b, 1) FROM t ORDER BY id",
	"SELECT id FROM t WHERE a = ? OR a > ? ORDER BY id",
	"SELECT id FROM t WHERE a IN (?, ?, ?, ?) ORDER BY id",
	"SELECT id, b NOT IN (?, a, ?), CASE a WHEN ? THEN 1 WHEN b THEN 2 END, field(a, ?, b, ?), nullif(a, b) FROM t ORDER BY id",
	"SELECT id, greatest(a, b, ?) = a, least(a, b) = b, concat(a, b) = concat(b, a), coalesce(a, ?) = b, left(a, 1) = ? FROM t ORDER BY id",
	"SELECT a, b, a LIKE PATTERN, a LIKE b, concat(a, b) LIKE concat('%', left(b, 1), '_') FROM t ORDER BY id",
	"SELECT id FROM t WHERE a LIKE PATTERN ORDER BY id",
	"SELECT a, b, instr(a, b), instr(concat(b, a), a), locate(a, concat(b, a, a), 2), locate(?, b) FROM t ORDER BY id",
	"SELECT a, b, find_in_set(a, concat(b, ',', a)), find_in_set(a, concat(b, ',', ?, ',', a)), a REGEXP '^[ae]', regexp_like(a, 's', 'c') FROM t ORDER BY id",
	"SELECT id FROM t ORDER BY a DESC, b, id",
	"SELECT id FROM t ORDER BY a, id LIMIT 9",
	"SELECT min(id), count(*) FROM t GROUP BY a ORDER BY a",
	"SELECT min(id), count(*), grouping(a) FROM t GROUP BY k, a WITH ROLLUP ORDER BY 1, 2, 3",
	"SELECT min(id) FROM t GROUP BY a HAVING a >= ? ORDER BY 1",
	"SELECT count(*) FROM (SELECT DISTINCT k, a FROM t) s",
	"SELECT k, count(DISTINCT a), count(DISTINCT a, b), group_concat(id ORDER BY a, id) FROM t WHERE a IS NOT NULL GROUP BY k ORDER BY k",
	"SELECT k, char_length(regexp_replace(group_concat(DISTINCT a SEPARATOR '|'), '[^|]', '')) FROM t GROUP BY k ORDER BY k",
	"SELECT id FROM t JOIN (SELECT k, min(a) lo, max(a) hi FROM t GROUP BY k) s USING (k) WHERE a = lo OR a = hi ORDER BY id",
	"SELECT t.id, u.id FROM t JOIN u USING (a) ORDER BY 1, 2",
	"SELECT t.id, u.id FROM t LEFT JOIN u ON t.a = u.b AND u.b = ? ORDER BY 1, 2",
	"SELECT id, a IN (SELECT b FROM u WHERE k = 2), a > ALL (SELECT a FROM u WHERE id BETWEEN 3 AND 5), a IN (SELECT ? UNION SELECT ?) FROM t ORDER BY id",
	"SELECT id, (SELECT count(*) FROM u WHERE u.a = t.a), EXISTS (SELECT 1 FROM u WHERE u.b = t.a AND u.a < t.b) FROM t ORDER BY id",
	"SELECT count(*) FROM (SELECT a FROM t UNION SELECT a FROM u UNION SELECT ?) s",
	"SELECT count(*) FROM (SELECT a FROM t INTERSECT SELECT a FROM u) s",
	"SELECT count(*) FROM (SELECT a FROM t EXCEPT ALL SELECT a FROM u) s",
	"WITH RECURSIVE r (s) AS (SELECT a FROM t WHERE k = 0 UNION SELECT u.b FROM r JOIN u ON u.a = r.s) SELECT count(*) FROM r",
	"SELECT id, count(*) OVER (PARTITION BY a), rank() OVER (ORDER BY a), a = max(a) OVER (ORDER BY id ROWS 2 PRECEDING), a = lag(a) OVER (ORDER BY a, id) FROM t ORDER BY id",
}
