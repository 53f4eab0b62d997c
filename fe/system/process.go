package system

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
)

// Process is a connection, as SHOW PROCESSLIST tells of it.
type Process struct {
	ID                   uint32
	User, Host, Database string
	Running              bool
	Text                 string    // of its statement, if that may be shown
	Since                time.Time // when it began to run, or to sleep
}

// The characters of a statement that are shown, without FULL and with it.
const (
	shortText = 100
	fullText  = 65533
)

// Processes is SHOW PROCESSLIST.
func Processes(processes []Process, full bool) *bind.Table {
	chars := shortText
	if full {
		chars = fullText
	}
	return pick(processTable(processes, chars), [][2]string{
		{"ID", "Id"}, {"USER", "User"}, {"HOST", "Host"}, {"DB", "db"},
		{"COMMAND", "Command"}, {"TIME", "Time"}, {"STATE", "State"}, {"INFO", "Info"},
	}...)
}

func processTable(processes []Process, chars int) *bind.Table {
	t := empty(processListName)
	for _, p := range processes {
		r := cells{
			"ID": number(p.ID), "USER": text(p.User), "HOST": text(p.Host), "TIME": number(int64(time.Since(p.Since).Seconds())),
			"COMMAND": either(p.Running, "Query", "Sleep"), "STATE": either(p.Running, "executing", ""),
		}
		if p.Database != "" {
			r["DB"] = text(p.Database)
		}
		if p.Text != "" {
			start := p.Text[:min(len(p.Text), utf8.UTFMax*chars)]
			r["INFO"] = text(string(convert.Cut([]byte(strings.ToValidUTF8(start, "?")), chars)))
		}
		r.addTo(t)
	}
	return t
}
