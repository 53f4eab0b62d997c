package main

import (
	"errors"
	"fmt"
	"slices"
)

// benchLarge has fewer rounds, as each takes long and varies little.
func benchLarge(p *peers) error {
	s := tpch(*large)
	s.rounds = min(s.rounds, 3)
	return s.run(p)
}

// benchLimited runs all of the large TPC-H in one process that has little memory.
func benchLimited(p *peers) (err error) {
	s := tpch(*large)
	queries, err := s.ready(p)
	if err != nil {
		return err
	}
	usual, bytes := p.process.Args, int64(*limit*1e9)
	defer func() {
		p.process.Args = usual
		err = errors.Join(err, p.restart())
	}()
	p.process.Args = append(slices.Clip(usual), fmt.Sprint("--memory-limit=", bytes))
	if err := p.restart(); err != nil {
		return err
	}
	r := newReport(s.name+" within "+megabytes(bytes), "Cistern", "peak resident memory so far", "of the limit")
	for _, q := range queries {
		var answer [][]string
		times, failure := race(1, func() (err error) {
			answer, err = fetch(p.cistern, inOurDialect(q.text))
			return err
		})
		if failure == nil {
			failure = confirm(answer, p.onParquet, q.text)
		}
		peak, unknown := p.peakMemory()
		if failure = errors.Join(failure, unknown); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", q.name, failure))
			continue
		}
		r.row(q.name, millis(times[0]), megabytes(peak), fmt.Sprint(100*peak/bytes, "%"))
	}
	return errors.Join(err, r.Flush())
}
