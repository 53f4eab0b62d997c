package sweep

import (
	"fmt"
	"regexp"
	"strconv"
)

// The folders of the objects that transactions write.
const (
	Tables  = "tables"
	History = "history"
	Labels  = "labels"
)

// Name returns the name of a transaction's nth object. It shows who can still commit it.
func Name(folder string, table uint64, writer string, txn, n int64, extension string) string {
	return fmt.Sprintf("%s/%s-%d-%d.%s", Folder(folder, table), writer, txn, n, extension)
}

// Folder returns where within a folder the objects of a table are.
func Folder(folder string, table uint64) string { return fmt.Sprintf("%s/%d", folder, table) }

var (
	written  = regexp.MustCompile(`^(?:` + Tables + `|` + History + `|` + Labels + `)/\d+/([a-z2-7]{16})-(\d+)-\d+\.[a-z]+$`)
	errorLog = regexp.MustCompile(`^errors/(\d+)-`)
)

func parseWritten(name string) (writer string, txn int64, ok bool) {
	m := written.FindStringSubmatch(name)
	if m == nil {
		return "", 0, false
	}
	txn, err := strconv.ParseInt(m[2], 10, 64)
	return m[1], txn, err == nil
}

func parseErrorLog(name string) (seconds int64, ok bool) {
	m := errorLog.FindStringSubmatch(name)
	if m == nil {
		return 0, false
	}
	seconds, err := strconv.ParseInt(m[1], 10, 64)
	return seconds, err == nil
}
