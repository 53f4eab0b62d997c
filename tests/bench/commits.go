package main

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

const (
	writers    = 64
	commitRows = 10
	commitTime = 8 * time.Second
)

// pace is how a crowd of writers fared.
type pace struct {
	commits int
	rate    float64
	slowest time.Duration
}

// crowd has each writer commit rows that start at a number, one commit after another, for commitTime.
func crowd(commit func(writer int, first int64) error) (p pace, err error) {
	var (
		running sync.WaitGroup
		next    atomic.Int64
		errs    = make([]error, writers)
		slowest = make([]time.Duration, writers)
	)
	began := time.Now()
	for w := range writers {
		running.Go(func() {
			for start := began; errs[w] == nil && start.Sub(began) < commitTime; start = time.Now() {
				errs[w] = commit(w, (next.Add(1)-1)*commitRows)
				slowest[w] = max(slowest[w], time.Since(start))
			}
		})
	}
	running.Wait()
	commits := next.Load()
	return pace{int(commits), float64(commits) / time.Since(began).Seconds(), slices.Max(slowest)}, errors.Join(errs...)
}

// hasRows fails unless a table has every row that was acknowledged, once.
func (p pace) hasRows(db *sql.DB) error {
	var rows, distinct int
	err := db.QueryRow("SELECT count(*), count(DISTINCT id) FROM d.events").Scan(&rows, &distinct)
	if want := p.commits * commitRows; err == nil && (rows != want || distinct != want) {
		err = fmt.Errorf("%d rows were acknowledged, and the table has %d with %d keys", want, rows, distinct)
	}
	return err
}

// benchCommits measures small writes. Both sides sync each commit to disk before they answer.
func benchCommits(p *peers) error {
	var theirs pace
	err := p.owning(func(o *owner) (err error) {
		theirs, err = commitToMySQL(servers.DurableMySQL(o))
		return err
	})
	if err != nil {
		return err
	}
	r := newReport(fmt.Sprintf("%d writers of %d rows", writers, commitRows), "commits a second", "slowest", "ratio to MySQL")
	r.row("MySQL, INSERT", fmt.Sprintf("%.0f", theirs.rate), millis(theirs.slowest))
	for _, c := range []struct {
		name, model string
		groups      int
		s3          bool
	}{
		{"Cistern, 2 groups", "DUPLICATE", 2, false}, {"Cistern, 2 groups, UNIQUE table", "UNIQUE", 2, false},
		{"Cistern, 2 groups on S3", "DUPLICATE", 2, true}, {"Cistern, 32 groups", "DUPLICATE", 32, false},
		{"Cistern, 32 groups, UNIQUE table", "UNIQUE", 32, false},
	} {
		if !only.MatchString(c.name) {
			continue
		}
		err = errors.Join(err, p.owning(func(o *owner) error {
			config := harness.Config{Dir: o.TempDir()}
			for g := range c.groups {
				config.Groups = append(config.Groups, fmt.Sprint("g", g))
			}
			if c.s3 {
				config.Store, config.Env = servers.S3(o)
			}
			ours, err := commitToCistern(config, c.model)
			r.row(c.name, fmt.Sprintf("%.0f", ours.rate), millis(ours.slowest), fmt.Sprintf("%.2fx", ours.rate/theirs.rate))
			return err
		}))
	}
	return errors.Join(err, r.Flush())
}

func commitToMySQL(db *sql.DB) (pace, error) {
	db.SetMaxIdleConns(writers)
	if err := execAll(db, "CREATE DATABASE d", "CREATE TABLE d.events ("+eventColumns+", PRIMARY KEY (id))"); err != nil {
		return pace{}, err
	}
	p, err := crowd(func(_ int, first int64) error {
		text := []byte("INSERT INTO d.events VALUES ")
		for id := first; id < first+commitRows; id++ {
			text = append(appendEvent(append(text, '('), id, id, "'"), "),"...)
		}
		return execAll(db, string(text[:len(text)-1]))
	})
	return p, errors.Join(err, p.hasRows(db))
}

func commitToCistern(config harness.Config, model string) (pace, error) {
	w := harness.Up(config)
	if err := w.Start(); err != nil {
		return pace{}, err
	}
	defer w.Kill()
	client := w.Fronts[0].Client()
	db, err := client.DB("")
	if err != nil {
		return pace{}, err
	}
	defer db.Close()
	if err := execAll(db, "CREATE DATABASE d", "CREATE TABLE d.events ("+eventColumns+") "+model+" KEY (id)"); err != nil {
		return pace{}, err
	}
	p, err := crowd(func(writer int, first int64) error {
		var body []byte
		for id := first; id < first+commitRows; id++ {
			body = append(appendEvent(body, id, id, ""), '\n')
		}
		headers := map[string]string{"column_separator": ",", "label": fmt.Sprint("l", first), "compute_group": config.Groups[writer%len(config.Groups)]}
		return send(client, "d", "events", headers, bytes.NewReader(body))
	})
	return p, errors.Join(err, p.hasRows(db))
}
