// Gen writes the tables under weights, given the DSN of a MySQL server of version 8 or later:
//
//	cd sql/collate && go run ./gen 'root@tcp(127.0.0.1:3306)/'
//
// They hold the Unicode Consortium's default collation element tables 4.0.0, 5.2.0 and 9.0.0, as WEIGHT_STRING
// reports them. A line is the first character of a run and its weights, both in hexadecimal, with 0000
// between levels. A "+" after them means that the last primary weight rises by one with each character.
package main

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"os"

	_ "github.com/go-sql-driver/mysql" // registers the driver
)

const query = `WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 255),
	c (r) AS (SELECT a.i * 65536 + b.i * 256 + c.i FROM n a, n b, n c WHERE a.i <= 16)
	SELECT r, weight_string(convert(char(r USING utf32) USING utf8mb4) COLLATE %s)
	FROM c WHERE r NOT BETWEEN 55296 AND 57343 ORDER BY r`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: gen DSN")
	}
	db, err := sql.Open("mysql", os.Args[1])
	for file, collation := range map[string]string{"4.0.0": "utf8mb4_unicode_ci", "5.2.0": "utf8mb4_unicode_520_ci", "9.0.0": "utf8mb4_0900_as_cs"} {
		if err == nil {
			err = write(db, "weights/"+file+".gz", collation)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(db *sql.DB, file, collation string) error {
	rows, err := db.Query(fmt.Sprintf(query, collation))
	if err != nil {
		return err
	}
	defer rows.Close()
	text, first, rising := []byte("version 1"), -1, false
	var start []byte
	for rows.Next() {
		var r int
		var weights []byte
		if err := rows.Scan(&r, &weights); err != nil {
			return err
		}
		switch {
		case first >= 0 && !rising && bytes.Equal(weights, start):
		case first >= 0 && (rising || r == first+1) && bytes.Equal(weights, raised(start, r-first)):
			if !rising {
				text, rising = append(text, " +"...), true
			}
		default:
			text, first, start, rising = fmt.Appendf(text, "\n%x %x", r, weights), r, weights, false
		}
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write(text)
	if err = errors.Join(err, w.Close(), rows.Err()); err != nil {
		return err
	}
	return os.WriteFile(file, packed.Bytes(), 0o644)
}

// raised adds n to the last primary weight.
func raised(weights []byte, n int) []byte {
	end := 0
	for end < len(weights) && binary.BigEndian.Uint16(weights[end:]) != 0 {
		end += 2
	}
	if weights = bytes.Clone(weights); end > 0 {
		binary.BigEndian.PutUint16(weights[end-2:], binary.BigEndian.Uint16(weights[end-2:])+uint16(n))
	}
	return weights
}
