package compat

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/tests/servers"
)

var (
	addresses = `'10.0.5.9' | '255.255.255.255' | '0.0.0.0' | '256.1.1.1' | '127.1' | '::1' | 'fdfe::5a55:caff:fefa:9089' | '::ffff:10.0.5.9' | '::10.0.5.9' | 'x' | '' | NULL`
	packed    = `X'0A000509' | X'FDFE0000000000005A55CAFFFEFA9089' | X'00000000000000000000FFFF0A000509' | X'0000000000000000000000000A000509' | X'00000000000000000000000000000001' | X'01' | X'' | NULL`
	uuids     = `'6ccd780c-baba-1026-9564-5b8c656024db' | '6CCD780CBABA102695645B8C656024DB' | '{6ccd780c-baba-1026-9564-5b8c656024db}' | '6ccd780c' | '' | NULL`
)

// cases has the arguments that each function is tried with. They include
// the related functions that have kernels because the library computes them wrongly.
var cases = map[string]string{
	"conv":           `'a',16,2 | '6E',18,8 | -17,10,-18 | -1,10,16 | 'zz',36,10 | '12x',10,10 | 'x',10,10 | '',10,2 | 1,1,10 | 1,10,37 | 'FFFFFFFFFFFFFFFF',16,10 | 'FFFFFFFFFFFFFFFF',16,-10 | 255.9,10,16 | NULL,2,2`,
	"format":         `12332.123456,4 | 12332.1,4 | 12332.2,0 | -1234567.895,2 | 0.5,0 | -0.5,2 | 1.005,2 | 1.05,2 | 9007199254740993,0 | 1e10,1 | 2.5e0,0 | -123456.785e0,2 | 1e20,2 | -0.001,2 | -123,1 | 18446744073709551615,1 | 999.999,2 | 12,-1 | NULL,1`,
	"soundex":        `'Hello' | 'Quadratically' | 'Tymczak' | 'Pfister' | 'Ashcraft' | '' | '123' | ' a b' | 'Éric' | NULL | if('Robert' SOUNDS LIKE 'Rupert', 'a', 'b') | if('Robert' SOUNDS LIKE 'Rubin', 'a', 'b')`,
	"ord":            `'2' | 'é' | '語x' | '' | NULL`,
	"inet_aton":      addresses + ` | '010.1.1.1' | '1.2.3' | '1.2.3.4.5' | '7' | '1.2.'`,
	"inet6_aton":     addresses,
	"is_ipv4":        addresses,
	"is_ipv6":        addresses,
	"inet_ntoa":      `167773449 | 0 | 4294967295 | 3232235777 | 4294967296 | -1 | NULL`,
	"inet6_ntoa":     packed,
	"is_ipv4_mapped": packed,
	"is_uuid":        uuids,
	"uuid_to_bin":    uuids + ` | '6ccd780c-baba-1026-9564-5b8c656024db',1`,
	"bin_to_uuid":    packed + ` | X'1026BABA6CCD780C95645B8C656024DB',1`,
}

type scope struct{ bind.Scope }

func (scope) Now() time.Time { return time.Now().UTC() }

func evaluate(t *testing.T, query string) (got sql.NullString, err error) {
	statement, _, err := parse.Statement(query)
	if err != nil {
		t.Fatal(err)
	}
	root, err := bind.Query(scope{}, statement.(*ast.Select))
	if err != nil {
		t.Fatal(err)
	}
	err = exec.Run(t.Context(), root, nil, func(b *vector.Batch) error {
		if v := b.Columns[0]; !v.IsNull(0) {
			got = sql.NullString{String: string(convert.AppendText(nil, v, 0)), Valid: true}
		}
		return nil
	})
	return got, err
}

func TestAgreesWithMySQL(t *testing.T) {
	mysql := servers.MySQL(t)
	for name := range signatures {
		if cases[name] == "" {
			t.Errorf("%s has no cases", name)
		}
	}
	for name := range cases {
		for args := range strings.SplitSeq(cases[name], " | ") {
			query := "SELECT " + name + "(" + args + ")"
			var want sql.NullString
			wantErr := mysql.QueryRow(query).Scan(&want)
			if got, err := evaluate(t, query); got != want || (err == nil) != (wantErr == nil) {
				t.Errorf("%s: got %#v, %v; MySQL has %#v, %v", query, got, err, want, wantErr)
			}
		}
	}
}
